import type { Key } from './key.ts';

/** What has gone. The objects of a kind have gone with it, and those of a cluster are only out of our hands. */
export type RemovedItem = 'kind' | 'cluster';

/** Some of a controller's keys: those of one kind, of every kind in a cluster, or of every cluster. */
export interface Source {
  listKeys(): Key[];
  /** Begins, or after `retire` begins again. */
  start(): void;
  /** Its objects are no longer wanted. It calls back when they have all been let go, unless it resumes first. */
  stop(removed: RemovedItem, onEmpty: () => void): void;
}
