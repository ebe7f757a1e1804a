// What `doctor` tells. It names objects, fields and managers, and holds no value from an object.

import type { Diagnosis } from '../../model/finding.ts';
import type { Load } from './observe/read-only-transport.ts';

/** One cause, with all the objects that have it. */
export interface ClusterFinding extends Diagnosis {
  /** The same for as long as the cause lasts. */
  readonly id: string;
  /** The object that the message is about, such as `ConfigMap default/page`. */
  readonly object: string;
  readonly kind: string;
  /** How many objects have this cause. */
  readonly count: number;
  /** Up to 1,000 of them, with `object` first. */
  readonly objects: readonly string[];
  /** RFC 3339. For a loop, when it was first seen. */
  readonly since: string;
}

/** Something that was not examined, and so may be unhealthy. */
export interface Unexamined {
  /** Such as `deployments.apps`. */
  readonly what: string;
  readonly reason: string;
}

export interface Report {
  readonly server: string;
  /** Absent for the whole cluster. */
  readonly namespace?: string | undefined;
  /** RFC 3339. */
  readonly at: string;
  readonly watchedSeconds: number;
  /** The one with most objects comes first. */
  readonly findings: readonly ClusterFinding[];
  /** What would be a finding if it went on for longer. */
  readonly undecided: readonly Pick<ClusterFinding, 'finding' | 'object' | 'count'>[];
  /** False if something could not be read that should have been. */
  readonly complete: boolean;
  readonly unexamined: readonly Unexamined[];
  readonly examined: { readonly kinds: number; readonly objects: number };
  readonly load: Load;
}
