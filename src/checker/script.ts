import type { Kind } from '../model/kind.ts';
import type { World } from './world.ts';
import type { FaultType } from './faults/fault.ts';

/** Something that may differ from a fault-free trial, and stay after the deletion. */
export interface Exemption {
  readonly kind: Kind<unknown> | 'outside';
  /** The default is every object of the kind. */
  readonly name?: string;
  /** A path as findings give it, such as `status.attempts`, with all below it. The default is the whole object. */
  readonly field?: string;
}

/** The part of a scenario that does not depend on how the controller is run. */
export interface Script {
  /** What the user does. A number is a wait, in milliseconds. */
  readonly steps: readonly (((world: World<unknown>) => unknown) | number)[];
  readonly invariants: Readonly<Record<string, (world: World<unknown>) => unknown>>;
  readonly goal: ((world: World<unknown>) => unknown) | undefined;
  readonly exempt: readonly Exemption[];
  /** The types of fault to leave out. */
  readonly without: readonly FaultType[];
}
