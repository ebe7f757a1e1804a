import { UsageError } from '../model/errors.ts';
import { checkOptions } from '../model/options.ts';
import { type Account, Checker } from './checker.ts';
import { trialSeed } from './faults/plans.ts';
import { storyOf } from './report/story.ts';
import { pendingReads } from './simulated/sandbox/pending-reads.ts';
import { type Scenario, ScenarioDefinition } from './scenario.ts';
import { onStage } from './simulated/time/stage.ts';
import type { TraceEntry } from './trace.ts';
import type { CheckFindingType } from './verdict.ts';

/** What `check` takes. */
export interface CheckOptions {
  /** The most trials. The default is one for each single fault, up to 5,000, and 200 combinations. */
  readonly runs?: number;
  /** Decides the first trial and the combinations. With that of a finding and `runs: 1`, it replays that finding. The default is 0. */
  readonly seed?: number;
  /** Called a few times a second. The default is nothing. */
  readonly onProgress?: (done: number, runs: number) => void;
}

/** Something that a check found wrong. It names fields, never their values. */
export interface CheckFinding {
  readonly finding: CheckFindingType;
  /** That of the trial. */
  readonly seed: number;
  /** Such as `Website default/shop`; or `the outside world`, or `the operator`. */
  readonly object: string;
  /** The object, and what is wrong. */
  readonly message: string;
  readonly remedy: string;
  /** The faults that it takes, none of which can be left out. */
  readonly faults: readonly string[];
  /** What happened, in a few lines. */
  readonly story: readonly string[];
}

/** What `check` gives. */
export interface CheckResult {
  /** How many trials ran. A check ends at the first that fails. */
  readonly runs: number;
  /** Those of that trial; empty if all passed. */
  readonly findings: readonly CheckFinding[];
  /** What is worth knowing and is no finding, such as a key that stays parked. */
  readonly notes: readonly string[];
  /** That of the last trial. */
  readonly seed: number;
  /** All that happened in the last trial. */
  readonly trace: readonly TraceEntry[];
}

/** Tries the trials from one index up to another, and gives the index of the first that fails. */
export type Searcher = (from: number, to: number) => Promise<number | undefined>;

/** Finds the first of so many trials that fails. */
export type Strategy = (runs: number, own: Searcher, onProgress: (done: number) => void) => Promise<number | undefined>;

/** The event loop gets a turn after this many real milliseconds. */
const SLICE = 100;
/** How many trials are asked for at a time. */
export const BATCH = 25;

export function searcherOf(checker: Checker, seed: number): Searcher {
  return async (from, to) => {
    for (let index = from; index < to;) {
      const failed = await onStage(async (stage) => {
        for (; index < to && stage.elapsed() < SLICE; index++)
          if (!(await checker.passes(trialSeed(seed, index), stage))) return true;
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

export async function survey(scenario: ScenarioDefinition): Promise<Checker | Account> {
  await pendingReads();
  // Node loads these on first use, and sets real timers as it does.
  if (scenario.options.outside) Response.error();
  return onStage((stage) => Checker.survey(scenario, stage));
}

function resultOf(runs: number, { seed, problems, faults, trace }: Account, notes: readonly string[]): CheckResult {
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

/** `check`, with a choice of how the trials are shared out. */
export async function checkWith(
  scenario: ScenarioDefinition,
  options: CheckOptions,
  strategy = inTurn,
): Promise<CheckResult> {
  const { seed = 0, onProgress } = options;
  const checker = await survey(scenario);
  if (!(checker instanceof Checker)) return resultOf(1, checker, []);
  const { runs = checker.planner.usualRuns } = options;
  const failed = await strategy(runs, searcherOf(checker, seed), (done) => onProgress?.(done, runs));
  const last = failed ?? runs - 1;
  const account = await onStage((stage) => checker.tell(trialSeed(seed, last), failed !== undefined, stage));
  const gaps = failed === undefined && runs > 1 ? await onStage((stage) => checker.gaps(runs, stage)) : [];
  return resultOf(last + 1, account, [...checker.notes, ...gaps]);
}

/**
 * Runs a scenario many times on virtual time: without faults, with each single fault at each point, and with random
 * combinations. It resolves to what it found, and rejects only if the scenario itself is wrong.
 */
export async function check(scenario: Scenario, options: CheckOptions = {}): Promise<CheckResult> {
  if (!(scenario instanceof ScenarioDefinition)) throw new UsageError('check takes the result of defineScenario');
  checkOptions('check', options, ['runs', 'seed', 'onProgress']);
  const { runs = 1, seed = 0, onProgress = () => undefined } = options;
  if (!Number.isSafeInteger(runs) || runs < 1) throw new UsageError('"runs" must be a whole number above 0');
  if (!Number.isSafeInteger(seed) || seed < 0) throw new UsageError('"seed" must be a whole number, 0 or more');
  if (typeof onProgress !== 'function') throw new UsageError('"onProgress" must be a function');
  return checkWith(scenario, options);
}
