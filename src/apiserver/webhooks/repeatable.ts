import type { State } from '../state.ts';
import type { RawRequest } from '../wire/exchange.ts';

/**
 * Gives the state for each attempt at one request. Every attempt at a write gets the same time and random numbers, so
 * the object that is stored has the name and UID that the webhooks saw. Every attempt at a list shows the same moment,
 * so objects that keep changing cannot keep it from ending.
 */
export function repeatable(state: State, { method }: RawRequest): () => State {
  if (method === 'GET') {
    const listsAt = state.store.revision;
    return () => ({ ...state, listsAt });
  }
  const now = state.clock.now();
  const clock: State['clock'] = { now: () => now, after: (delay, callback) => state.clock.after(delay, callback) };
  const drawn: number[] = [];
  return () => {
    let count = 0;
    return { ...state, clock, random: () => (drawn[count++] ??= state.random()) };
  };
}
