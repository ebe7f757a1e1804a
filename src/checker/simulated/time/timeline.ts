import type { Cancel, Clock } from '../../../model/clock.ts';
import { type Due, TimerHeap } from './timer-heap.ts';

interface Timer extends Due {
  readonly party: Party;
  /** The set of its party that it counts in, if any. */
  readonly ledger: Set<Timer> | undefined;
  callback: (() => void) | undefined;
}

/** A clock for the user's timers. Time may leap over those of its `background`, which then fire late. */
export interface TimerClock extends Clock {
  readonly background?: Clock;
}

/** Virtual time: it stands still while code runs, and moves from one timer to the next. */
export class Timeline {
  now: number;
  /** Whose timer fired last. Parties reach each other only through timers, so this is whose code is running. */
  running: Party | undefined;
  readonly #heap = new TimerHeap<Timer>();
  #order = 0;

  constructor(start: number) {
    this.now = start;
  }

  /** When the next timer is due. */
  get next(): number {
    for (let timer = this.#heap.first; timer; timer = this.#heap.first) {
      if (timer.callback && timer.party.alive) return timer.at;
      this.#heap.dropFirst();
    }
    return Infinity;
  }

  set(party: Party, delay: number, callback: () => void, ledger?: Set<Timer>): Cancel {
    const timer: Timer = {
      at: this.now + Math.max(0, Math.ceil(delay)),
      order: this.#order++,
      party,
      ledger,
      callback,
    };
    this.#heap.push(timer);
    ledger?.add(timer);
    return () => {
      timer.callback = undefined;
      ledger?.delete(timer);
    };
  }

  /** Moves on to the next timer, and fires it. */
  fire(): void {
    const timer = this.next === Infinity ? undefined : this.#heap.first;
    if (!timer) return;
    this.#heap.dropFirst();
    timer.ledger?.delete(timer);
    this.now = Math.max(this.now, timer.at);
    this.running = timer.party;
    timer.callback?.();
  }

  /**
   * Moves time at one stroke, as for a machine that was suspended. The timers that are passed over fire late, in their
   * order; so one that renews itself, as a watch does, costs one round however long the leap.
   */
  leapTo(time: number): void {
    this.now = Math.max(this.now, time);
  }
}

/** One process, or the world around the processes. Its timers end with it. */
export class Party implements Clock {
  alive = true;
  /** The clock for the user's own code, whose timers time will not leap over. */
  readonly userClock: TimerClock;
  readonly #timeline: Timeline;
  readonly #pending = new Set<Timer>();
  readonly #appointments = new Set<Timer>();

  constructor(timeline: Timeline) {
    this.#timeline = timeline;
    this.userClock = {
      background: { now: () => timeline.now, after: (delay, callback) => this.after(delay, callback) },
      now: () => timeline.now,
      after: (delay, callback) => timeline.set(this, delay, callback, delay > 0 ? this.#appointments : this.#pending),
    };
  }

  /** Whether something of its is on the way, so that the world is not at rest. */
  get busy(): boolean {
    return this.alive && this.#pending.size > 0;
  }

  /** When the next timer of `userClock` is due. */
  get appointment(): number {
    let first = Infinity;
    if (this.alive) for (const { at } of this.#appointments) first = Math.min(first, at);
    return first;
  }

  now(): number {
    return this.#timeline.now;
  }

  after(delay: number, callback: () => void): Cancel {
    return this.#timeline.set(this, delay, callback);
  }

  /** Like `after`, and the party is busy until then. */
  soon(delay: number, callback: () => void = () => undefined): Cancel {
    return this.#timeline.set(this, delay, callback, this.#pending);
  }
}
