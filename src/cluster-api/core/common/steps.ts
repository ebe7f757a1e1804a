import { ApiError, Waiting } from 'evenkeel';

/** Whether a write rested on a read that was out of date. The run is repeated then, and there is nothing to report. */
export function isConflict(error: unknown): boolean {
  return error instanceof ApiError && error.reason === 'Conflict';
}

export function messageOf(error: unknown): string {
  return error instanceof Error ? error.message : String(error);
}

/** Lets a run carry on after a step has failed or has had to wait, and end as the gravest of them would have ended it. */
export class Steps {
  readonly #errors: unknown[] = [];

  /** Gives `undefined` if the step throws. So no decision may rest on a read that is made here. */
  async run<T>(step: () => Promise<T>): Promise<T | undefined> {
    try {
      return await step();
    } catch (error) {
      this.keep(error);
      return undefined;
    }
  }

  /** The same for a write to the reconciled object. If that is out of date, so is all that would follow. */
  async amend<T>(write: () => Promise<T>): Promise<T | undefined> {
    return write().catch((error: unknown) => {
      if (isConflict(error)) throw error;
      this.keep(error);
      return undefined;
    });
  }

  /** Takes a step for each item, all at once. */
  async each<T>(items: readonly T[], step: (item: T) => Promise<unknown>): Promise<void> {
    await Promise.all(items.map((item) => this.run(() => step(item))));
  }

  keep(error: unknown): void {
    this.#errors.push(error);
  }

  end(): void {
    const failures = this.#errors.filter((error) => !(error instanceof Waiting));
    if (failures.length > 0) throw failures.find((error) => !isConflict(error)) ?? failures[0];
    if (this.#errors.length > 0) throw new AggregateError(this.#errors);
  }
}
