import type { ClusterPage, ClusterRow } from '../../manager/debug/reports.ts';
import { Ago, Live, useIsStale } from './live.tsx';
import { Pager, Search } from './parts.tsx';
import type { Route } from './route.ts';

const WATCH_STATES: Record<ClusterRow['watches'][number]['state'], string> = {
  listing: 'listing its objects',
  current: 'up to date',
  behind: 'reconnecting',
  failing: 'its lists fail',
  forbidden: 'not allowed',
  stopped: 'stopped',
};

function Cluster({ cluster, now, isAlone }: { cluster: ClusterRow; now: number; isAlone: boolean }) {
  const { name, state, message, lastSuccess, watches } = cluster;
  const isStale = useIsStale();
  const ailing = watches.filter((watch) => watch.state !== 'current').length;
  return (
    <details class="box" open={isAlone}>
      <summary>
        <span class={`badge ${state}`}>{isStale ? `was ${state}` : state}</span>{' '}
        <strong>{name ?? "The operator's own cluster"}</strong>{' '}
        <span class="dim">
          {lastSuccess === undefined ? (
            'has never answered'
          ) : (
            <>
              answered <Ago time={lastSuccess} now={now} />
            </>
          )}
          ; {watches.length} {watches.length === 1 ? 'watch' : 'watches'}
          {ailing > 0 && `, ${ailing} not up to date`}
        </span>
        {message && <p class="alarm">{message}</p>}
      </summary>
      <table class="watches stacks" hidden={watches.length === 0}>
        <thead>
          <tr>
            <th>Watch of</th>
            <th>Namespace</th>
            <th>State</th>
            <th title="Of this kind, in all namespaces">Objects</th>
          </tr>
        </thead>
        <tbody>
          {watches.map((watch) => (
            <tr key={`${watch.kind} ${watch.namespace}`}>
              <td>{watch.kind}</td>
              <td data-label="namespace:">{watch.namespace || <span class="dim">all</span>}</td>
              <td class={watch.state === 'current' ? undefined : 'alarm'}>{WATCH_STATES[watch.state]}</td>
              <td data-label="objects:">{watch.objects}</td>
            </tr>
          ))}
        </tbody>
      </table>
    </details>
  );
}

export function ClustersView({ route }: { route: Route }) {
  return (
    <>
      <h1>Clusters</h1>
      <div class="filters">
        <Search route={route} hint='Part of a name, or "down"' />
      </div>
      <Live<ClusterPage> view="clusters" params={route.params}>
        {({ now, offset, total, clusters }) => (
          <>
            <Pager route={route} offset={offset} total={total} />
            {clusters.map((cluster) => (
              <Cluster key={cluster.name ?? ''} cluster={cluster} now={now} isAlone={total === 1} />
            ))}
          </>
        )}
      </Live>
    </>
  );
}
