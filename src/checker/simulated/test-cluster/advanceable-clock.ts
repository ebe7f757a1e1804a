import type { Cancel, Clock } from '../../../model/clock.ts';

interface Timer {
  readonly at: number;
  readonly callback: () => void;
  readonly isUserTimer: boolean;
  cancel: Cancel;
}

/** A clock that runs by itself, and can also be put forward. */
export class AdvanceableClock implements Clock {
  /** The clock for the user's code. Its timers are the ones that `nextUserTimer` reports. */
  readonly userClock: Clock = { now: () => this.now(), after: (delay, callback) => this.#set(delay, callback, true) };
  readonly #base: Clock;
  readonly #timers = new Set<Timer>();
  #ahead = 0;

  constructor(base: Clock) {
    this.#base = base;
  }

  /** When the next timer of `userClock` is due. */
  get nextUserTimer(): number {
    return Math.min(...[...this.#timers].map(({ at, isUserTimer }) => (isUserTimer ? at : Infinity)));
  }

  now(): number {
    return this.#base.now() + this.#ahead;
  }

  after(delay: number, callback: () => void): Cancel {
    return this.#set(delay, callback, false);
  }

  /** Puts the clock forward, and fires the timers that are due by then, in their order. */
  jumpTo(time: number): void {
    this.#ahead += Math.max(0, time - this.now());
    for (const timer of [...this.#timers].sort((a, b) => a.at - b.at)) {
      timer.cancel();
      if (timer.at <= this.now()) this.#fire(timer);
      else if (this.#timers.has(timer)) this.#arm(timer);
    }
  }

  /** Cancels every timer. */
  close(): void {
    for (const { cancel } of this.#timers) cancel();
    this.#timers.clear();
  }

  #set(delay: number, callback: () => void, isUserTimer: boolean): Cancel {
    const timer: Timer = { at: this.now() + delay, callback, isUserTimer, cancel: () => undefined };
    this.#timers.add(timer);
    this.#arm(timer);
    return () => {
      this.#timers.delete(timer);
      timer.cancel();
    };
  }

  #arm(timer: Timer): void {
    timer.cancel = this.#base.after(timer.at - this.now(), () => this.#fire(timer));
  }

  #fire(timer: Timer): void {
    if (this.#timers.delete(timer)) timer.callback();
  }
}
