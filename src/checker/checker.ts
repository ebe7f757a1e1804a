import { UsageError } from '../model/errors.ts';
import { withoutSecrets } from '../model/redaction.ts';
import { describeFault } from './faults/describe.ts';
import { isAction } from './faults/fault.ts';
import { faultFreePlan, Planner, BASELINE_TRIALS, type Plan } from './faults/plans.ts';
import { singleFaultsOf } from './faults/single-faults.ts';
import { firstDisagreement, REPEAT_REMEDY } from './oracles/determinism.ts';
import { divergences } from './oracles/expectation.ts';
import { References } from './oracles/references.ts';
import { published, type TraceEntry } from './trace.ts';
import { type TrialResult, runTrial } from './trial.ts';
import type { Problem } from './problem.ts';
import type { Target } from './target.ts';

/** The report of one trial, reduced to the faults that its problems need. */
export interface TrialReport {
  readonly seed: number;
  readonly problems: readonly Problem[];
  readonly faults: readonly string[];
  readonly trace: readonly TraceEntry[];
}

/** A trial's result, with its problems after the comparison with fault-free trials. */
export interface Judged {
  readonly result: TrialResult;
  readonly problems: readonly Problem[];
}

const MAX_PROBLEMS = 5;
/** A check with so many trials can afford all fault-free trials, to list what they exempt. */
const LONG_CHECK = 50;

export function trialReportOf(seed: number, { result, problems }: Judged): TrialReport {
  const { entries, entriesAtEnd, fired, observed } = result;
  // A `diverged` finding is about the end state, so leave out the teardown that followed.
  const told = problems[0]?.finding === 'diverged' ? entries.slice(0, entriesAtEnd) : entries;
  const scrub = (text: string): string => withoutSecrets(text, observed.secrets);
  return {
    seed,
    problems: problems.slice(0, MAX_PROBLEMS).map((problem) => ({ ...problem, message: scrub(problem.message) })),
    faults: fired.map(describeFault),
    trace: published(told, observed.secrets),
  };
}

/** Throws if the controller had nothing to do in a fault-free trial. */
export function ensureWork(target: Target, { observed }: TrialResult): void {
  if (!target.reconciles || observed.keys.size > 0) return;
  throw new UsageError(
    'no controller ran, so there is nothing to check; give it an object to reconcile, with -f or in the scenario',
  );
}

/**
 * Runs and judges the trials of one target. The result for a seed does not depend on which seeds were tried before it.
 */
export class Checker {
  readonly planner: Planner;
  /** Observations that are not findings. */
  readonly notes: readonly string[];
  readonly target: Target;

  readonly #references: References;

  /** `baseline` has the fault-free trials, which have passed. */
  constructor(target: Target, baseline: readonly TrialResult[], planner: Planner) {
    const { parked, observed } = baseline[0] as TrialResult;
    this.target = target;
    target.baselineEnded();
    this.#references = new References(target, baseline);
    this.planner = planner;
    this.notes = [...new Set([...target.notes, ...parked, ...observed.warnings])];
  }

  /**
   * Runs the fault-free trials, which show where faults can be injected. If one of them fails, returns its report
   * instead of a checker.
   */
  static async runBaseline(target: Target): Promise<Checker | TrialReport> {
    await target.survey(() => runTrial(target, faultFreePlan(0)));
    const baseline: TrialResult[] = [];
    for (let seed = 0; seed < BASELINE_TRIALS; seed++) {
      const result = await runTrial(target, faultFreePlan(seed), true);
      const hasEscaped = result.problems[0]?.finding === 'nondeterministic';
      const again = seed === 0 && !hasEscaped ? await runTrial(target, faultFreePlan(seed), true) : result;
      const disagreement = firstDisagreement(result.entries, again.entries);
      const problems = disagreement ? [disagreement, ...result.problems] : result.problems;
      if (problems.length > 0) return trialReportOf(seed, { result, problems });
      ensureWork(target, result);
      baseline.push(result);
    }
    return new Checker(target, baseline, new Planner(singleFaultsOf(baseline, target.script)));
  }

  /** Whether the trial with this seed finds nothing. */
  async passes(seed: number): Promise<boolean> {
    return (await this.judge(await this.planOf(seed), false)).problems.length === 0;
  }

