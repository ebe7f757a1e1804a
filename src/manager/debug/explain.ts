// All that is known of one object.

import { inCluster } from '../../cache/surroundings.ts';
import { describe } from '../../client/target.ts';
import type { Key } from '../../engine/schedule/key.ts';
import { chainsFrom } from './chains.ts';
import type { Moment } from './moment.ts';
import type { Explanation, KeyDetail, KeyRow, Read } from './reports.ts';
import { type KeyRead, readsOf, refOf, type Thing } from './things.ts';

const MAX_CAUSES = 5;
const MAX_READS = 100;
const MAX_CHILDREN = 50;
const MAX_WAITERS = 10;

/** A selector's values come from objects, so only its keys are told. */
function told({ cache, subject }: KeyRead): Read {
  const { kind, cluster, store, feeds } = cache;
  if (typeof subject === 'string') {
    const object = refOf(kind, subject, cluster);
    const isKnown = feeds.find(object.namespace ?? '')?.listed;
    return { is: 'object', object, exists: store.entries.has(subject) || (isKnown ? false : undefined) };
  }
  const { namespace, labels, fields, owner, index } = subject;
  const filters = [
    ...(owner ? ['owner'] : []),
    ...[...labels, ...fields].map(({ key }) => key),
    ...(index ? ['an index'] : []),
  ];
  const title = `${describe({ kind, namespace })}${inCluster(cluster)}${filters.length > 0 ? `, by ${filters.join(', ')}` : ''}`;
  return { is: 'list', title, count: cache.select(subject).length };
}

function nextOf(key: Key): KeyDetail['next'] {
  const { due, resyncAt } = key;
  if (due.paused) return { at: due.at, for: 'pause' };
  if (!key.atRest || resyncAt === undefined) return undefined;
  return due.at < resyncAt ? { at: due.at, for: 'timer' } : { at: resyncAt, for: 'resync' };
}

function detailOf(moment: Moment, key: Key, thing: Thing): KeyDetail {
  const past = moment.recorder.pastOf(key);
  const all = readsOf(key).filter(({ cache, subject }) => cache !== key.cache || subject !== key.id);
  // The last are those of the latest run, and so of what it waits for.
  const reads = new Map(
    all
      .slice(-MAX_READS)
      .map(told)
      .map((read) => [JSON.stringify(read), read]),
  );
  return {
    controller: key.controllerName,
    state: moment.stateOf(key),
    runningSince: past?.current?.at,
    waiting: past?.waiting && { ...past.waiting, on: moment.awaitedBy(key, thing).map(({ ref }) => ref) },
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
      if (moment.awaitedBy(key, other).includes(thing)) rows.push(moment.rowOf(key, other));
    if (rows.length >= MAX_WAITERS) break;
  }
  return rows;
}

export function explain(moment: Moment, thing: Thing): Explanation {
  const children = moment.childrenOf(thing);
  return {
    now: moment.now,
    object: thing.ref,
    exists: thing.object !== undefined,
    waiters: waitersOf(moment, thing),
    causes: chainsFrom(thing, moment).slice(0, MAX_CAUSES),
    keys: thing.keys.map((key) => detailOf(moment, key, thing)),
    children: children.slice(0, MAX_CHILDREN).map(({ ref }) => ref),
    moreChildren: Math.max(0, children.length - MAX_CHILDREN),
  };
}
