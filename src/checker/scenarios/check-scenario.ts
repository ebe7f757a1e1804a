import { type Scenario, ScenarioDefinition } from '../simulated/scenario.ts';
import { type CheckOptions, type CheckResult, checkWith } from '../check.ts';
import { UsageError } from '../../model/errors.ts';
import { SimulatedTarget } from '../simulated/simulated-target.ts';
import { ProgramScenario } from '../external/program-scenario.ts';
import { checkOptions } from '../../model/options.ts';

/**
 * Runs a scenario many times: without faults, with each single fault at each point, and with random combinations. An
 * operator runs on virtual time, and a command on real time. It resolves to what it found, and rejects only if the
 * scenario itself is wrong.
 */
export async function check(scenario: Scenario, options: CheckOptions = {}): Promise<CheckResult> {
  if (!(scenario instanceof ScenarioDefinition || scenario instanceof ProgramScenario))
    throw new UsageError('check takes the result of defineScenario');
  checkOptions('check', options, ['runs', 'seed', 'onProgress']);
  const { runs = 1, seed = 0, onProgress = () => undefined } = options;
  if (!Number.isSafeInteger(runs) || runs < 1) throw new UsageError('"runs" must be a whole number above 0');
  if (!Number.isSafeInteger(seed) || seed < 0) throw new UsageError('"seed" must be a whole number, 0 or more');
  if (typeof onProgress !== 'function') throw new UsageError('"onProgress" must be a function');
  if (scenario instanceof ProgramScenario) {
    const { access: _, ...result } = await (
      await import('../external/check-program.ts')
    ).checkProgram(scenario, options);
    return result;
  }
  return checkWith(await SimulatedTarget.create(scenario), options);
}
