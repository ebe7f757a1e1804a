import type { Key } from './key.ts';

/**
 * Why a source stops. A removed kind takes its objects with it, so they are finalized. The objects of a removed cluster
 * still exist, so they are not.
 */
export type RemovedItem = 'kind' | 'cluster';

/** Produces a controller's keys for one kind, for every kind in a cluster, or for every cluster. */
export interface Source {
  listKeys(): Key[];
  /** Starts the source, or restarts it after `stop`. */
  start(): void;
  /** Stops the source. `onEmpty` is called when all its keys are released, unless it is restarted first. */
  stop(removed: RemovedItem, onEmpty: () => void): void;
}
