// Builds the output of `evenkeel why` for one object.

import { inCluster } from '../../cache/cluster-deps.ts';
import { describe } from '../../client/target.ts';
import type { Key } from '../../engine/schedule/key.ts';
import { chainsFrom } from './chains.ts';
import type { Snapshot } from './snapshot.ts';
import { type Explanation, KEY_STATES, type KeyDetail, type KeyRow, type Read } from './reports.ts';
import { type KeyRead, readsOf, refOf, type ObjectNode } from './object-graph.ts';

const MAX_CAUSES = 5;
const MAX_READS = 100;
const MAX_CHILDREN = 50;
const MAX_WAITERS = 10;

/** Only a selector's keys are shown, because its values may come from objects. */
function toReport({ informer, subject }: KeyRead, reader: ObjectNode): Read {
  const { kind, cluster, reflectors } = informer;
  if (typeof subject === 'string') {
    const object = refOf(kind, subject, cluster);
    const isKnown = reflectors.find(object.namespace ?? '')?.hasSynced;
    const cached = informer.cached(subject);
    const owners = cached?.object.metadata.ownerReferences ?? [];
    const isChild = owners.some(({ uid }) => uid === reader.object?.metadata.uid);
    return { is: 'object', object, exists: cached !== undefined || (isKnown ? false : undefined), isChild };
  }
  const { namespace, labels, fields, owner, index } = subject;
  const filters = [
    ...(owner ? ['owner'] : []),
    ...[...labels, ...fields].map(({ key }) => key),
    ...(index ? ['an index'] : []),
  ];
  const title = `${describe({ kind, namespace })}${inCluster(cluster)}${filters.length > 0 ? `, by ${filters.join(', ')}` : ''}`;
  return { is: 'list', title, count: informer.select(subject).length };
}

function nextOf(key: Key): KeyDetail['next'] {
  const { due, resyncAt } = key;
  if (due.paused) return { at: due.at, for: 'pause' };
  if (!key.isIdle || resyncAt === undefined) return undefined;
  return due.at < resyncAt ? { at: due.at, for: 'timer' } : { at: resyncAt, for: 'resync' };
}

function awaitedBy(snapshot: Snapshot, key: Key, node: ObjectNode): readonly ObjectNode[] {
  const wait = snapshot.waitOf(key, node);
  return wait && !wait.isGuess ? wait.on : [];
}

function detailOf(snapshot: Snapshot, key: Key, node: ObjectNode): KeyDetail {
  const past = snapshot.recorder.historyOf(key);
  const all = readsOf(key).filter(({ informer, subject }) => informer !== key.informer || subject !== key.id);
  // Keep the last reads. They belong to the latest run, and so include what it waits for.
  const reads = new Map(
    all
      .slice(-MAX_READS)
      .map((read) => toReport(read, node))
      .map((read) => [JSON.stringify(read), read]),
  );
  return {
    controller: key.controllerName,
    state: snapshot.stateOf(key),
    runningSince: past?.current?.at,
    waiting: past?.waiting && { ...past.waiting, on: awaitedBy(snapshot, key, node).map(({ ref }) => ref) },
    lastError: past?.lastError,
    next: nextOf(key),
    findings: snapshot.findingsOf(key, node),
    reads: [...reads.values()],
    moreReads: Math.max(0, all.length - MAX_READS),
    runs: snapshot.recorder.runsOf(key),
  };
}

function waitersOf(snapshot: Snapshot, node: ObjectNode): KeyRow[] {
  const rows: KeyRow[] = [];
  for (const other of snapshot.graph.reconciled) {
    const mayWait = (key: Key): boolean => key.parked?.includes(node.ref.name) ?? false;
    for (const key of other.keys.filter(mayWait))
      if (awaitedBy(snapshot, key, other).includes(node)) rows.push(snapshot.rowOf(key, other));
    if (rows.length >= MAX_WAITERS) break;
  }
  return rows;
}

/** A sort rank: the index in `KEY_STATES` of the object's worst key. An object without keys sorts last. */
function rankOf(snapshot: Snapshot, { keys }: ObjectNode): number {
  return Math.min(KEY_STATES.length, ...keys.map((key) => KEY_STATES.indexOf(snapshot.stateOf(key))));
}

export function explain(snapshot: Snapshot, node: ObjectNode): Explanation {
  const children = snapshot.childrenOf(node).map((child) => ({ object: child.ref, rank: rankOf(snapshot, child) }));
  const causes = chainsFrom(node, snapshot);
  return {
    now: snapshot.now,
    object: node.ref,
    exists: node.object !== undefined,
    waiters: waitersOf(snapshot, node),
    causes: causes.slice(0, MAX_CAUSES),
    moreCauses: Math.max(0, causes.length - MAX_CAUSES),
    notices: snapshot.notices,
    keys: node.keys.map((key) => detailOf(snapshot, key, node)),
    children: children
      .sort((a, b) => a.rank - b.rank)
      .slice(0, MAX_CHILDREN)
      .map(({ object, rank }) => ({ object, state: KEY_STATES[rank] })),
    moreChildren: Math.max(0, children.length - MAX_CHILDREN),
  };
}