  /**
   * Repeats a trial with tracing, shrinks its faults, and returns its report. `failed` says that the trial failed
   * before.
   */
  async report(seed: number, failed: boolean): Promise<TrialReport> {
    const plan = await this.planOf(seed);
    const judged = await this.judge(plan, true);
    const [problem] = judged.problems;
    if (!problem) {
      const message = 'a trial failed, and passed when it was repeated with the same seed';
      const unrepeatable = {
        finding: 'nondeterministic',
        object: 'the operator',
        message,
        remedy: REPEAT_REMEDY,
      } as const;
      return trialReportOf(seed, failed ? { ...judged, problems: [unrepeatable] } : judged);
    }
    return trialReportOf(seed, await this.shrink(plan, judged));
  }

  /** Leaves out the faults that a trial's first finding does not need, and gives the trial without them. */
  async shrink(original: Plan, failed: Judged): Promise<Judged> {
    let [plan, judged] = [{ ...original, faults: failed.result.fired }, failed];
    // Real time is dear, and the trial without any fault has passed already.
    const fewest = this.target.isRealTime ? 1 : 0;
    // Removing one may make another unnecessary, so start again after each removal.
    for (let index = 0; index < plan.faults.length && plan.faults.length > fewest; index++) {
      const fewer = { ...plan, faults: plan.faults.toSpliced(index, 1) };
      const outcome = await this.judge(fewer, true);
      if (outcome.problems[0]?.finding !== failed.problems[0]?.finding) continue;
      [plan, judged, index] = [{ ...fewer, faults: outcome.result.fired }, outcome, -1];
    }
    return judged;
  }

  /** Describes what a passing check with this many trials did not compare. */
  exemptions(runs: number): Promise<string[]> {
    return this.#references.exemptions(runs >= LONG_CHECK);
  }

  /** Describes what a passing check with this many trials did not try. */
  async gaps(runs: number): Promise<string[]> {
    const { singles, thoroughRuns } = this.planner;
    const tried = this.planner.tried(runs).map(({ fault }) => fault);
    const gaps: string[] = [];
    const deletions = new Map(
      tried.flatMap((fault) => (fault.is === 'delete' ? [[fault.target, fault] as const] : [])),
    );
    for (const [target, deletion] of deletions) {
      if (!(await this.#references.admits(deletion)))
        gaps.push(`deleting ${target} was left out, since the operator does not get over that even without a fault`);
    }
    const recreated = new Set<string>();
    for (const fault of tried)
      if (fault.is === 'recreate' && (await this.#references.losesHistory(fault))) recreated.add(fault.target);
    for (const target of recreated)
      gaps.push(`making ${target} again after a wait was left out, since it would lack what came with that time`);
    if (tried.length === singles.length) return gaps;
    const types = new Set(tried.map(({ is }) => is));
    const untried = [...new Set(singles.map(({ fault }) => fault.is))].filter((type) => !types.has(type));
    const none = untried.length > 0 ? `, and no ${untried.join(', ')}` : '';
    return [
      ...gaps,
      `only ${tried.length} of the ${singles.length} single faults were tried${none}; ${thoroughRuns} runs try all`,
    ];
  }

  async planOf(seed: number): Promise<Plan> {
    const plan = this.planner.planOf(seed);
    const action = plan.faults.find(isAction);
    if (!action || (await this.#references.admits(action))) return plan;
    return { ...plan, faults: plan.faults.filter((fault) => fault !== action) };
  }

  async judge(plan: Plan, traced: boolean): Promise<Judged> {
    const result = await runTrial(this.target, plan, traced);
    const staleCache = result.fired.find(({ is }) => is === 'stale-cache');
    if (staleCache) return { result, problems: await this.#references.judgeStaleCache(result, staleCache, plan.seed) };
    const action = result.fired.find(isAction);
    // After an early deletion, report the trial's own problems. A `leak` is clearer than a difference in the end state.
    if (!result.end || (action && result.problems.length > 0)) return { result, problems: result.problems };
    const differences = await this.#references.differences(result.end, plan, result);
    return { result, problems: differences.length > 0 ? divergences(differences) : result.problems };
  }
}
