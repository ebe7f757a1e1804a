import type { ClusterPage, ClusterRow } from '../../manager/debug/reports.ts';
import { ago } from '../wording.ts';
import { Live } from './live.tsx';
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

function Cluster({ cluster, now }: { cluster: ClusterRow; now: number }) {
  const { name, state, message, lastSuccess, watches } = cluster;
  const ailing = watches.filter((watch) => watch.state !== 'current').length;
  return (
    <details class="box" open={name === undefined}>
      <summary>
        <span class={`badge ${state}`}>{state}</span> <strong>{name ?? "The operator's own cluster"}</strong>{' '}
        <span class="dim">
          {lastSuccess === undefined ? 'has never answered' : `answered ${ago(lastSuccess, now)}`}; {watches.length}{' '}
          {watches.length === 1 ? 'watch' : 'watches'}
          {ailing > 0 && `, ${ailing} not up to date`}
        </span>
        {message && <p class="alarm">{message}</p>}
      </summary>
      <table hidden={watches.length === 0}>
        <thead>
          <tr>
            <th>Watch of</th>
            <th>Namespace</th>
            <th>State</th>
            <th>Objects of the kind</th>
          </tr>
        </thead>
        <tbody>
          {watches.map((watch) => (
            <tr key={`${watch.kind} ${watch.namespace}`}>
              <td>{watch.kind}</td>
              <td>{watch.namespace || <span class="dim">all</span>}</td>
              <td class={watch.state === 'current' ? undefined : 'alarm'}>{WATCH_STATES[watch.state]}</td>
              <td>{watch.objects}</td>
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
        {({ now, total, clusters }) => (
          <>
            <Pager route={route} total={total} />
            {clusters.map((cluster) => (
              <Cluster key={cluster.name ?? ''} cluster={cluster} now={now} />
            ))}
          </>
        )}
      </Live>
    </>
  );
}
