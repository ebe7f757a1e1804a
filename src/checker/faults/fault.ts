/** A place in a trial where a fault can be injected. Its identity does not depend on the seed or on other faults. */
export interface Point {
  /** How many of the user's steps have begun. The final deletion counts as one more. */
  readonly phase: number;
  /**
   * `step` is just before the user acts, `start` is just after, and `rest` is when the controller has settled again.
   * `pod` is the start of a Pod, and `pod-without-retry` that of one whose failure would be final.
   */
  readonly sort: 'step' | 'start' | 'run' | 'read' | 'write' | 'call' | 'rest' | 'pod' | 'pod-without-retry';
  /** Such as `apply Deployment default/shop`. */
  readonly label: string;
  /** How many earlier points of the same phase had this label. */
  readonly nth: number;
  readonly request?: RequestFacts;
  /** The alias of the object that the request deletes or evicts, or `OUTSIDE` for a call with the method DELETE. */
  readonly deletes?: string;
  /**
   * Set for a point during a wait. No user action is injected there, because the wait may end before its effects do.
   */
  readonly isLate?: boolean;
}

/** The properties of a request that decide which faults apply to it. */
export interface RequestFacts {
  readonly cluster: string;
  readonly plural: string;
  /** It names a resourceVersion, so that it can meet a conflict. */
  readonly guarded: boolean;
}

/** A fault of one request, call or start of a Pod. With `after`, the request takes effect first. */
export type RequestFault =
  | { readonly is: 'crash' | 'timeout' | 'slow'; readonly when: 'before' | 'after' }
  | { readonly is: 'lost-reply' | 'conflict' | 'throttle' | 'error' | 'outage' | 'unready' | 'pod-failure' };

/** A fault between the operator and one cluster. A lag without `plural` is of every watch. */
export interface NetworkFault {
  readonly is: 'lag' | 'drop' | 'silence' | 'expire' | 'down' | 'frozen';
  readonly cluster: string;
  readonly plural?: string;
}

/** Something that a user may do at any moment. Unlike a failure, it changes which end state is correct. */
export type Action =
  | { readonly is: 'delete' | 'recreate'; readonly target: string }
  /** The user takes the next step without waiting for the controller. */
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

/** The watches bring only the last state of each object. With `hurries`, the user takes the next step meanwhile. */
export interface Skip {
  readonly is: 'skip';
  readonly hurries?: true;
}

/**
 * When all is quiet, the controller restarts against a server that is behind: at the moment after the step before the
 * last, or after the deletion of a `recreate` fault at the same point.
 */
export interface Behind {
  readonly is: 'behind';
}

export type Effect =
  | Skip
  | Behind
  | StaleCache
  | RequestFault
  | NetworkFault
  | Action
  /** The containers of a Pod that runs exit, and are restarted. */
  | { readonly is: 'pod-failure'; readonly target: string }
  | { readonly is: 'clock' }
  | { readonly is: 'late-crd'; readonly name: string };

/** `duration` is in milliseconds. The default is that of `DURATIONS`. */
export type Fault = Effect & { readonly at: Point; readonly duration?: number };

/** The kinds of fault. */
export type FaultType = Effect['is'];

/** The order in which faults are tried. Those that find the most bugs come first. */
export const FAULT_TYPES: readonly FaultType[] = [
  'crash',
  'lost-reply',
  'error',
  'clock',
  'stale-cache',
  'lag',
  'skip',
  'behind',
  'delete',
  'recreate',
  'hurry',
  'unready',
  'pod-failure',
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
export const DURATIONS = {
  lag: 5000,
  slow: 5000,
  down: 20_000,
  frozen: 45_000,
  outage: 120_000,
  lateCrd: 15_000,
  restart: 2000,
  /** How long a Pod stays unready, or its containers keep failing. */
  podTrouble: 20_000,
  /** The time between the deletion and the recreation of an object that the operator only reads. */
  absence: 5000,
  /** How far the clock moves before each run: enough to change a timestamp of whole seconds. */
  tick: 1100,
} as const;

/** Whether a fault lets its request take effect, and strikes only then. */
export function strikesAfterwards(fault: RequestFault | undefined): fault is RequestFault {
  return fault !== undefined && ('when' in fault ? fault.when === 'after' : fault.is === 'lost-reply');
}

export function isAction(fault: Fault): fault is Fault & Action {
  return fault.is === 'delete' || fault.is === 'recreate' || fault.is === 'hurry';
}

/**
 * Returns the types that a fault counts as, for a scenario's `without` and for `world.faults()`. A `stale-cache` fault
 * is also a `lag`, and it may include an action of the user. The failure of a running Pod breaks the same
 * invariants as its deletion does, such as "two replicas stay ready".
 */
export function typesOf(effect: Effect): FaultType[] {
  if (effect.is === 'pod-failure' && 'target' in effect) return [effect.is, 'delete'];
  if (effect.is === 'skip' && effect.hurries) return [effect.is, 'hurry'];
  if (effect.is !== 'stale-cache') return [effect.is];
  return effect.write.is === 'step' ? [effect.is, 'lag'] : [effect.is, 'lag', effect.write.is];
}

export function pointId({ phase, label, nth }: Pick<Point, 'phase' | 'label' | 'nth'>): string {
  return `${phase} ${nth} ${label}`;
}
