import type { Cancel } from '../../model/clock.ts';
import { Halt, type Problem } from '../problem.ts';
import type { Activity } from './activity.ts';
import type { CpuProbe } from './process/cpu-probe.ts';
import { TIMING } from './timing.ts';

/** What the waits of a trial need to know of it. */
export interface TrialState {
  readonly hasConnected: boolean;
  readonly isReady: boolean;
  /** Whether the program has begun to spin, and a few more seconds will tell if it goes on. */
  readonly seemsToSpin: boolean;
  readonly problems: readonly Problem[];
  readonly failure: { readonly error: unknown } | undefined;
}

export interface RestOptions {
  /** The wait ends once nothing has changed for so many milliseconds. */
  readonly stillFor: number;
  /** It ends sooner if this holds while the program is idle. */
  readonly isDone?: () => boolean;
  /** How long the program must have been idle for that. The default is `TIMING.idle`. */
  readonly idleFor?: number;
  readonly onTick?: () => unknown;
}

interface Waiter {
  readonly isOver: () => boolean;
  readonly resolve: () => void;
  readonly reject: (error: unknown) => void;
}

/** After so long, a thread that wants a core shows in the CPU time soon enough, and the threads need not be read. */
const LONG_IDLE = 1000;

/** The waits of one trial on real time. Each throws a `Halt` as soon as the trial has a problem. */
export class Rest {
  readonly #activity: Activity;
  readonly #trial: TrialState;
  readonly #waiters = new Set<Waiter>();
  readonly #timers = new Set<Cancel>();
  readonly #ticker: NodeJS.Timeout;
  #isStopped = false;

  constructor(activity: Activity, probe: CpuProbe, trial: TrialState, onTick: () => void) {
    this.#activity = activity;
    this.#trial = trial;
    this.#ticker = setInterval(() => {
      const cpu = probe.sample();
      const needsThreads = cpu > 0 || activity.idleFor < LONG_IDLE || !trial.isReady;
      activity.tick(cpu, needsThreads && probe.isRunnable());
      onTick();
      this.#wake();
    }, TIMING.tick);
  }

  now(): number {
    return Date.now();
  }

  /** Sets a timer that ends with the trial. */
  after(delay: number, callback: () => void): Cancel {
    if (this.#isStopped) return () => undefined;
    const cancel = (): void => {
      clearTimeout(timer);
      this.#timers.delete(cancel);
    };
    const timer = setTimeout(() => [cancel(), callback()], Math.min(delay, 2 ** 31 - 1));
    this.#timers.add(cancel);
    return cancel;
  }

  /** Like `after`. The trial is not at rest until it has fired or is cancelled. */
  soon(delay: number, callback?: () => void): Cancel {
    const end = this.#activity.beginTask();
    const cancel = this.after(delay, () => [end(), callback?.()]);
    return () => [cancel(), end()];
  }

  /** Lets time pass, or less of it if `isDone`. */
  sleep(duration: number, isDone = (): boolean => false): Promise<void> {
    const end = performance.now() + duration;
    return this.#wait(() => performance.now() >= end || isDone());
  }

  /** Waits until the program is idle. One that polls all the time never is, so it also ends after a while. */
  settle(atMost: number = TIMING.afterRestart): Promise<void> {
    let waited = 0;
    return this.#wait(() => this.#activity.idleFor >= TIMING.idle || (waited += TIMING.tick) > atMost);
  }

  /** Waits until the faults are over and the program is at rest. */
  until({ stillFor, isDone, idleFor = TIMING.idle, onTick }: RestOptions): Promise<void> {
    const [activity, trial] = [this.#activity, this.#trial];
    return this.#wait(() => {
      onTick?.();
      if (activity.hasTasks || !trial.hasConnected || trial.seemsToSpin) return false;
      if (!trial.isReady) return activity.stillFor >= Math.max(stillFor, TIMING.expectedState);
      return activity.stillFor >= stillFor || (activity.idleFor >= idleFor && (isDone?.() ?? false));
    });
  }

  /** Ends every timer. What still waits never goes on. */
  stop(): void {
    this.#isStopped = true;
    clearInterval(this.#ticker);
    for (const cancel of this.#timers) cancel();
  }

  #wait(isOver: () => boolean): Promise<void> {
    return new Promise((resolve, reject) => {
      const waiter = { isOver, resolve, reject };
      this.#waiters.add(waiter);
    });
  }

  #wake(): void {
    for (const waiter of this.#waiters) {
      try {
        const { failure, problems } = this.#trial;
        if (failure) throw failure.error;
        if (problems.length > 0) throw new Halt(problems);
        if (!waiter.isOver()) continue;
        waiter.resolve();
      } catch (error) {
        waiter.reject(error);
      }
      this.#waiters.delete(waiter);
    }
  }
}
