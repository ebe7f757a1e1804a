import { UsageError } from '../model/errors.ts';
import { withoutSecrets } from '../model/redaction.ts';
import { describeFault } from './faults/describe.ts';
import { isAction } from './faults/fault.ts';
import { calmPlan, Planner, SURVEYED } from './faults/plans.ts';
import { singlesOf } from './faults/singles.ts';
import { followsKinds, groundFor, narrowed } from './ground.ts';
import { firstDisagreement, REPEAT_REMEDY } from './oracles/determinism.ts';
import { divergences } from './oracles/expectation.ts';
import { References } from './oracles/references.ts';
import type { ScenarioDefinition } from './scenario.ts';
import type { Stage } from './simulated/time/stage.ts';
import { published, type TraceEntry } from './trace.ts';
import { type Ground, type Plan, type Result, runTrial } from './trial.ts';
import type { Problem } from './verdict.ts';

/** One trial as it is told: with no more faults than its problems need. */
export interface Account {
  readonly seed: number;
  readonly problems: readonly Problem[];
  readonly faults: readonly string[];
  readonly trace: readonly TraceEntry[];
}

/** A trial with its verdict. */
interface Judged {
  readonly result: Result;
  readonly problems: readonly Problem[];
}

const MAX_PROBLEMS = 5;

function accountOf(seed: number, { result, problems }: Judged): Account {
  const { entries, entriesAtEnd, fired, simulation } = result;
  // What the deletion did is no part of the story of an end state.
  const told = problems[0]?.finding === 'diverged' ? entries.slice(0, entriesAtEnd) : entries;
  const scrub = (text: string): string => withoutSecrets(text, simulation.secrets);
  return {
    seed,
    problems: problems.slice(0, MAX_PROBLEMS).map((problem) => ({ ...problem, message: scrub(problem.message) })),
    faults: fired.map(describeFault),
    trace: published(told, simulation.secrets),
  };
}

/** Judges the trials of one scenario. What a seed comes to does not depend on which others were tried before it. */
export class Checker {
  readonly planner: Planner;
  /** What the user should know though it is no finding. */
  readonly notes: readonly string[];
  readonly #ground: Ground;
  readonly #narrow: Ground;
  readonly #references: References;

  private constructor(ground: Ground, survey: readonly Result[]) {
    const { parked, simulation } = survey[0] as Result;
    const { warnings } = ground.preparedFor(calmPlan(0));
    this.#ground = ground;
    this.#narrow = narrowed(ground, survey);
    this.#references = new References(ground, simulation.runs.keys);
    this.planner = new Planner(singlesOf(survey, ground.scenario));
    this.notes = [...new Set([...parked, ...warnings, ...simulation.warnings])];
  }

  /** Runs the fault-free trials, which show where faults can strike. If one of them fails, it gives that instead. */
  static async survey(scenario: ScenarioDefinition, stage: Stage): Promise<Checker | Account> {
    const ground = await groundFor(scenario, stage);
    const survey: Result[] = [];
    for (let seed = 0; seed < SURVEYED; seed++) {
      const result = await runTrial(ground, calmPlan(seed), stage, true);
      const hasEscaped = result.problems[0]?.finding === 'nondeterministic';
      const again = seed === 0 && !hasEscaped ? await runTrial(ground, calmPlan(seed), stage, true) : result;
      const disagreement = firstDisagreement(result.entries, again.entries);
      const problems = disagreement ? [disagreement, ...result.problems] : result.problems;
      if (problems.length > 0) return accountOf(seed, { result, problems });
      if (result.simulation.runs.keys.size === 0) {
        throw new UsageError(
          'no controller ran, so there is nothing to check; give it an object to reconcile, with -f or in the scenario',
        );
      }
      survey.push(result);
    }
    return new Checker(ground, survey);
  }

  /** Whether the trial with this seed finds nothing. */
  async passes(seed: number, stage: Stage): Promise<boolean> {
    return (await this.#judge(await this.#planOf(seed, stage), stage, false)).problems.length === 0;
  }

  /** Tells the trial with this seed. `failed` says that it has been seen to fail. */
  async tell(seed: number, failed: boolean, stage: Stage): Promise<Account> {
    let plan = await this.#planOf(seed, stage);
    let judged = await this.#judge(plan, stage, true);
    const [problem] = judged.problems;
    if (!problem) {
      const message = 'a trial failed, and passed when it was repeated with the same seed';
      const unrepeatable = {
        finding: 'nondeterministic',
        object: 'the operator',
        message,
        remedy: REPEAT_REMEDY,
      } as const;
      return accountOf(seed, failed ? { ...judged, problems: [unrepeatable] } : judged);
    }
    // Taking one fault out may let another go too, so it starts over after each.
    plan = { ...plan, faults: judged.result.fired };
    for (let index = 0; index < plan.faults.length; index++) {
      const fewer = { ...plan, faults: plan.faults.toSpliced(index, 1) };
      const outcome = await this.#judge(fewer, stage, true);
      if (outcome.problems[0]?.finding !== problem.finding) continue;
      [plan, judged, index] = [{ ...fewer, faults: outcome.result.fired }, outcome, -1];
    }
    return accountOf(seed, judged);
  }

  /** What a check of so many trials has left out, though it passed. */
  async gaps(runs: number, stage: Stage): Promise<string[]> {
    const { singles, thoroughRuns } = this.planner;
    const tried = this.planner.tried(runs).map(({ fault }) => fault);
    const gaps: string[] = [];
    const deletions = new Map(
      tried.flatMap((fault) => (fault.is === 'delete' ? [[fault.target, fault] as const] : [])),
    );
    for (const [target, deletion] of deletions) {
      if (!(await this.#references.admits(deletion, stage)))
        gaps.push(`deleting ${target} was left out, since the operator does not get over that even without a fault`);
    }
    if (tried.length === singles.length) return gaps;
    const types = new Set(tried.map(({ is }) => is));
    const untried = [...new Set(singles.map(({ fault }) => fault.is))].filter((type) => !types.has(type));
    const none = untried.length > 0 ? `, and no ${untried.join(', ')}` : '';
    return [
      ...gaps,
      `only ${tried.length} of the ${singles.length} single faults were tried${none}; ${thoroughRuns} runs try all`,
    ];
  }

  async #planOf(seed: number, stage: Stage): Promise<Plan> {
    const plan = this.planner.planOf(seed);
    const action = plan.faults.find(isAction);
    if (!action || (await this.#references.admits(action, stage))) return plan;
    return { ...plan, faults: plan.faults.filter((fault) => fault !== action) };
  }

  async #judge(plan: Plan, stage: Stage, traced: boolean): Promise<Judged> {
    const ground = traced ? this.#ground : this.#narrow;
    let result = await runTrial(ground, plan, stage, traced);
    if (ground !== this.#ground && followsKinds(result)) result = await runTrial(this.#ground, plan, stage);
    const staleCache = result.fired.find(({ is }) => is === 'stale-cache');
    if (staleCache)
      return { result, problems: await this.#references.judgeStaleCache(result, staleCache, plan.seed, stage) };
    const action = result.fired.find(isAction);
    // What an early deletion leaves behind is better told as a leak.
    if (!result.end || (action && result.problems.length > 0)) return { result, problems: result.problems };
    const differences = await this.#references.differences(result.end, action, stage);
    return { result, problems: differences.length > 0 ? divergences(differences) : result.problems };
  }
}
