import type { Cancel, Clock } from '../../model/clock.ts';
import type { Urgency } from '../run/causes.ts';

/** An outside change runs a paced key within a second, which leaves time for the queue. */
const SOON = 500;

/**
 * A period in which a key may not run. It can be shortened. A wake-up during the delay is kept, and runs the key
 * afterwards.
 */
export class Delay {
  readonly #clock: Clock;
  readonly #onEnd: () => void;
  #due: number;
  #timer: Cancel;

  constructor(clock: Clock, duration: number, onEnd: () => void) {
    this.#clock = clock;
    this.#onEnd = onEnd;
    this.#due = clock.now() + duration;
    this.#timer = clock.after(duration, onEnd);
  }

  get due(): number {
    return this.#due;
  }

  shorten(urgency: Urgency): void {
    const delay = urgency === 'now' ? 0 : SOON;
    if (urgency === 'none' || this.#clock.now() + delay >= this.#due) return;
    this.#timer();
    this.#due = this.#clock.now() + delay;
    this.#timer = this.#clock.after(delay, this.#onEnd);
  }

  cancel(): void {
    this.#timer();
  }
}
