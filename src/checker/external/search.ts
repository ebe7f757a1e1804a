import type { Judged } from '../checker.ts';
import type { Plan } from '../faults/plans.ts';

/** How many times a failed trial is repeated. */
export const REPEATS = 3;

/** A failure that has come again. */
export interface Confirmed {
  readonly plan: Plan;
  readonly judged: Judged;
  /** In how many of the repeats. */
  readonly times: number;
}

export interface SearchOptions {
  readonly runs: number;
  readonly jobs: number;
  readonly planOf: (index: number) => Promise<Plan>;
  readonly judge: (plan: Plan) => Promise<Judged>;
  /** Called for a failure that no repeat had. */
  readonly onUnconfirmed: (failed: Judged) => void;
  readonly onProgress: (done: number) => void;
}

/** Repeats a failed trial with full patience and the faults that struck. Gives the failure if it comes again. */
export async function confirm(
  original: Plan,
  failed: Judged,
  judge: SearchOptions['judge'],
): Promise<Confirmed | undefined> {
  const plan = { ...original, faults: failed.result.fired, isPatient: true };
  const running = Promise.all(Array.from({ length: REPEATS }, () => judge(plan)));
  // If a trial without the faults now differs too, the cause is the time of day, as with a schedule.
  const [repeats, control] = await Promise.all([running, plan.faults.length > 0 && judge({ ...plan, faults: [] })]);
  if (control && control.problems[0]?.finding === 'diverged') return undefined;
  const findingOf = ({ problems }: Judged): string | undefined => problems[0]?.finding;
  const again = repeats.filter((one) => findingOf(one) !== undefined);
  // A failure that came only in the repeats must come in two of them.
  const judged = again.find(
    (one) => [failed, ...again].filter((other) => findingOf(other) === findingOf(one)).length > 1,
  );
  return judged && { plan, judged, times: again.filter((one) => findingOf(one) === findingOf(judged)).length };
}

/**
 * Runs trials side by side until one fails and is confirmed. Many trials may fail for one cause, so failures are
 * repeated one at a time, and no trial begins meanwhile.
 */
export function search({
  runs,
  jobs,
  planOf,
  judge,
  onUnconfirmed,
  onProgress,
}: SearchOptions): Promise<{ done: number; last: Judged | undefined; confirmed?: Confirmed }> {
  return new Promise((resolve, reject) => {
    let [next, done] = [0, 0];
    let last: Judged | undefined;
    let isOver = false;
    let confirming: Promise<unknown> = Promise.resolve();

    async function repeat(plan: Plan, failed: Judged): Promise<void> {
      const confirmed = isOver ? undefined : await confirm(plan, failed, judge);
      if (confirmed) resolve({ done: done + 1, last, confirmed });
      else if (!isOver) onUnconfirmed(failed);
      isOver ||= confirmed !== undefined;
    }

    async function work(): Promise<void> {
      for (await confirming; !isOver && next < runs; await confirming) {
        const plan = await planOf(next++);
        const judged = await judge(plan);
        if (judged.problems.length > 0) await (confirming = confirming.then(() => repeat(plan, judged)));
        else last = judged;
        if (!isOver) onProgress(++done);
      }
    }

    Promise.all(Array.from({ length: jobs }, work)).then(
      () => resolve({ done, last }),
      (error: Error) => {
        isOver = true;
        reject(error);
      },
    );
  });
}
