import type { Cancel, Clock } from '../model/clock.ts';

/** Calls `onStall` once, if `step` is called fewer than `minimum` times in a period. */
export class Watchdog {
  #steps = 0;
  #cancel: Cancel;

  constructor(clock: Clock, period: number, minimum: number, onStall: () => void) {
    const start = (): Cancel => {
      const began = clock.now();
      this.#steps = 0;
      return clock.after(period, () => {
        // If this process itself was paused, the data may be waiting unread in its sockets.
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
