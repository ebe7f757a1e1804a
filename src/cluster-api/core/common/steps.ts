import type { Context } from 'evenkeel';

/** For `ctx.step`: the run carries on if the step fails or waits, and ends with the step's error afterwards. */
export const CONTINUE = { continueOnError: true } as const;

/** Runs one step for each item, concurrently. A failure for one item does not stop the others. */
export async function stepForEach<T>(ctx: Context, items: readonly T[], work: (item: T) => unknown): Promise<void> {
  await Promise.all(items.map((item) => ctx.step(CONTINUE, () => work(item))));
}
