import type { Installable } from '../../manager/installing.ts';
import { UsageError } from '../../model/errors.ts';
import { ScenarioDefinition } from '../../checker/simulated/scenario.ts';
import { ProgramScenario } from '../../checker/external/program-scenario.ts';
import * as testing from '../../testing.ts';
import { asOperator } from '../as-operator.ts';
import { BUILT_IN, checkConfigIsRead } from '../built-in-operators.ts';
import { loadDefault, type Transform } from '../load-operator.ts';

/** What the command line says to check, in a form that can be sent to another process. */
export interface Subject {
  readonly module: string;
  readonly objects: readonly Installable[];
  readonly config: unknown;
}

/** The module's scenario, or the one that its operator and the objects make. One with a command is given as it is. */
export async function loadAnyScenario(
  { module, objects, config }: Subject,
  transform?: Transform,
): Promise<ScenarioDefinition | ProgramScenario> {
  if (module === 'local-provider')
    throw new UsageError(
      'local-provider starts real processes on the machine where it runs, so it can be neither simulated nor deployed; use evenkeel run',
    );
  if (config !== undefined) checkConfigIsRead([module]);
  const subpaths: Record<string, object> = { 'evenkeel/testing': testing };
  for (const [name, load] of BUILT_IN) subpaths[`evenkeel/${name}`] = await load();
  const exported = await loadDefault(module, subpaths, transform);
  if (exported instanceof ProgramScenario) return exported;
  const options =
    exported instanceof ScenarioDefinition ? exported.options : { operator: asOperator(module, exported, 'check') };
  return new ScenarioDefinition(config === undefined ? options : { ...options, config }, objects);
}

/** Like `loadAnyScenario`, where only an operator of this runtime will do. */
export async function loadScenario(subject: Subject, transform?: Transform): Promise<ScenarioDefinition> {
  const scenario = await loadAnyScenario(subject, transform);
  if (scenario instanceof ScenarioDefinition) return scenario;
  throw new UsageError(`${subject.module} is a scenario with a command; give one with an operator`);
}
