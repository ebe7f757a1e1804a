import type { Key } from './key.ts';

/** What has gone. The objects of a kind have gone with it, and those of a cluster are only out of our hands. */
export type Loss = 'kind' | 'cluster';

/** Some of a controller's keys: those of one kind, of every kind in a cluster, or of every cluster. */
export interface Coverage {
  listKeys(): Key[];
  /** Begins, or after `retire` begins again. */
  resume(): void;
  /** Its objects are no longer wanted. It calls back when they have all been let go, unless it resumes first. */
  retire(loss: Loss, onEmpty: () => void): void;
}
