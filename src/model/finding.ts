export type FindingType =
  | 'spin'
  | 'fight'
  | 'hang'
  | 'stall'
  | 'failing'
  | 'unknown-kind'
  | 'forbidden'
  | 'invalid'
  | 'leftover';

/** What is wrong, without the object that it concerns. Keys that share a cause have equal diagnoses. */
export interface Diagnosis {
  readonly finding: FindingType;
  /** What happens, and why. It names fields, never their values. */
  readonly message: string;
  /** What to do about it. */
  readonly remedy: string;
}

/** The runtime's diagnosis of a key, or of a controller that cannot see its kind. It clears itself. */
export interface Finding extends Diagnosis {
  readonly controller: string;
  readonly kind: string;
  /** The cluster that the object is in, for a controller with `clusters`: its Secret, as in `default/prod`. */
  readonly cluster?: string;
  /** Absent for a cluster-scoped object. */
  readonly namespace?: string;
  /** Absent when the finding is about the whole controller. */
  readonly name?: string;
  /** RFC 3339. */
  readonly since: string;
}
