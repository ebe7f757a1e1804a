import timers from 'node:timers';
import promisedTimers from 'node:timers/promises';
import { promisify } from 'node:util';
import type { Cancel, Clock } from '../../../model/clock.ts';
import { CallSite } from '../sandbox/call-site.ts';
import type { Substitute } from './globals-provider.ts';
import type { TimerClock } from './timeline.ts';

type Callback = (...args: unknown[]) => void;

/** As much of Node's `Timeout` as libraries use. */
class VirtualTimeout {
  readonly #delay: number;
  readonly #fire: () => void;
  #clock: TimerClock;
  #cancel: Cancel;
  /** Undefined once the timer has fired or been cleared. */
  #due: number | undefined;

  constructor(clock: TimerClock, delay: number, callback: () => void, repeats: boolean) {
    this.#clock = clock;
    this.#delay = delay;
    this.#fire = () => {
      this.#due = undefined;
      if (repeats) this.refresh();
      callback();
    };
    this.#cancel = () => undefined;
    this.refresh();
  }

  refresh(): this {
    return this.#arm(this.#delay);
  }

  close(): this {
    this.#due = undefined;
    this.#cancel();
    return this;
  }

  ref(): this {
    return this;
  }

  /**
   * Moves a package's housekeeping timer, such as undici's, to the background clock. Such a timer is set only in the
   * first trial, and must not make that trial differ from the others.
   */
  unref(): this {
    const { background } = this.#clock;
    if (!background || new CallSite().isOwn) return this;
    this.#clock = background;
    return this.#due === undefined ? this : this.#arm(this.#due - background.now());
  }

  hasRef(): boolean {
    return true;
  }

  #arm(delay: number): this {
    this.#cancel();
    this.#due = this.#clock.now() + delay;
    this.#cancel = this.#clock.after(delay, this.#fire);
    return this;
  }
}

function virtualDate(clock: () => Clock): DateConstructor {
  const now = (): number => clock().now();
  const Real = Date;
  // It shares the real prototype, so that `instanceof` holds for dates from either side.
  function VirtualDate(...args: unknown[]): unknown {
    if (!new.target) return new Real(now()).toString();
    return Reflect.construct(Real, args.length === 0 ? [now()] : args, new.target === VirtualDate ? Real : new.target);
  }
  VirtualDate.prototype = Real.prototype;
  return Object.assign(VirtualDate, { now, parse: Real.parse, UTC: Real.UTC }) as unknown as DateConstructor;
}

/**
 * Replaces the common ways to read the time or to wait. Each call uses the clock that `clock` returns at that moment.
 */
export function virtualTimers(clock: () => Clock): Substitute[] {
  const timeout = (delay: unknown, callback: () => void, repeats = false): VirtualTimeout =>
    new VirtualTimeout(clock(), Number(delay) >= 1 ? Number(delay) : 1, callback, repeats);
  const clearing = (real: (timer: never) => void) => (timer: unknown) => {
    if (timer instanceof VirtualTimeout) timer.close();
    else real(timer as never);
  };

  const sleep = (delay: unknown, value?: unknown, { signal }: { signal?: AbortSignal } = {}): Promise<unknown> =>
    new Promise((resolve, reject) => {
      const abort = (): void => {
        timer.close();
        const error = new Error('The operation was aborted', { cause: signal?.reason });
        reject(Object.assign(error, { name: 'AbortError', code: 'ABORT_ERR' }));
      };
      const timer = timeout(delay, () => {
        signal?.removeEventListener('abort', abort);
        resolve(value);
      });
      if (signal?.aborted) abort();
      else signal?.addEventListener('abort', abort, { once: true });
    });

  const callbacks = Object.entries({
    setTimeout: Object.assign(
      (callback: Callback, delay: unknown, ...args: unknown[]) => timeout(delay, () => callback(...args)),
      { [promisify.custom]: sleep },
    ),
    setInterval: (callback: Callback, delay: unknown, ...args: unknown[]) =>
      timeout(delay, () => callback(...args), true),
    setImmediate: (callback: Callback, ...args: unknown[]) =>
      new VirtualTimeout(clock(), 0, () => callback(...args), false),
    clearTimeout: clearing(clearTimeout),
    clearInterval: clearing(clearInterval),
    clearImmediate: clearing(clearImmediate),
  });

  return [
    ...[globalThis, timers].flatMap((holder) => callbacks.map(([name, value]): Substitute => [holder, name, value])),
    [globalThis, 'Date', virtualDate(clock)],
    [performance, 'now', () => clock().now()],
    [promisedTimers, 'setTimeout', sleep],
    [promisedTimers, 'setImmediate', (value: unknown, options?: object) => sleep(0, value, options)],
    [
      promisedTimers,
      'setInterval',
      async function* (delay: unknown, value: unknown, options?: object) {
        for (;;) yield await sleep(delay, value, options);
      },
    ],
    [
      AbortSignal,
      'timeout',
      (delay: number) => {
        const controller = new AbortController();
        timeout(delay, () => controller.abort(new DOMException('The operation timed out', 'TimeoutError')));
        return controller.signal;
      },
    ],
  ];
}
