/** Coalesces calls of a loading function: one call is in flight, and at most one more is queued behind it. */
export class Refresh {
  readonly #load: () => Promise<void>;
  readonly #onIdle: (() => void) | undefined;
  #running: Promise<void> | undefined;
  #queued: Promise<void> | undefined;

  constructor(load: () => Promise<void>, onIdle?: () => void) {
    this.#load = load;
    this.#onIdle = onIdle;
  }

  /** Resolves when a load that began no earlier than this call has ended. */
  fresh(): Promise<void> {
    if (this.#running) {
      const again = (): Promise<void> => {
        this.#queued = undefined;
        return this.fresh();
      };
      return (this.#queued ??= this.#running.then(again, again));
    }
    this.#running = this.#load().finally(() => {
      this.#running = undefined;
      if (!this.#queued) this.#onIdle?.();
    });
    return this.#running;
  }
}
