// The overview, and the paged lists of keys and clusters. No response grows with the number of keys.

import type { Cluster } from '../../cache/cluster.ts';
import { titleOf } from '../../engine/report/findings.ts';
import type { Snapshot } from './snapshot.ts';
import {
  type ClusterPage,
  type ClusterRow,
  KEY_STATES,
  type KeyPage,
  type KeyRow,
  type KeyState,
  type Overview,
  PAGE_SIZE,
} from './reports.ts';
import { MAX_FINDINGS, unsettled } from './unsettled.ts';

/** Which rows are wanted. Every word of `search` must be in a row. */
export interface Filter {
  readonly search: string;
  readonly state: string;
  readonly controller: string;
  readonly offset: number;
}

function matcherFor(search: string): (text: () => string) => boolean {
  const words = search.toLowerCase().split(/\s+/).filter(Boolean);
  return (text) => words.every((word) => text().toLowerCase().includes(word));
}

export function overview(snapshot: Snapshot): Overview {
  const { now, manager, recorder, findings, graph } = snapshot;
  const states = new Map(manager.load().map(({ controller }) => [controller, {} as Partial<Record<KeyState, number>>]));
  for (const [key] of snapshot.graph.keys) {
    const [counts = {}, state] = [states.get(key.controllerName), snapshot.stateOf(key)];
    counts[state] = (counts[state] ?? 0) + 1;
  }
  const refs = new Map(findings.length > 0 ? graph.reconciled.map(({ ref }) => [ref.title, ref]) : []);
  return {
    now,
    unsettled: unsettled(snapshot),
    findings: findings.slice(0, MAX_FINDINGS).map((finding) => ({ ...finding, object: refs.get(titleOf(finding)) })),
    moreFindings: Math.max(0, findings.length - MAX_FINDINGS),
    controllers: [...states].map(([name, counts]) => ({ name, states: counts, samples: recorder.samplesOf(name) })),
  };
}

/** One page of keys. Those with findings come first, then those that are not at rest. */
export function keyPage(snapshot: Snapshot, { search, state, controller, offset }: Filter): KeyPage {
  const matches = matcherFor(search);
  const rows = snapshot.graph.keys
    .map(([key, node]) => snapshot.rowOf(key, node))
    .filter((row) => (state === '' || row.state === state) && (controller === '' || row.controller === controller))
    .filter((row) =>
      matches(() => `${row.object.title} ${row.controller} ${row.findings.join(' ')} ${row.note ?? ''}`),
    );
  const rank = (row: KeyRow): number => (row.findings.length > 0 ? -1 : KEY_STATES.indexOf(row.state));
  rows.sort(
    (a, b) => rank(a) - rank(b) || (a.object.title < b.object.title ? -1 : Number(a.object.title > b.object.title)),
  );
  return { total: rows.length, keys: rows.slice(offset, offset + PAGE_SIZE) };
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
  const matches = matcherFor(search);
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
  const all = [own, ...others].filter(({ name = 'home', state }) => matches(() => `${name} ${state}`));
  return {
    now,
    total: all.length,
    clusters: all
      .slice(offset, offset + PAGE_SIZE)
      .map((row) => ({ ...row, watches: watchesOf(manager.cluster(row.name)) })),
  };
}
