import type { Resource } from '../resources/resource.ts';
import type { ApiObject } from '../schema/fields.ts';
import type { Change } from '../storage/collection.ts';
import type { Sync } from './sync.ts';

/** Does the work of the controller of one kind. */
export interface StandIn {
  readonly resource: Resource;
  /**
   * Takes the next step for one object. It is called again after each change to the object, or to an object that it
   * controls, so a step that changes one of those need not write the status too.
   */
  sync(object: ApiObject, sync: Sync): void;
  /** Cleans up after an object that is gone. */
  forget?(object: ApiObject, sync: Sync): void;
  /** Called when a client has written an object's status, after which `sync` is not called for this generation. */
  release?(object: ApiObject, before: ApiObject, sync: Sync): void;
  /** The other collections that it depends on. Each function says whether a change there concerns one of its objects. */
  readonly watches?: Readonly<Record<string, (object: ApiObject, changed: ApiObject, change: Change) => boolean>>;
}

/** What a timer of a stand-in waits for: `work` or a `job` that is under way and ends soon, or a `schedule`. */
export type TimerSort = 'work' | 'job' | 'schedule';

/** How a Pod's containers behave: they work, they run and never become ready, or they exit with an error. */
export type PodHealth = 'healthy' | 'unready' | 'failing';

/** A Pod's health for a limited time. */
export interface Disturbance {
  readonly health: PodHealth;
  /** In milliseconds. */
  readonly duration: number;
}

/** How a server's owner takes part in what its stand-ins do. */
export interface StandInHooks {
  /** Sets a timer. The default is the `after` of the server's clock. */
  readonly after?: (delay: number, callback: () => void, sort: TimerSort) => () => void;
  /** Called as a Pod starts. */
  readonly onPodStart?: (pod: ApiObject) => Disturbance | undefined;
}
