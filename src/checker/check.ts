import { type TrialReport, Checker } from './checker.ts';
import { trialSeed } from './faults/plans.ts';
import { storyOf } from './report/story.ts';
import type { TraceEntry } from './trace.ts';
import type { CheckFindingType } from './problem.ts';
import type { Target } from './target.ts';

/** The options of `check`. */
export interface CheckOptions {
  /** The most trials. The default is one for each single fault, up to 5,000, and 200 combinations. */
  readonly runs?: number;
  /**
   * Determines the first trial and the random combinations. To replay a finding, pass its seed with `runs: 1`. The
   * default is 0.
   */
  readonly seed?: number;
  /** Called a few times a second. By default progress is not reported. */
  readonly onProgress?: (done: number, runs: number) => void;
}

/** Something that a check found wrong. It names fields, never their values. */
export interface CheckFinding {
  readonly finding: CheckFindingType;
  /** The seed of the trial that found it. */
  readonly seed: number;
  /** Such as `Website default/shop`; or `the outside world`, or `the operator`. */
  readonly object: string;
  /** The object, and what is wrong. */
  readonly message: string;
  readonly remedy: string;
  /** The faults that cause the finding. It disappears if any one of them is left out. */
  readonly faults: readonly string[];
  /** For a command: in how many of the trial's repeats it arose again. */
  readonly recurrence?: { readonly times: number; readonly of: number };
  /** What happened, in a few lines. */
  readonly story: readonly string[];
}

/** The result of `check`. */
export interface CheckResult {
  /** How many trials ran. A check ends at the first that fails. */
  readonly runs: number;
  /** The findings of the trial that failed, or an empty list if all trials passed. */
  readonly findings: readonly CheckFinding[];
  /** Observations that are not findings, such as a key that stays parked. */
  readonly notes: readonly string[];
  /** The seed of the last trial. */
  readonly seed: number;
  /** All that happened in the last trial. */
  readonly trace: readonly TraceEntry[];
}

/** Tries the trials from one index up to another, and gives the index of the first that fails. */
export type Searcher = (from: number, to: number) => Promise<number | undefined>;

/** Returns the index of the first trial that fails, among the first `runs` trials. */
export type Strategy = (runs: number, own: Searcher, onProgress: (done: number) => void) => Promise<number | undefined>;

/** Yield to the event loop after this many real milliseconds. */
const SLICE = 100;
/** How many trials are asked for at a time. */
export const BATCH = 25;

export function searcherOf(checker: Checker, seed: number): Searcher {
  return async (from, to) => {
    for (let index = from; index < to;) {
      const failed = await checker.target.exclusively(async (elapsed) => {
        for (; index < to && elapsed() < SLICE; index++)
          if (!(await checker.passes(trialSeed(seed, index)))) return true;
        return false;
      });
      if (failed) return index;
    }
    return undefined;
  };
}

const inTurn: Strategy = async (runs, search, onProgress) => {
  for (let from = 0; from < runs; from += BATCH) {
    const failed = await search(from, Math.min(runs, from + BATCH));
    if (failed !== undefined) return failed;
    onProgress(Math.min(runs, from + BATCH));
  }
  return undefined;
};

export function resultOf(
  runs: number,
  { seed, problems, faults, trace }: TrialReport,
  notes: readonly string[],
): CheckResult {
  const findings = problems.map(({ finding, object, message, remedy }) => ({
    finding,
    seed,
    object,
    message: `${object}: ${message}`,
    remedy,
    faults,
    story: storyOf(trace, object),
  }));
  return { runs, findings, notes, seed, trace };
}

/** Runs the fault-free trials. Returns the checker for the other trials, or the report of a trial that failed. */
export function runBaseline(target: Target): Promise<Checker | TrialReport> {
  return target.exclusively(() => Checker.runBaseline(target));
}

/** Checks a target. `strategy` decides how the trials are divided among processes. */
export async function checkWith(
  target: Target,
  options: CheckOptions & { readonly listsExemptions?: boolean },
  strategy = inTurn,
): Promise<CheckResult> {
  const { seed = 0, onProgress, listsExemptions = true } = options;
  const checker = await runBaseline(target);
  if (!(checker instanceof Checker)) return resultOf(1, checker, target.notes);
  const { runs = checker.planner.usualRuns } = options;
  const failed = await strategy(runs, searcherOf(checker, seed), (done) => onProgress?.(done, runs));
  const last = failed ?? runs - 1;
  const account = await target.exclusively(() => checker.report(trialSeed(seed, last), failed !== undefined));
  const describeGaps = async (): Promise<string[]> => [
    ...(listsExemptions ? await checker.exemptions(runs) : []),
    ...(await checker.gaps(runs)),
  ];
  const gaps = failed === undefined && runs > 1 ? await target.exclusively(describeGaps) : [];
  return resultOf(last + 1, account, [...checker.notes, ...gaps]);
}
