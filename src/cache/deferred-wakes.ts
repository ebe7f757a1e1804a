import type { Cancel, Clock } from '../model/clock.ts';

const LONGEST_DELAY = 10_000;

/**
 * The wake-ups for changes that a read has come upon. They wait until the watch or a poll reports the object, as they
 * would have without that read, and 10 s at most. Otherwise the readers of an object whose every reply differs would
 * wake each other without end.
 */
export class DeferredWakes {
  readonly #clock: Clock;
  /** For each object's id, the latest wake-up of each reader. */
  readonly #wakes = new Map<string, Map<object, () => void>>();
  #timer: Cancel | undefined;

  constructor(clock: Clock) {
    this.#clock = clock;
  }

  add(id: string, reader: object, wake: () => void): void {
    this.#wakes.set(id, (this.#wakes.get(id) ?? new Map<object, () => void>()).set(reader, wake));
    this.#timer ??= this.#clock.after(LONGEST_DELAY, () => this.releaseAll());
  }

  release(id: string): void {
    const wakes = this.#wakes.get(id);
    if (!wakes) return;
    this.#wakes.delete(id);
    if (this.#wakes.size === 0) this.#stopTimer();
    for (const wake of wakes.values()) wake();
  }

  releaseAll(): void {
    for (const id of Array.from(this.#wakes.keys())) this.release(id);
  }

  #stopTimer(): void {
    this.#timer?.();
    this.#timer = undefined;
  }
}
