import type { Cancel, Clock } from '../model/clock.ts';

/** Calls back once, if a period passes with fewer steps than the minimum. */
export class Watchdog {
  #steps = 0;
  #cancel: Cancel;

  constructor(clock: Clock, period: number, minimum: number, onStall: () => void) {
    const start = (): Cancel => {
      const began = clock.now();
      this.#steps = 0;
      return clock.after(period, () => {
        // If this process was held up, the steps may be waiting in its sockets.
        const wasHeldUp = clock.now() - began > 2 * period;
        if (this.#steps >= minimum || wasHeldUp) this.#cancel = start();
        else onStall();
      });
    };
    this.#cancel = start();
  }

  step(count = 1): void {
    this.#steps += count;
  }

  stop(): void {
    this.#cancel();
  }
}
