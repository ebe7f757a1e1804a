import type { Cluster } from '../cache/cluster.ts';
import type { BoundedLog } from './report/bounded-log.ts';
import type { Events } from './report/events.ts';
import type { Findings } from './report/findings.ts';

/** What all controllers of a process share. */
export interface Services {
  readonly cluster: Cluster;
  readonly log: BoundedLog;
  readonly events: Events;
  readonly findings: Findings;
}
