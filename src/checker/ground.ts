import type { OperatorDefinition } from '../manager/define-operator.ts';
import { UsageError } from '../model/errors.ts';
import type { Kind } from '../model/kind.ts';
import { ScenarioDefinition } from './scenario.ts';
import type { Stage } from './simulated/time/stage.ts';
import type { Ground, Plan, Result } from './trial.ts';
import { Driver, Halt } from './simulated/world/driver.ts';
import { prepare, type Prepared } from './simulated/world/prepare.ts';
import { Simulation } from './simulated/world/simulation.ts';

/** How many prepared worlds the trials are spread over. */
const VARIANTS = 16;

/** Only an operator's function can say which CRDs it needs, so each is called once, in a world that is empty. */
async function meetOperators(scenario: ScenarioDefinition, stage: Stage): Promise<readonly OperatorDefinition[]> {
  const prepared = prepare(new ScenarioDefinition({ ...scenario.options, objects: [], clusters: {} }), [], {
    variant: 0,
  });
  const simulation = new Simulation({
    scenario,
    prepared,
    seed: 0,
    traced: false,
    collects: false,
    pass: () => undefined,
  });
  stage.ambient = simulation;
  simulation.start();
  const limit = simulation.timeline.now + 600_000;
  const driver = new Driver(simulation, stage);
  try {
    while (!simulation.definitions && simulation.timeline.next < limit) await driver.settle(simulation.timeline.next);
  } catch (error) {
    throw error instanceof Halt
      ? new UsageError(`the operator's function cannot be simulated: ${error.message}`)
      : error;
  } finally {
    simulation.end();
  }
  if (simulation.definitions) return simulation.definitions;
  throw new UsageError(
    "the operator's function never returns in a simulation, where real I/O does not end; let it await only its fetch and timers",
  );
}

/** Readies a scenario for its trials. */
export async function groundFor(scenario: ScenarioDefinition, stage: Stage): Promise<Ground> {
  return groundOf(scenario, await meetOperators(scenario, stage), scenario.options.kinds);
}

/** Whether an operator has asked which kinds there are, or has waited for one. */
export function followsKinds({ simulation }: Result): boolean {
  return [...simulation.asked.values()].some(({ kind }) => kind === 'CustomResourceDefinition');
}

/**
 * The same ground, whose discovery lists only the kinds that these trials used: the full list is a tenth of a trial's
 * work. A trial goes just the same on it, unless it `followsKinds`.
 */
export function narrowed(ground: Ground, results: readonly Result[]): Ground {
  if (results.some(followsKinds)) return ground;
  return groundOf(
    ground.scenario,
    ground.operators,
    results.flatMap(({ simulation }) => [...simulation.asked.values()]),
  );
}

function groundOf(
  scenario: ScenarioDefinition,
  operators: readonly OperatorDefinition[],
  kinds: readonly Kind<unknown>[] | undefined,
): Ground {
  const worlds = new Map<string, Prepared>();
  return {
    scenario,
    operators,
    preparedFor({ seed, faults }: Plan): Prepared {
      const late = faults.find((fault) => fault.is === 'late-crd')?.name;
      const variant = seed % VARIANTS;
      const id = `${variant} ${late}`;
      const prepared = worlds.get(id) ?? prepare(scenario, operators, { variant, lateCrd: late, kinds });
      worlds.set(id, prepared);
      return prepared;
    },
  };
}
