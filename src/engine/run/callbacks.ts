// Node ends the process when a timer's or a stream's callback throws. If a reconciler set that callback, only its key
// should suffer. So each call of a reconciler has an async context, which its callbacks inherit.

// oxlint-disable-next-line no-restricted-imports -- An async context is neither time, randomness nor I/O.
import { AsyncLocalStorage } from 'node:async_hooks';
import type { Cancel } from '../../model/clock.ts';

/** Takes an exception that one run's callback has thrown. */
export type Culprit = (error: unknown) => void;

const current = new AsyncLocalStorage<Culprit | undefined>();
/** What a call on `ctx` throws belongs to that run, whoever's callback made the call. */
const thrownByContext = new WeakMap<object, Culprit>();
/** Async contexts slow every promise, so they are kept only while somebody listens for uncaught exceptions. */
let listeners = 0;

/** Begins to keep track of callbacks, for `blameRun`. */
export function followCallbacks(): Cancel {
  listeners++;
  return () => {
    if (--listeners === 0) current.disable();
  };
}

/** Does work whose callbacks belong to a run; or with no culprit, the runtime's own work. */
export function onBehalfOf<T>(culprit: Culprit | undefined, work: () => T): T {
  return listeners > 0 ? current.run(culprit, work) : work();
}

/** Notes that a call on `ctx` has thrown this. */
export function attribute(error: unknown, culprit: Culprit): unknown {
  if (error instanceof Error) thrownByContext.set(error, culprit);
  return error;
}

/** Gives an uncaught exception to its run, and says whether there was one. Call it from the listener itself. */
export function blameRun(error: unknown): boolean {
  const culprit = (error instanceof Error ? thrownByContext.get(error) : undefined) ?? current.getStore();
  if (culprit) current.run(undefined, culprit, error);
  return culprit !== undefined;
}
