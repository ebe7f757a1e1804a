import { UsageError } from '../../model/errors.ts';
import { member } from '../../model/json.ts';
import { ProgramScenario, type ProgramScenarioOptions } from '../external/program-scenario.ts';
import { type Scenario, ScenarioDefinition, type ScenarioOptions } from '../simulated/scenario.ts';

/** Defines a scenario for a controller in any language, which runs as a process on real time. */
export function defineScenario(options: ProgramScenarioOptions): Scenario;
/** Defines a scenario, for `check` and as the default export of a module for `evenkeel check`. */
export function defineScenario<O = undefined>(options: ScenarioOptions<O>): Scenario;
export function defineScenario<O>(options: ScenarioOptions<O> | ProgramScenarioOptions): Scenario {
  try {
    return Object.freeze(
      member(options, 'command') === undefined
        ? new ScenarioDefinition(options as ScenarioOptions<unknown>)
        : new ProgramScenario(options as ProgramScenarioOptions),
    );
  } catch (error) {
    if (!(error instanceof UsageError)) throw error;
    throw new UsageError(`defineScenario: ${error.message}`);
  }
}
