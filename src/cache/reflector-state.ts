// The states of a Reflector, and the one function that changes them. It is pure: the Reflector does the I/O.
//
//   listing ──list succeeds──▶ current ──watch breaks──▶ behind ──watch resumes──▶ current
//      │                          │                         │
//      └─list fails─▶ failing     └────── 410 Gone, or a relist is requested ──────▶ listing
//
// A 403 leads from any state to `forbidden`. The Reflector keeps retrying in every state but `stopped`, which is final.

import { isTimeout } from '../client/api-error.ts';

/** The request that the Reflector makes next. */
export type NextRequest =
  /** A full list, because there is no resourceVersion to resume from. */
  | 'list'
  /** A list of one item, to check that the server was not restored from a backup or replaced. */
  | 'verify'
  /** A watch from the last resourceVersion. */
  | 'watch';

type Phase =
  /** A list is under way, or about to begin. Readers wait for it. */
  | { readonly is: 'listing'; readonly next: 'list' }
  /** The watch is open, or is being renewed after it timed out. For a kind without a watch, the last poll succeeded. */
  | { readonly is: 'current'; readonly next: NextRequest }
  /** The watch broke, so the store may be out of date. The server may still answer other requests. */
  | { readonly is: 'behind'; readonly next: NextRequest }
  /** Lists fail or get no answer. `isPersistent` is set once that has lasted too long to be a brief fault. */
  | { readonly is: 'failing'; readonly next: 'list'; readonly error: unknown; readonly isPersistent: boolean }
  | { readonly is: 'forbidden'; readonly next: NextRequest; readonly verb: 'list' | 'watch' }
  | { readonly is: 'stopped'; readonly next: NextRequest };

export type ReflectorState = Phase & {
  /**
   * Whether the store may have missed a change, as after a write whose reply was lost. Only a list that began after
   * the invalidation ends it: it is `pending` until such a list begins, and `relisting` until that list succeeds.
   */
  readonly invalidation: 'none' | 'pending' | 'relisting';
};

/** Everything that can change a Reflector's state. */
export type ReflectorEvent =
  | { readonly is: 'list-began' }
  | { readonly is: 'list-is-slow'; readonly error: unknown }
  | { readonly is: 'list-succeeded'; readonly canWatch: boolean }
  | { readonly is: 'list-failed'; readonly error: unknown; readonly isPersistent: boolean }
  /** A watch was opened from the last resourceVersion. */
  | { readonly is: 'watch-resumed' }
  /** A resumed watch has stayed open long enough to bring the events that were missed. */
  | { readonly is: 'watch-caught-up' }
  /** The server closed the watch without an error: at its timeout, before that, or within seconds of its start. */
  | { readonly is: 'watch-closed'; readonly when: 'on-time' | 'early' | 'at-once' }
  | { readonly is: 'watch-failed'; readonly wasThrottled: boolean }
  /** A list of one item has shown no sign that the server was replaced or restored. */
  | { readonly is: 'server-verified' }
  /**
   * The last resourceVersion cannot be trusted: the server may have been replaced or restored, or watches keep failing.
   */
  | { readonly is: 'version-abandoned' }
  /** The server cannot watch from the last resourceVersion, as with 410 Gone. */
  | { readonly is: 'version-expired' }
  /** A reader needs more than the watch brings, or the list after an invalidation is due. */
  | { readonly is: 'relist-requested' }
  | { readonly is: 'invalidated' }
  | { readonly is: 'forbidden'; readonly verb: 'list' | 'watch' }
  /** The whole cluster is unreachable. */
  | { readonly is: 'disconnected' }
  | { readonly is: 'stopped' };

export const INITIAL_STATE: ReflectorState = { is: 'listing', next: 'list', invalidation: 'none' };

/** Returns the state that follows an event. */
export function transition(state: ReflectorState, event: ReflectorEvent): ReflectorState {
  if (state.is === 'stopped') return state;
  const { next, invalidation } = state;
  const listing = { is: 'listing', next: 'list', invalidation } as const;
  // After a broken connection, the server at the same address may be another one.
  const nextAfterBreak = next === 'watch' ? 'verify' : next;

  switch (event.is) {
    case 'list-began': {
      const phase = state.is === 'behind' ? listing : state;
      return { ...phase, invalidation: invalidation === 'pending' ? 'relisting' : invalidation };
    }
    case 'list-is-slow':
      return state.is === 'listing' ? { ...listing, is: 'failing', error: event.error, isPersistent: false } : state;
    case 'list-succeeded':
      return {
        is: 'current',
        next: event.canWatch ? 'watch' : 'list',
        invalidation: invalidation === 'relisting' ? 'none' : invalidation,
      };
    case 'list-failed':
      return { ...listing, is: 'failing', error: event.error, isPersistent: event.isPersistent };
    case 'watch-resumed':
      return state.is === 'current' ? state : { is: 'behind', next, invalidation };
    case 'watch-caught-up':
      return { is: 'current', next, invalidation };
    case 'watch-closed': {
      if (event.when === 'at-once' && state.is === 'current')
        return { is: 'behind', next: nextAfterBreak, invalidation };
      return event.when !== 'on-time' && state.next === 'watch' ? { ...state, next: 'verify' } : state;
    }
    case 'watch-failed':
      return { is: 'behind', next: event.wasThrottled ? next : nextAfterBreak, invalidation };
    case 'server-verified':
      return state.next === 'verify' ? { ...state, next: 'watch' } : state;
    case 'version-abandoned':
      return { ...state, next: 'list' };
    case 'version-expired':
      return listing;
    case 'relist-requested':
      return state.is === 'current' || state.is === 'behind' ? listing : { ...state, next: 'list' };
    case 'invalidated':
      return { ...state, invalidation: 'pending' };
    case 'forbidden':
      return { is: 'forbidden', verb: event.verb, next, invalidation };
    case 'disconnected':
      // A refusal from the server still stands. A list that got no answer is explained by the outage.
      if (state.is === 'forbidden') return { ...state, next: nextAfterBreak };
      if (state.is === 'failing' && !isTimeout(state.error)) return state;
      return { is: 'behind', next: nextAfterBreak, invalidation };
    case 'stopped':
      return { is: 'stopped', next, invalidation };
  }
}

/** Whether lists have been failing for too long to be a brief fault. */
export function isPersistentFailure(state: ReflectorState): boolean {
  return state.is === 'failing' && state.isPersistent;
}
