import { type Duration, milliseconds } from '../model/duration.ts';
import { UsageError } from '../model/errors.ts';
import { isList, isRecord, member } from '../model/json.ts';
import { isKind, type Kind } from '../model/kind.ts';
import { checkOptions } from '../model/options.ts';
import type { World } from './world.ts';
import { FAULT_TYPES, type FaultType } from './faults/fault.ts';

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

/** What the user does in a scenario, and what is to be true. */
export interface ScriptOptions<O = undefined> {
  /** The user's steps. Each runs after the operator has settled. A duration is a wait. The default is none. */
  readonly steps?: readonly (((world: World<O>) => void) | Duration)[];
  /** What must hold after every write, by name. Each fails by returning false or by throwing. The default is none. */
  readonly invariants?: Readonly<Record<string, (world: World<O>) => boolean | void>>;
  /** What must hold at the end, before the teardown. It must return true. The default is none. */
  readonly goal?: (world: World<O>) => boolean | undefined;
  /** What may differ from a fault-free trial. By default, only what already differs between fault-free trials. */
  readonly exempt?: readonly Exemption[];
  /** Kinds of fault to leave out. The default is none. */
  readonly without?: readonly FaultType[];
}

export const SCRIPT_OPTIONS = ['steps', 'invariants', 'goal', 'exempt', 'without'];

export function ensure(holds: boolean, otherwise: string): void {
  if (!holds) throw new UsageError(otherwise);
}

export function isFunction(value: unknown): boolean {
  return typeof value === 'function';
}

/** Checks the options, and fills in their defaults. */
export function scriptOf({
  steps = [],
  invariants = {},
  goal,
  exempt = [],
  without = [],
}: ScriptOptions<unknown>): Script {
  ensure(isList(steps), '"steps" must be a list of functions and durations');
  ensure(
    isRecord(invariants) && Object.values(invariants).every(isFunction),
    '"invariants" must map names to functions',
  );
  ensure(goal === undefined || isFunction(goal), '"goal" must be a function');
  ensure(
    isList(without) && without.every((type) => FAULT_TYPES.includes(type)),
    `"without" must be a list of some of ${FAULT_TYPES.join(', ')}`,
  );
  ensure(isList(exempt), `"exempt" must list entries such as { kind: Website, field: 'status.attempts' }`);
  for (const exemption of exempt) {
    checkOptions(
      'an exemption',
      exemption ?? null,
      exemption?.kind === 'outside' ? ['kind', 'field'] : ['kind', 'name', 'field'],
    );
    ensure(
      exemption.kind === 'outside' || isKind(exemption.kind),
      `an exemption's "kind" must be a kind, or 'outside'`,
    );
    ensure(
      ['name', 'field'].every((key) => ['undefined', 'string'].includes(typeof member(exemption, key))),
      `an exemption's "name" and "field" must each be one string`,
    );
  }
  return {
    steps: steps.map((step) => (typeof step === 'function' ? step : milliseconds(step))),
    invariants,
    goal,
    exempt,
    without,
  };
}
