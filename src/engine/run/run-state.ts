// The states of a run, and the one function that changes them. It is pure: RunSupervisor owns the timers.
//
//   running ──abort──▶ aborted ──grace period ends──▶ hung, or closing if the reconciler is not executing
//      └──────────────────┴──────────────────────────────┴──▶ retired

import { UsageError } from '../../model/errors.ts';

export type AbortCause = 'deadline' | 'deletion' | 'departure' | 'exception' | 'handover' | 'lease' | 'shutdown';

/** The reason of an aborted run's signal. */
export class RunAborted extends Error {
  override readonly name = 'AbortError';
  readonly by: AbortCause;

  constructor(by: AbortCause, message: string, options?: ErrorOptions) {
    super(message, options);
    this.by = by;
  }
}

/** The type of a call decides until when it is allowed. */
export type CallType =
  /** An ordinary read or write. It is allowed until the run is aborted or found to be outdated. */
  | 'work'
  /** A status write or a condition. It is also allowed in the grace period, so that a run can record what it created. */
  | 'record'
  /** The runtime's own write of the run's conditions. It is allowed until the run is retired. */
  | 'closing';

type Phase =
  | { readonly is: 'running'; readonly aborted: undefined }
  /** The run's signal has been aborted, and the grace period has begun. */
  | { readonly is: 'aborted'; readonly aborted: RunAborted }
  /** The grace period is over. Only the runtime's own writes remain, and those have timeouts. */
  | { readonly is: 'closing'; readonly aborted: RunAborted }
  /** The grace period is over, and the reconciler has not returned. */
  | { readonly is: 'hung'; readonly aborted: RunAborted }
  /** The key has taken over the run's reads, and may run again. A reconciler that hung may still be executing. */
  | { readonly is: 'retired'; readonly aborted: RunAborted | undefined; readonly hasHung: boolean };

export type RunState = Phase & {
  /** How far the call of the user's `reconcile` or `finalize` has got. Throwing counts as returning. */
  readonly reconciler: 'not-called' | 'called' | 'returned';
  /** Set once a read of the run is known to be stale. The run may then start no more work, and is repeated. */
  readonly outdated: Error | undefined;
};

export type RunEvent =
  | { readonly is: 'reconciler-called' }
  | { readonly is: 'reconciler-returned' }
  | { readonly is: 'outdated'; readonly error: Error }
  | { readonly is: 'aborted'; readonly reason: RunAborted }
  | { readonly is: 'grace-period-ended' }
  | { readonly is: 'retired' };

export const INITIAL_STATE: RunState = {
  is: 'running',
  aborted: undefined,
  reconciler: 'not-called',
  outdated: undefined,
};

/** Returns the state that follows an event. An event that does not apply to the state changes nothing. */
export function transition(state: RunState, event: RunEvent): RunState {
  switch (event.is) {
    case 'reconciler-called':
      return { ...state, reconciler: 'called' };
    case 'reconciler-returned':
      return { ...state, reconciler: 'returned' };
    case 'outdated':
      return state.outdated ? state : { ...state, outdated: event.error };
    case 'aborted':
      return state.is === 'running' ? { ...state, is: 'aborted', aborted: event.reason } : state;
    case 'grace-period-ended':
      if (state.is !== 'aborted') return state;
      return { ...state, is: state.reconciler === 'called' ? 'hung' : 'closing' };
    case 'retired':
      return state.is === 'retired' ? state : { ...state, is: 'retired', hasHung: state.is === 'hung' };
  }
}

/** Returns the error that a call is refused with in this state, or `undefined` if the call is allowed. */
export function refusalIn(state: RunState, callType: CallType): Error | undefined {
  switch (state.is) {
    case 'running':
      return callType === 'work' ? state.outdated : undefined;
    case 'aborted':
      return callType === 'work' ? state.aborted : undefined;
    case 'closing':
    case 'hung':
      return callType === 'closing' ? undefined : state.aborted;
    case 'retired':
      return state.aborted ?? usedAfterEnd();
  }
}

export function usedAfterEnd(): UsageError {
  return new UsageError('ctx was used after its run had ended; await everything that uses it before you return');
}
