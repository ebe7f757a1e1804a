import TinyQueue from 'tinyqueue';
import type { Cancel, Clock } from '../../../model/clock.ts';

interface Timer {
  readonly at: number;
  /** Timers that are due at the same time fire in the order in which they were set. */
  readonly order: number;
  readonly actor: Actor;
  /** The set in which the timer's actor tracks it, if any. */
  readonly trackedIn: Set<Timer> | undefined;
  callback: (() => void) | undefined;
}

/** A clock for the user's timers. Time may skip over timers of the `background` clock, which then fire late. */
export interface TimerClock extends Clock {
  readonly background?: Clock;
}

/** Virtual time: it stands still while code runs, and moves from one timer to the next. */
export class Timeline {
  now: number;
  /**
   * The actor whose timer fired last. Actors communicate only through timers, so this is the actor whose code is
   * running.
   */
  running: Actor | undefined;
  readonly #heap = new TinyQueue<Timer>([], (a, b) => a.at - b.at || a.order - b.order);
  #order = 0;

  constructor(start: number) {
    this.now = start;
  }

  /** When the next timer is due. */
  get next(): number {
    for (let timer = this.#heap.peek(); timer; timer = this.#heap.peek()) {
      if (timer.callback && timer.actor.alive) return timer.at;
      this.#heap.pop();
    }
    return Infinity;
  }

  set(actor: Actor, delay: number, callback: () => void, trackedIn?: Set<Timer>): Cancel {
    const timer: Timer = {
      at: this.now + Math.max(0, Math.ceil(delay)),
      order: this.#order++,
      actor,
      trackedIn,
      callback,
    };
    this.#heap.push(timer);
    trackedIn?.add(timer);
    return () => {
      timer.callback = undefined;
      trackedIn?.delete(timer);
    };
  }

  /** Moves on to the next timer, and fires it. */
  fire(): void {
    const timer = this.next === Infinity ? undefined : this.#heap.peek();
    if (!timer) return;
    this.#heap.pop();
    timer.trackedIn?.delete(timer);
    this.now = Math.max(this.now, timer.at);
    this.running = timer.actor;
    timer.callback?.();
  }

  /**
   * Jumps to a time, like a machine that wakes from suspension. Skipped timers fire late and in order. A recurring
   * timer, such as a watch's, fires once however long the jump is.
   */
  jumpTo(time: number): void {
    this.now = Math.max(this.now, time);
  }
}

/** One simulated process, or everything outside the processes. Its timers stop when it is killed. */
export class Actor implements Clock {
  alive = true;
  /** The clock for the user's code. The driver stops at each of its timers. */
  readonly userClock: TimerClock;
  readonly #timeline: Timeline;
  readonly #pending = new Set<Timer>();
  readonly #userTimers = new Set<Timer>();

  constructor(timeline: Timeline) {
    this.#timeline = timeline;
    this.userClock = {
      background: { now: () => timeline.now, after: (delay, callback) => this.after(delay, callback) },
      now: () => timeline.now,
      after: (delay, callback) => timeline.set(this, delay, callback, delay > 0 ? this.#userTimers : this.#pending),
    };
  }

  /** Whether the actor has a message in flight, so that the simulation has not settled. */
  get busy(): boolean {
    return this.alive && this.#pending.size > 0;
  }

  /** When the next timer of `userClock` is due. */
  get nextUserTimer(): number {
    let first = Infinity;
    if (this.alive) for (const { at } of this.#userTimers) first = Math.min(first, at);
    return first;
  }

  now(): number {
    return this.#timeline.now;
  }

  after(delay: number, callback: () => void): Cancel {
    return this.#timeline.set(this, delay, callback);
  }

  /** Like `after`, but the actor counts as busy until the timer fires. */
  soon(delay: number, callback: () => void = () => undefined): Cancel {
    return this.#timeline.set(this, delay, callback, this.#pending);
  }
}
