import { setImmediate as turn } from 'node:timers/promises';
import type { Cancel, Clock } from '../../src/model/clock.ts';

interface Timer {
  readonly due: number;
  readonly callback: () => void;
}

/** Time that moves only when the test says so. A delay of 0 needs no time, so it passes by itself. */
export class ManualClock implements Clock {
  #now: number;
  readonly #timers = new Set<Timer>();
  #immediates = 0;
  /** Awaited before time moves, so that real I/O takes no virtual time. */
  quiet: () => Promise<void> = turn;

  constructor(start = Date.parse('2030-01-01T00:00:00Z')) {
    this.#now = start;
  }

  now(): number {
    return this.#now;
  }

  after(delay: number, callback: () => void): Cancel {
    const timer = { due: this.#now + delay, callback };
    if (delay > 0) this.#timers.add(timer);
    else {
      let cancelled = false;
      this.#immediates++;
      setImmediate(() => {
        this.#immediates--;
        if (!cancelled) callback();
      });
      return () => void (cancelled = true);
    }
    return () => void this.#timers.delete(timer);
  }

  /** How many timers are set. */
  get pending(): number {
    return this.#timers.size;
  }

  /** Whether a callback with no delay is still to come. */
  get busy(): boolean {
    return this.#immediates > 0;
  }

  /** Moves time on, firing each timer at its time. It stops early, at that time, once `until` holds. */
  async advance(duration: number, until: () => boolean = () => false): Promise<void> {
    const end = this.#now + duration;
    for (await this.quiet(); !until(); await this.quiet()) {
      let next = Infinity;
      for (const { due } of this.#timers) next = Math.min(next, due);
      this.#now = Math.max(this.#now, Math.min(next, end));
      if (next > end) return;
      for (const timer of this.#timers) if (timer.due <= next && this.#timers.delete(timer)) timer.callback();
    }
  }
}
