import type { Activity } from '../cache/activity.ts';
import type { Cluster } from '../cache/cluster.ts';
import type { Fleet } from '../fleet/fleet.ts';
import type { Clock, Random } from '../model/clock.ts';
import type { Leadership } from './leadership.ts';
import type { Observer } from './observer.ts';
import type { BoundedLog } from './report/bounded-log.ts';
import type { Events } from './report/events.ts';
import type { Findings } from './report/findings.ts';
import type { ObjectOrigin } from './run/execute-run.ts';

/** What all controllers of a process share. */
export interface Services {
  readonly clock: Clock;
  readonly random: Random;
  readonly activity: Activity;
  /** Our own cluster. */
  readonly home: Cluster;
  readonly fleet: Fleet;
  readonly log: BoundedLog;
  readonly events: Events;
  readonly findings: Findings;
  /** Undefined without leader election. */
  readonly leadership?: Leadership | undefined;
  readonly observer?: Observer | undefined;
  /** Called when an object of a controller's own kind is listed, changed or deleted. */
  readonly onObject?: (origin: ObjectOrigin, id: string) => void;
}
