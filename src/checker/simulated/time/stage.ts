import { syncBuiltinESMExports } from 'node:module';
import { format } from 'node:util';
import type { Fetch } from '../../../client/node/outside-fetch.ts';
import { confine, confineAll } from '../sandbox/sandbox.ts';
import type { Ambient, Substitute } from './ambient.ts';
import { notingCombinedSignals } from './combined-signals.ts';
import { virtualChance } from './virtual-chance.ts';
import { virtualTimers } from './virtual-timers.ts';

/** The thread, while a simulation has it to itself. */
export interface Stage {
  /** Whose time and chance the globals give. */
  ambient: Ambient | undefined;
  /** Resolves when all code has run that can run without a timer. */
  drained(): Promise<void>;
  /** Real milliseconds since the stage was taken. */
  elapsed(): number;
}

/** Puts the substitutes in place, for named imports too, and gives what takes them out. */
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

function take(): { stage: Stage; leave: () => void } {
  const began = process.hrtime.bigint();
  const nextTick = process.nextTick.bind(process);
  let ticked = false;
  const stage: Stage = {
    ambient: undefined,
    // A tick that is asked for by a promise's continuation comes after all other continuations.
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
  // A module that is loaded on the stage may keep a substitute, which must go on working afterwards.
  const [now, random, after, cancel, fetch] = [Date.now, Math.random, setTimeout, clearTimeout, globalThis.fetch];
  const real = {
    now,
    after(delay: number, callback: () => void) {
      const timer = after(callback, delay);
      return () => cancel(timer);
    },
  };
  const virtualFetch: Fetch = (url, init) => (stage.ambient?.fetch ?? fetch)(url, init);
  const print = (...args: unknown[]): void => stage.ambient?.print(() => format(...args));
  const restore = install([
    ...virtualTimers(() => stage.ambient?.clock ?? real),
    ...virtualChance(() => (stage.ambient?.random ?? random)()),
    notingCombinedSignals(() => stage.ambient?.signals),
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
  const release = confineAll(() => stage.ambient);
  return {
    stage,
    leave() {
      stage.ambient = undefined;
      restore();
      resume();
      release();
    },
  };
}

/**
 * Runs `work` with virtual globals. It must await nothing but `drained` and its own promises. It then never returns to
 * the event loop, so no other code, such as a test runner's, can meet those globals, and no real I/O can end meanwhile.
 */
export function onStage<T>(work: (stage: Stage) => Promise<T>): Promise<T> {
  return new Promise((resolve) => {
    let finish: () => void;
    // Node runs these two back to back, with all ticks, continuations and unhandled rejections in between.
    setImmediate(() => {
      const { stage, leave } = take();
      const result = confine(() => Promise.resolve(stage).then(work));
      result.catch(() => undefined);
      finish = () => {
        leave();
        resolve(result);
      };
    });
    setImmediate(() => finish());
  });
}
