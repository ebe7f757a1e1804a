import type { Context } from 'evenkeel';
import { conditionFalse, conditionTrue, setConditions, summarizeNames } from './conditions.ts';
import { CONTINUE } from './steps.ts';

/** The condition that says whether a template's labels, annotations and in-place fields have reached all members. */
export const PROPAGATED = 'TemplatePropagated';

/** Runs the writes that pass a template on to existing members. One that fails is shown, and holds up nothing else. */
export class Propagation {
  readonly #ctx: Context;
  readonly #failures = new Map<string, string>();

  constructor(ctx: Context) {
    this.#ctx = ctx;
  }

  /** Returns undefined if the write fails. The run goes on, and ends with the error, so that it is retried. */
  to<T>(title: string, write: () => Promise<T>): Promise<T | undefined> {
    return this.#ctx.step({ ...CONTINUE, explain: (error): undefined => this.fail(title, error.message) }, write);
  }

  fail(title: string, cause: string): undefined {
    this.#failures.set(title, cause);
  }

  /** Sets the condition. It names the members that failed, with the cause of the first. */
  report(): void {
    const titles = [...this.#failures.keys()].sort();
    const cause = titles[0] && this.#failures.get(titles[0]);
    setConditions(this.#ctx, {
      [PROPAGATED]: cause
        ? conditionFalse('NotPropagated', `${summarizeNames(titles)}: ${cause}`)
        : conditionTrue('Propagated'),
    });
  }
}
