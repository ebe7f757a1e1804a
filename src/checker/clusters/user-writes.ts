/**
 * Keeps the user's writes in order. A step is synchronous, and cannot wait for an async webhook. So a write that meets
 * one is finished later, and those after it wait for their turn.
 */
export class UserWrites {
  /** Resolves when no write is waiting. `undefined` if none is. */
  finished: Promise<void> | undefined;

  get isWaiting(): boolean {
    return this.finished !== undefined;
  }

  /** Gives the write's result, or throws its error. If it has to wait, it gives `undefined`, and an error goes to `onError`. */
  make<T>(write: () => T | Promise<T>, onError: (error: unknown) => void): T | undefined {
    const result = this.finished ? this.finished.then(write) : write();
    if (!(result instanceof Promise)) return result;

    const finished: Promise<void> = result
      .then(() => undefined, onError)
      .finally(() => {
        if (this.finished === finished) this.finished = undefined;
      });
    this.finished = finished;
    return undefined;
  }
}
