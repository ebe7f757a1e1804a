import { Gauge, type Registry } from 'prom-client';
import type { FindingType } from '../../model/finding.ts';
import { groupKind } from '../../model/kind.ts';
import type { Manager } from '../manager.ts';

const FINDINGS: readonly FindingType[] = [
  'spin',
  'fight',
  'hang',
  'stall',
  'failing',
  'unknown-kind',
  'forbidden',
  'invalid',
  'leftover',
];

type Add = (labels: Record<string, string>, amount?: number) => void;

/** Gauges that are read off the manager at each scrape. No label holds the name of an object or of another cluster. */
export function describeState(registry: Registry, manager: Manager): void {
  const gauge = (name: string, help: string, labelNames: string[], fill: (add: Add) => void): Gauge =>
    new Gauge({
      name,
      help,
      labelNames,
      registers: [registry],
      collect() {
        this.reset();
        fill((labels, amount = 1) => this.inc(labels, amount));
      },
    });

  gauge('controller_runtime_active_workers', 'The workers that are taken', ['controller'], (add) => {
    for (const { controller, workers } of manager.load()) add({ controller }, workers);
  });
  gauge('workqueue_depth', 'The keys that wait for a worker', ['name', 'controller', 'priority'], (add) => {
    for (const { controller, queued } of manager.load()) {
      add({ name: controller, controller, priority: '0' }, queued.fresh);
      add({ name: controller, controller, priority: '-100' }, queued.backlog);
    }
  });
  gauge('leader_election_master_status', 'Whether this replica holds a Lease', ['name'], (add) => {
    for (const { name, held } of manager.leases()) add({ name }, Number(held));
  });
  gauge('evenkeel_keys', 'The keys of this replica', ['controller'], (add) => {
    for (const { controller, keys } of manager.load()) add({ controller }, keys);
  });
  gauge('evenkeel_parked_keys', 'The keys that are parked, by what they wait for', ['controller', 'cause'], (add) => {
    for (const { controller, parked } of manager.load())
      for (const [cause, count] of Object.entries(parked)) add({ controller, cause }, count);
  });
  gauge('evenkeel_findings', 'The findings that hold', ['controller', 'finding'], (add) => {
    for (const { controller } of manager.load()) for (const finding of FINDINGS) add({ controller, finding }, 0);
    for (const { controller, finding } of manager.findings()) add({ controller, finding });
  });
  gauge('evenkeel_cached_objects', 'The objects of our own cluster that are cached', ['kind'], (add) => {
    for (const { kind, objects } of manager.objectCounts()) add({ kind: groupKind(kind) }, objects);
  });
  gauge('evenkeel_home_cluster_up', 'Whether our own cluster answers', [], (add) => add({}, Number(!manager.outage)));
  gauge('evenkeel_clusters', 'The other clusters that are in use, by health', ['state', 'cause'], (add) => {
    add({ state: 'up', cause: '' }, 0);
    for (const { health } of manager.clusters())
      add({ state: health?.state ?? 'connecting', cause: health?.cause ?? '' });
  });
}
