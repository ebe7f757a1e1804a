import { availableParallelism } from 'node:os';
import { type CheckResult, checkWith } from '../../checker/check.ts';
import type { ScenarioDefinition } from '../../checker/simulated/scenario.ts';
import { SimulatedTarget } from '../../checker/simulated/simulated-target.ts';
import type { CheckFlags } from './check.ts';
import { inParallel } from './in-parallel.ts';
import type { Subject } from './load-scenario.ts';
import type { Progress } from './progress.ts';

/** Checks an operator of this runtime, on virtual time. `subject` is what the scenario was loaded from. */
export async function simulate(
  scenario: ScenarioDefinition,
  subject: Subject,
  { runs, seed = 0, jobs }: CheckFlags,
  progress: Progress,
): Promise<CheckResult> {
  return checkWith(
    await SimulatedTarget.create(scenario),
    { runs, seed, onProgress: (done, total) => progress.update(done, total) },
    inParallel({ subject, seed }, jobs ?? availableParallelism(), jobs !== undefined),
  );
}
