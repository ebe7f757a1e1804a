import { availableParallelism, freemem } from 'node:os';
import { UsageError } from '../../model/errors.ts';
import { type CheckOptions, type CheckResult, resultOf } from '../check.ts';
import { Checker, ensureWork, type Judged, trialReportOf } from '../checker.ts';
import { describeFault } from '../faults/describe.ts';
import { BASELINE_TRIALS, faultFreePlan, type Plan, Planner, trialSeed } from '../faults/plans.ts';
import { runTrials, type TrialResult } from '../trial.ts';
import { ExternalTarget } from './external-target.ts';
import { programOf } from './program.ts';
import { BUDGET, faultsOfSeed, programFaultsOf, seedOf } from './program-faults.ts';
import type { ProgramScenario } from './program-scenario.ts';
import { createCredentials } from './proxy/credentials.ts';
import { confirm, type Confirmed, REPEATS, search } from './search.ts';
import { embeddedClusters } from './servers.ts';
import { TIMING } from './timing.ts';
import type { UsedVerb } from './used-access.ts';

export interface ProgramCheckOptions extends CheckOptions {
  /** How many trials run at once. */
  readonly jobs?: number | undefined;
  /** How long the program may take to mend something, in milliseconds. */
  readonly patience?: number | undefined;
  /** False lets the program share this machine's network. */
  readonly sandbox?: boolean | undefined;
  /** A folder with `etcd` and `kube-apiserver`, to use in place of the embedded server. */
  readonly realServer?: string | undefined;
  /** Says what the check does while no trial ends. */
  readonly onStage?: (stage: string) => void;
}

export interface ProgramCheckResult extends CheckResult {
  /** What the program was seen to use in its own cluster. */
  readonly access: readonly UsedVerb[];
}

/** A trial mostly waits, so many share a core. */
const JOBS_PER_CORE = 8;
const MEMORY_PER_JOB = 256 * 2 ** 20;

function defaultJobs({ sandbox = true, realServer }: ProgramCheckOptions): number {
  // Without a network of its own, a second copy of the program would find its ports taken.
  if (!sandbox) return 1;
  const jobs = realServer === undefined ? JOBS_PER_CORE * availableParallelism() : BASELINE_TRIALS;
  return Math.max(1, Math.min(jobs, Math.floor(freemem() / MEMORY_PER_JOB)));
}

function failureOf(
  runs: number,
  { judged, times }: Pick<Confirmed, 'judged' | 'times'>,
  notes: readonly string[],
): CheckResult {
  const result = resultOf(runs, trialReportOf(seedOf(judged.result.fired), judged), notes);
  return {
    ...result,
    findings: result.findings.map((finding) => ({ ...finding, recurrence: { times, of: REPEATS } })),
  };
}

/** Takes note of a failure that did not come again. The program may be slow, so later trials wait longer. */
function excuse(target: ExternalTarget, { problems: [problem], result }: Judged): void {
  const faults = result.fired.map(describeFault).join('; ') || 'no fault';
  target.note(
    `one trial had the finding ${problem?.finding} for ${problem?.object}, and ${REPEATS} repeats that waited longer did not (${faults})`,
  );
  target.bePatient();
}

/** The fault-free trials, or the failure that they have even when they are repeated with full patience. */
async function runBaseline(
  target: ExternalTarget,
  onStage: (stage: string) => void,
): Promise<TrialResult[] | CheckResult> {
  const plans = Array.from({ length: BASELINE_TRIALS }, (_, seed) => faultFreePlan(seed));
  onStage('starting the program in an empty cluster');
  await target.survey();
  onStage('running trials without faults');
  const first = await runTrials(target, plans);
  const failed = first.find(({ problems }) => problems.length > 0);
  if (!failed) return first;
  onStage('repeating a trial that failed');
  const repeats = await runTrials(
    target,
    plans.map((plan) => ({ ...plan, isPatient: true })),
  );
  const result = repeats.find(({ problems }) => problems.length > 0);
  if (!result) {
    excuse(target, { result: failed, problems: failed.problems });
    return repeats;
  }
  const times = repeats.filter(({ problems }) => problems[0]?.finding === result.problems[0]?.finding).length;
  return failureOf(1, { judged: { result, problems: result.problems }, times }, target.notes);
}

async function checkTarget(target: ExternalTarget, jobs: number, options: ProgramCheckOptions): Promise<CheckResult> {
  const { seed = 0, onProgress, onStage = () => undefined } = options;
  const baseline = await runBaseline(target, onStage);
  if (!Array.isArray(baseline)) return baseline;
  const [first] = baseline as [TrialResult];
  ensureWork(target, first);
  if (!first.points.some(({ sort }) => sort === 'write'))
    target.note('the program wrote nothing, so little was checked; are its objects in a namespace that it handles?');
  const planner = new Planner(programFaultsOf(baseline, target.script), BUDGET);
  const checker = new Checker(target, baseline, planner);
  const { runs = planner.usualRuns } = options;
  const planOf = async (index: number): Promise<Plan> => {
    const faults = index === 0 ? faultsOfSeed(seed, planner.singles) : undefined;
    if (!faults) return checker.planOf(trialSeed(seed, index));
    if (faults.every((fault) => fault !== undefined)) return faultFreePlan(0, faults);
    throw new UsageError(
      `the seed ${seed} has a fault at a request that the program no longer sends; check it without the seed`,
    );
  };
  onStage('running trials with faults');
  let missed = 0;
  const judge = async (plan: Plan): Promise<Judged> => {
    if (plan.isPatient) onStage('repeating a trial that failed');
    const judged = await checker.judge(plan, true);
    if (!plan.isPatient && plan.faults.length > 0 && judged.result.fired.length === 0) missed++;
    return judged;
  };
  const { done, last, confirmed } = await search({
    runs,
    jobs,
    planOf,
    judge,
    onUnconfirmed: (failed) => excuse(target, failed),
    onProgress: (count) => onProgress?.(count, runs),
  });
  const notes = (): string[] => [...new Set([...checker.notes, ...target.notes])];
  if (confirmed) {
    const shrunk = await checker.shrink(confirmed.plan, confirmed.judged);
    const fewer = shrunk === confirmed.judged ? undefined : await confirm(confirmed.plan, shrunk, judge);
    return failureOf(done, fewer ?? confirmed, notes());
  }
  if (missed > 0)
    target.note(
      `${missed} of the ${done} trials met no fault, since the program did not send the request at which it was to strike`,
    );
  const gaps = runs > 1 ? [...(await checker.exemptions(0)), ...(await checker.gaps(runs))] : [];
  const shown = last ?? { result: first, problems: [] };
  return resultOf(done, trialReportOf(seedOf(shown.result.fired), shown), [...notes(), ...gaps]);
}

/** Checks a program in any language, on real time. */
export async function checkProgram(
  scenario: ProgramScenario,
  options: ProgramCheckOptions,
): Promise<ProgramCheckResult> {
  const { sandbox = true, patience = TIMING.patience, jobs = defaultJobs(options), realServer } = options;
  const { command, env = {} } = scenario.options;
  const program = programOf(command, env);
  const credentials = await createCredentials();
  const openCluster =
    realServer === undefined
      ? embeddedClusters()
      : (await import('./real/real-clusters.ts')).realClusters(realServer, credentials);
  const target = new ExternalTarget(scenario, {
    program,
    credentials,
    openCluster,
    isIsolated: sandbox,
    jobs,
    patience,
  });
  try {
    return { ...(await checkTarget(target, jobs, options)), access: target.access.all };
  } finally {
    await target.close();
  }
}
