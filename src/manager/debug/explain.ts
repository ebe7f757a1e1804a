// Builds the output of `evenkeel why` for one object.

import { inCluster } from '../../cache/cluster-deps.ts';
import { describe } from '../../client/target.ts';
import type { Key } from '../../engine/schedule/key.ts';
import { idOf } from '../../model/object.ts';
import type { Snapshot } from './snapshot.ts';
import { type Explanation, KEY_STATES, type FieldChanges, type KeyDetail, MAX_LISTED, type Read } from './reports.ts';
import { existsIn, type KeyRead, readsOf, type ObjectGraph, type ObjectNode } from './object-graph.ts';
import { awaitedBy, waitersOf } from './relatives.ts';
import { Verdicts } from './verdicts.ts';

const USUAL = { causes: 5, reads: 100, children: 50 };
const ALL = { causes: MAX_LISTED, reads: MAX_LISTED, children: MAX_LISTED };
const MAX_WAITERS = 10;

/** Only a selector's keys are shown, because its values may come from objects. */
function toReport({ informer, subject }: KeyRead, reader: ObjectNode, graph: ObjectGraph): Read {
  const { kind, cluster } = informer;
  if (typeof subject === 'string') {
    const object = graph.refOf(kind, subject, cluster);
    const owners = informer.cached(subject)?.object.metadata.ownerReferences ?? [];
    const isChild = owners.some(({ uid }) => uid === reader.object?.metadata.uid);
    return { is: 'object', object, exists: existsIn(informer, subject), isChild };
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

function detailOf(snapshot: Snapshot, key: Key, node: ObjectNode, maxReads: number): Omit<KeyDetail, 'state'> {
  const { graph, recorder } = snapshot;
  const past = recorder.historyOf(key);
  const all = readsOf(key).filter(({ informer, subject }) => informer !== key.informer || subject !== key.id);
  // Keep the last reads. They belong to the latest run, and so include what it waits for.
  const reads = new Map(
    all
      .slice(-maxReads)
      .map((read) => toReport(read, node, graph))
      .map((read) => [JSON.stringify(read), read]),
  );
  const qualify = (change: FieldChanges): FieldChanges => ({
    ...change,
    object: graph.qualify(change.object, change.group),
  });
  return {
    controller: key.controllerName,
    runningSince: past?.current?.at,
    waiting: past?.waiting && { ...past.waiting, on: awaitedBy(snapshot, key, node).map(({ ref }) => ref) },
    lastError: past?.lastError,
    next: nextOf(key),
    findings: snapshot.findingsOf(key, node),
    reads: [...reads.values()],
    moreReads: Math.max(0, all.length - maxReads),
    runs: recorder
      .runsOf(key)
      .map((run) => ({ ...run, changes: run.changes?.map(qualify), wrote: run.wrote?.map(qualify) })),
  };
}

/** A sort rank: the index in `KEY_STATES` of the object's worst key. An object without keys sorts last. */
function rankOf(verdicts: Verdicts, node: ObjectNode): number {
  return Math.min(KEY_STATES.length, ...node.keys.map((key) => KEY_STATES.indexOf(verdicts.stateOf(key, node))));
}

/** With `all`, the lists of causes, children and reads are as long as an answer allows. */
export function explain(snapshot: Snapshot, node: ObjectNode, { all = false } = {}): Explanation {
  const [verdicts, limits] = [new Verdicts(snapshot), all ? ALL : USUAL];
  const causes = verdicts.chainsFrom(node);
  const keys = node.keys.map((key) => ({
    ...detailOf(snapshot, key, node, limits.reads),
    state: verdicts.stateOf(key, node),
  }));
  const children = snapshot.childrenOf(node).map((child) => ({ object: child.ref, rank: rankOf(verdicts, child) }));
  const waiters = waitersOf(snapshot, node);
  const informer = snapshot.graph.informerOf(node.ref);
  return {
    now: snapshot.now,
    object: node.ref,
    exists: node.object !== undefined || (informer && existsIn(informer, idOf(node.ref))),
    waiters: waiters.slice(0, MAX_WAITERS).map(([key, other]) => verdicts.rowOf(key, other)),
    moreWaiters: Math.max(0, waiters.length - MAX_WAITERS),
    causes: causes.slice(0, limits.causes),
    moreCauses: Math.max(0, causes.length - limits.causes),
    notices: verdicts.notices,
    keys,
    children: children
      .sort((a, b) => a.rank - b.rank)
      .slice(0, limits.children)
      .map(({ object, rank }) => ({ object, state: KEY_STATES[rank] })),
    moreChildren: Math.max(0, children.length - limits.children),
  };
}
