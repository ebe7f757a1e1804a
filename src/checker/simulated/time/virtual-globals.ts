import { syncBuiltinESMExports } from 'node:module';
import { format } from 'node:util';
import type { Fetch } from '../../../client/node/outside-fetch.ts';
import { confine, confineAll } from '../sandbox/sandbox.ts';
import type { GlobalsProvider, Substitute } from './globals-provider.ts';
import { notingCombinedSignals } from './combined-signals.ts';
import { virtualRandom } from './virtual-random.ts';
import { virtualTimers } from './virtual-timers.ts';

/** The period in which the globals are replaced, and only simulated code runs. */
export interface GlobalsSession {
  /** The simulation that the replaced globals use. */
  provider: GlobalsProvider | undefined;
  /** Resolves when all code has run that can run without a timer. */
  drained(): Promise<void>;
  /** Real milliseconds since the globals were replaced. */
  elapsed(): number;
}

/** Installs the substitutes, also for named imports. Returns a function that restores the originals. */
function install(substitutes: readonly Substitute[]): () => void {
  const originals = substitutes.map(([holder, name]) => Object.getOwnPropertyDescriptor(holder, name));
  for (const [index, [holder, name, value]] of substitutes.entries()) {
    const enumerable = originals[index]?.enumerable ?? false;
    Object.defineProperty(holder, name, { value, enumerable, configurable: true, writable: true });
  }
  syncBuiltinESMExports();
  return () => {
    for (const [index, [holder, name]] of substitutes.entries()) {
      const original = originals[index];
      if (original) Object.defineProperty(holder, name, original);
      else Reflect.deleteProperty(holder, name);
    }
    syncBuiltinESMExports();
  };
}

/** A rejection that nobody handles is logged in production, and ends nothing. So it must not end a test runner here. */
function absorbRejections(): () => void {
  const listeners = process.listeners('unhandledRejection');
  const absorb = (): void => undefined;
  process.removeAllListeners('unhandledRejection').on('unhandledRejection', absorb);
  return () => {
    process.off('unhandledRejection', absorb);
    for (const listener of listeners) process.on('unhandledRejection', listener);
  };
}

function replaceGlobals(): { session: GlobalsSession; leave: () => void } {
  const began = process.hrtime.bigint();
  const nextTick = process.nextTick.bind(process);
  let ticked = false;
  const session: GlobalsSession = {
    provider: undefined,
    // A `nextTick` from a promise callback runs after all pending promise callbacks. Repeat until no new tick was
    // scheduled.
    drained: () =>
      new Promise((resolve) => {
        const look = (): void => {
          if (!ticked) return resolve();
          ticked = false;
          queueMicrotask(() => nextTick(look));
        };
        nextTick(look);
      }),
    elapsed: () => Number(process.hrtime.bigint() - began) / 1e6,
  };
  // A module that loads during a simulation may keep a substitute. It must fall back to the real function afterwards.
  const [now, random, after, cancel, fetch] = [Date.now, Math.random, setTimeout, clearTimeout, globalThis.fetch];
  const real = {
    now,
    after(delay: number, callback: () => void) {
      const timer = after(callback, delay);
      return () => cancel(timer);
    },
  };
  const virtualFetch: Fetch = (url, init) => (session.provider?.fetch ?? fetch)(url, init);
  const print = (...args: unknown[]): void => session.provider?.print(() => format(...args));
  const restore = install([
    ...virtualTimers(() => session.provider?.clock ?? real),
    ...virtualRandom(() => (session.provider?.random ?? random)()),
    notingCombinedSignals(() => session.provider?.signals),
    ...['log', 'info', 'warn', 'error', 'debug'].map((name): Substitute => [console, name, print]),
    [globalThis, 'fetch', virtualFetch],
    [
      process,
      'nextTick',
      (callback: () => void, ...args: unknown[]) => {
        ticked = true;
        nextTick(callback, ...args);
      },
    ],
  ]);
  const resume = absorbRejections();
  const release = confineAll(() => session.provider);
  return {
    session,
    leave() {
      session.provider = undefined;
      restore();
      resume();
      release();
    },
  };
}

/**
 * Runs `work` with the globals replaced by simulated ones. `work` may await only the session's `drained()`, and promises
 * that need no real I/O or timer. So it never yields to the event loop, and other code never sees the replacements.
 */
export function withVirtualGlobals<T>(work: (session: GlobalsSession) => Promise<T>): Promise<T> {
  return new Promise((resolve) => {
    let finish: () => void;
    // Node runs these two back to back, with all ticks, continuations and unhandled rejections in between.
    setImmediate(() => {
      const { session, leave } = replaceGlobals();
      const result = confine(() => Promise.resolve(session).then(work));
      result.catch(() => undefined);
      finish = () => {
        leave();
        resolve(result);
      };
    });
    setImmediate(() => finish());
  });
}
