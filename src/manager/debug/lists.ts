// The paged lists of keys and of clusters.

import type { Cluster } from '../../cache/cluster.ts';
import type { Key } from '../../engine/schedule/key.ts';
import { idOf } from '../../model/object.ts';
import { matchesKind } from './find-object.ts';
import type { ObjectGraph } from './object-graph.ts';
import { type ClusterPage, type ClusterRow, KEY_STATES, type KeyPage, type KeyRow, PAGE_SIZE } from './reports.ts';
import type { Snapshot } from './snapshot.ts';
import { groupsOf } from './unsettled.ts';
import { Verdicts } from './verdicts.ts';

/** Which rows are wanted. Every word of `search` must be in a row. An empty text selects all. */
export interface Filter {
  readonly search: string;
  readonly state: string;
  readonly controller: string;
  /** The id of a group of the overview. */
  readonly cause: string;
  readonly offset: number;
}

function wordsOf(search: string): string[] {
  return search.toLowerCase().split(/\s+/).filter(Boolean);
}

/** The rows from an offset on, or the last page if the list has become shorter than that. */
function pageOf<T>(all: readonly T[], wanted: number): { offset: number; total: number; rows: T[] } {
  const offset = wanted < all.length ? wanted : PAGE_SIZE * Math.max(0, Math.ceil(all.length / PAGE_SIZE) - 1);
  return { offset, total: all.length, rows: all.slice(offset, offset + PAGE_SIZE) };
}

/** A word matches any text of the row. `KIND/NAME` also matches as kubectl takes it, with a part of the name. */
function matches(word: string, key: Key, { object, controller, findings, note = '', cause = '' }: KeyRow): boolean {
  if (`${object.title} ${controller} ${findings.join(' ')} ${note} ${cause}`.toLowerCase().includes(word)) return true;
  const [kind = '', ...name] = word.split('/');
  if (name.length === 0 || !key.informer) return false;
  return matchesKind(key.informer.kind, kind) && idOf(object).toLowerCase().includes(name.join('/'));
}

/** The keys of a group. If its causes have been split or joined since, those of the groups that came of it. */
function keysOfGroup({ graph }: Snapshot, id: string, verdicts: Verdicts): ObjectGraph['keys'] {
  const groups = groupsOf(graph.keys, verdicts);
  const same = groups.filter((group) => group.id === id);
  const found = same.length > 0 ? same : groups.filter((group) => group.id.startsWith(id) || id.startsWith(group.id));
  return found.flatMap(({ causes }) => causes.flat()).map(({ key, node }) => [key, node]);
}

/** One page of keys. Those with findings come first, then those that are not at rest. */
export function keyPage(snapshot: Snapshot, filter: Filter, among = snapshot.graph.keys): KeyPage {
  const { search, state, controller, cause } = filter;
  const [verdicts, words] = [new Verdicts(snapshot), wordsOf(search)];
  const all = (cause === '' ? among : keysOfGroup(snapshot, cause, verdicts)).flatMap(([key, node]) => {
    const row = verdicts.rowOf(key, node);
    const isWanted = (state === '' || row.state === state) && (controller === '' || row.controller === controller);
    return isWanted && words.every((word) => matches(word, key, row)) ? row : [];
  });
  const rank = (row: KeyRow): number => (row.findings.length > 0 ? -1 : KEY_STATES.indexOf(row.state));
  all.sort(
    (a, b) => rank(a) - rank(b) || (a.object.title < b.object.title ? -1 : Number(a.object.title > b.object.title)),
  );
  const { rows, ...place } = pageOf(all, filter.offset);
  return { ...place, keys: rows, notices: verdicts.notices };
}

function watchesOf(cluster: Cluster | undefined): ClusterRow['watches'] {
  const watches = (cluster?.informers ?? []).flatMap(({ kind, reflectors, size }) =>
    reflectors.all.map(({ target, state }) => ({
      kind: kind.group ? `${kind.plural}.${kind.group}` : kind.plural,
      namespace: target.namespace ?? '',
      state: state.is,
      objects: size,
    })),
  );
  return watches.sort((a, b) => (a.kind < b.kind ? -1 : 1));
}

/** Our own cluster comes first, then those that are down. */
export function clusterPage({ manager, now }: Snapshot, { search, offset }: Filter): ClusterPage {
  const { outage } = manager;
  const words = wordsOf(search);
  const others = manager
    .clusters()
    .map(
      ({ name, health }) =>
        ({
          name,
          state: health?.state ?? 'connecting',
          message: health?.message,
          lastSuccess: health?.lastSuccess,
        }) as const,
    )
    .sort((a, b) => Number(a.state === 'up') - Number(b.state === 'up'));
  const own = {
    name: undefined,
    state: outage === undefined ? 'up' : 'down',
    message: outage,
    lastSuccess: manager.cluster()?.deps.http.lastSuccess,
  } as const;
  const all = [own, ...others].filter(({ name = 'home', state }) =>
    words.every((word) => `${name} ${state}`.toLowerCase().includes(word)),
  );
  const { rows, ...place } = pageOf(all, offset);
  return { now, ...place, clusters: rows.map((row) => ({ ...row, watches: watchesOf(manager.cluster(row.name)) })) };
}
