// The states of a key, and the one function that changes them. As in client-go's work queue, a key that is woken while
// it runs becomes dirty, and runs once more afterwards.
//
//   idle ──woken──▶ pending ──dequeued, run begins──▶ running ──run is retired──▶ idle
//                      ▲                                 │ woken
//                      └───────run is retired─────── dirty

import { Causes } from '../run/causes.ts';
import type { RunSupervisor } from '../run/run-supervisor.ts';

/** `causes` are the reasons for the next run. `supervisor` belongs to the run that is in progress. */
export type KeyState =
  | { readonly is: 'idle'; readonly causes?: undefined; readonly supervisor?: undefined }
  /** The key is in the work queue, or waits for a delay or a hung run to end before it is queued. */
  | { readonly is: 'pending'; readonly causes: Causes; readonly supervisor?: undefined }
  | { readonly is: 'running'; readonly causes?: undefined; readonly supervisor: RunSupervisor }
  | { readonly is: 'dirty'; readonly causes: Causes; readonly supervisor: RunSupervisor };

export type KeyEvent =
  /** Something that the key depends on has changed, a timer has fired, or a run must be retried. */
  | { readonly is: 'woken' }
  /** A worker has taken the key and its causes from the queue. */
  | { readonly is: 'dequeued' }
  | { readonly is: 'run-began'; readonly supervisor: RunSupervisor }
  | { readonly is: 'run-retired' }
  /** The key has no work any more: its object is gone, or belongs to another replica. */
  | { readonly is: 'released' };

export const IDLE: KeyState = { is: 'idle' };

/** Returns the state that follows an event. An event that does not apply to the state changes nothing. */
export function transition(state: KeyState, event: KeyEvent): KeyState {
  switch (event.is) {
    case 'woken':
      if (state.is === 'idle') return { is: 'pending', causes: new Causes() };
      return state.is === 'running' ? { is: 'dirty', causes: new Causes(), supervisor: state.supervisor } : state;
    case 'dequeued':
    case 'released':
      return state.is === 'pending' ? IDLE : state;
    case 'run-began':
      if (state.is === 'idle') return { is: 'running', supervisor: event.supervisor };
      return state.is === 'pending' ? { is: 'dirty', causes: state.causes, supervisor: event.supervisor } : state;
    case 'run-retired':
      if (state.is === 'running') return IDLE;
      return state.is === 'dirty' ? { is: 'pending', causes: state.causes } : state;
  }
}
