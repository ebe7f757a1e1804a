import type { Cancel, Clock } from '../model/clock.ts';

const LONGEST_DELAY = 10_000;

/**
 * Delays the wake-ups for changes that a live read has discovered, until the watch or a poll reports the object, and by
 * 10 s at most. Some APIs, such as metrics, give a different reply each time. Without the delay, the readers of such an
 * object would wake each other without end.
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
