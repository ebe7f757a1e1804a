// All that is known of one object.

import { inCluster } from '../../cache/cluster-deps.ts';
import { describe } from '../../client/target.ts';
import type { Key } from '../../engine/schedule/key.ts';
import { chainsFrom } from './chains.ts';
import type { Moment } from './moment.ts';
import { type Explanation, KEY_STATES, type KeyDetail, type KeyRow, type Read } from './reports.ts';
import { type KeyRead, readsOf, refOf, type Thing } from './things.ts';

const MAX_CAUSES = 5;
const MAX_READS = 100;
const MAX_CHILDREN = 50;
const MAX_WAITERS = 10;

/** A selector's values come from objects, so only its keys are told. */
function told({ informer, subject }: KeyRead, reader: Thing): Read {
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

function awaitedBy(moment: Moment, key: Key, thing: Thing): readonly Thing[] {
  const wait = moment.waitOf(key, thing);
  return wait && !wait.isGuess ? wait.on : [];
}

function detailOf(moment: Moment, key: Key, thing: Thing): KeyDetail {
  const past = moment.recorder.pastOf(key);
  const all = readsOf(key).filter(({ informer, subject }) => informer !== key.informer || subject !== key.id);
  // The last are those of the latest run, and so of what it waits for.
  const reads = new Map(
    all
      .slice(-MAX_READS)
      .map((read) => told(read, thing))
      .map((read) => [JSON.stringify(read), read]),
  );
  return {
    controller: key.controllerName,
    state: moment.stateOf(key),
    runningSince: past?.current?.at,
    waiting: past?.waiting && { ...past.waiting, on: awaitedBy(moment, key, thing).map(({ ref }) => ref) },
    lastError: past?.lastError,
    next: nextOf(key),
    findings: moment.findingsOf(key, thing),
    reads: [...reads.values()],
    moreReads: Math.max(0, all.length - MAX_READS),
    runs: moment.recorder.runsOf(key),
  };
}

function waitersOf(moment: Moment, thing: Thing): KeyRow[] {
  const rows: KeyRow[] = [];
  for (const other of moment.things.reconciled) {
    const mayWait = (key: Key): boolean => key.parked?.includes(thing.ref.name) ?? false;
    for (const key of other.keys.filter(mayWait))
      if (awaitedBy(moment, key, other).includes(thing)) rows.push(moment.rowOf(key, other));
    if (rows.length >= MAX_WAITERS) break;
  }
  return rows;
}

/** Where the most troubled of an object's keys stands in `KEY_STATES`, or beyond them if it has none. */
function rankOf(moment: Moment, { keys }: Thing): number {
  return Math.min(KEY_STATES.length, ...keys.map((key) => KEY_STATES.indexOf(moment.stateOf(key))));
}

export function explain(moment: Moment, thing: Thing): Explanation {
  const children = moment.childrenOf(thing).map((child) => ({ object: child.ref, rank: rankOf(moment, child) }));
  const causes = chainsFrom(thing, moment);
  return {
    now: moment.now,
    object: thing.ref,
    exists: thing.object !== undefined,
    waiters: waitersOf(moment, thing),
    causes: causes.slice(0, MAX_CAUSES),
    moreCauses: Math.max(0, causes.length - MAX_CAUSES),
    notices: moment.notices,
    keys: thing.keys.map((key) => detailOf(moment, key, thing)),
    children: children
      .sort((a, b) => a.rank - b.rank)
      .slice(0, MAX_CHILDREN)
      .map(({ object, rank }) => ({ object, state: KEY_STATES[rank] })),
    moreChildren: Math.max(0, children.length - MAX_CHILDREN),
  };
}
