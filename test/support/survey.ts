import { runBaseline as runTargetBaseline } from '../../src/checker/check.ts';
import { SimulatedTarget } from '../../src/checker/simulated/simulated-target.ts';

/** Runs a scenario's fault-free trials, and gives the checker for the others. */
export async function runBaseline(scenario) {
  return runTargetBaseline(await SimulatedTarget.create(scenario));
}
