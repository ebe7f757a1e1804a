import type { Installable } from '../../manager/installing.ts';
import { UsageError } from '../../model/errors.ts';
import * as collector from '../../operators/garbage-collector/index.ts';
import { ScenarioDefinition } from '../../simulator/scenario.ts';
import * as testing from '../../testing.ts';
import { asOperator, COLLECTOR, loadDefault } from '../load-operator.ts';

/** What the command line says to check, in a form that can be sent to another process. */
export interface Subject {
  readonly module: string;
  readonly objects: readonly Installable[];
  readonly config: unknown;
}

/** The module's scenario, or the one that its operator and the objects make. */
export async function loadScenario({ module, objects, config }: Subject): Promise<ScenarioDefinition> {
  if (config !== undefined && module === COLLECTOR)
    throw new UsageError(`${COLLECTOR} takes no --config; leave it out`);
  const exported = await loadDefault(module, { 'evenkeel/testing': testing, 'evenkeel/garbage-collector': collector });
  const options =
    exported instanceof ScenarioDefinition ? exported.options : { operator: asOperator(module, exported, 'check') };
  return new ScenarioDefinition(config === undefined ? options : { ...options, config }, objects);
}
