/** A moment of a trial, named so that it is found again when the seed or the other faults change. */
export interface Point {
  /** How many of the user's steps have begun. The final deletion counts as one more. */
  readonly phase: number;
  /** `step` is just before the user acts, `start` just after, and `rest` when all that followed is over. */
  readonly sort: 'step' | 'start' | 'run' | 'read' | 'write' | 'call' | 'rest';
  /** Such as `apply Deployment default/shop`. */
  readonly label: string;
  /** How many of its phase had that label before it. */
  readonly nth: number;
  readonly request?: RequestFacts;
  /** The alias of the object that the request deletes or evicts, or `OUTSIDE` for a call with the method DELETE. */
  readonly deletes?: string;
  /** It comes while time is only being passed, when too little may be left for what a user's action sets off. */
  readonly isLate?: boolean;
}

/** What decides which faults a request can meet. */
export interface RequestFacts {
  readonly cluster: string;
  readonly plural: string;
  /** It names a resourceVersion, so that it can meet a conflict. */
  readonly guarded: boolean;
}

/** A fault of one request or call. `after` is once it has taken effect. */
export type Mishap =
  | { readonly is: 'crash' | 'timeout' | 'slow'; readonly when: 'before' | 'after' }
  | { readonly is: 'lost-reply' | 'conflict' | 'throttle' | 'error' | 'outage' };

/** A fault between the operator and one cluster. A lag without `plural` is of every watch. */
export interface Disruption {
  readonly is: 'lag' | 'drop' | 'silence' | 'expire' | 'down' | 'frozen';
  readonly cluster: string;
  readonly plural?: string;
}

/** What a user may do at any moment. It is no failure, so it changes which end state is right. */
export type Action =
  | { readonly is: 'delete' | 'recreate'; readonly target: string }
  /** The next step comes now. */
  | { readonly is: 'hurry' };

/** The user writes, and the watch events of that write reach the operator's cache late. */
export interface StaleCache {
  readonly is: 'stale-cache';
  readonly write:
    /** The user takes the next step just as a run begins. All writes of the step are hidden. */
    | { readonly is: 'hurry' }
    /** The user deletes an object and creates it again at once. Only the creation is hidden. */
    | { readonly is: 'recreate'; readonly target: string }
    /** The step is taken at its usual time. Of its several writes, the one with this index is hidden. */
    | { readonly is: 'step'; readonly index: number };
}

export type Effect =
  | StaleCache
  | Mishap
  | Disruption
  | Action
  | { readonly is: 'clock' }
  | { readonly is: 'late-crd'; readonly name: string };

export type Fault = Effect & { readonly at: Point };

/** The kinds of fault. */
export type FaultType = Effect['is'];

/** Those that find most come first, and so are tried first. */
export const FAULT_TYPES: readonly FaultType[] = [
  'crash',
  'lost-reply',
  'error',
  'clock',
  'stale-cache',
  'lag',
  'delete',
  'recreate',
  'hurry',
  'conflict',
  'timeout',
  'slow',
  'throttle',
  'outage',
  'late-crd',
  'down',
  'frozen',
  'expire',
  'drop',
  'silence',
];

/** How long faults last, in milliseconds. */
export const LASTS = {
  lag: 5000,
  slow: 5000,
  down: 20_000,
  frozen: 45_000,
  outage: 120_000,
  lateCrd: 15_000,
  restart: 2000,
  /** From the end of an object that the operator only reads to its recreation. */
  absence: 5000,
  /** How far the clock moves before each run: enough to change a timestamp of whole seconds. */
  tick: 1100,
} as const;

export function isAction(fault: Fault): fault is Fault & Action {
  return fault.is === 'delete' || fault.is === 'recreate' || fault.is === 'hurry';
}

/**
 * Returns the types that a fault counts as, for a scenario's `without` and for `world.faults()`. A `stale-cache` fault
 * is also a `lag`, and it may include an action of the user.
 */
export function typesOf(effect: Effect): FaultType[] {
  if (effect.is !== 'stale-cache') return [effect.is];
  return effect.write.is === 'step' ? [effect.is, 'lag'] : [effect.is, 'lag', effect.write.is];
}

export function pointId({ phase, label, nth }: Pick<Point, 'phase' | 'label' | 'nth'>): string {
  return `${phase} ${nth} ${label}`;
}
