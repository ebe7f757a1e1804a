import { UsageError } from '../../../model/errors.ts';
import { parseExactJson } from '../../../model/json-text.ts';
import { groundFor } from '../../ground.ts';
import { ESCAPE_REMEDY } from '../sandbox/refusals.ts';
import type { ScenarioDefinition } from '../../scenario.ts';
import { watchForEscapes } from '../time/escapes.ts';
import { onStage } from '../time/stage.ts';
import { collects } from '../../trial.ts';
import { Driver } from '../world/driver.ts';
import { Simulation } from '../world/simulation.ts';
import { accessTo } from '../world/view.ts';
import type { Backend } from './backend.ts';

/** A simulation without faults, which moves only when it is told to. */
export async function simulated(scenario: ScenarioDefinition, seed: number): Promise<Backend> {
  const simulation = await onStage(async (stage) => {
    const ground = await groundFor(scenario, stage);
    const prepared = ground.preparedFor({ seed, faults: [], linger: 0 });
    const made = new Simulation({
      scenario,
      prepared,
      seed,
      traced: false,
      collects: collects(ground.operators),
      pass: () => undefined,
    });
    stage.ambient = made;
    made.start();
    return made;
  });
  let stopped = false;

  function open(): Simulation {
    if (stopped) throw new UsageError('the test cluster has been stopped; start another');
    return simulation;
  }

  const drive = (work: (driver: Driver) => Promise<void>): Promise<void> =>
    onStage(async (stage) => {
      const escapes = watchForEscapes((what) => simulation.escaped(what, ESCAPE_REMEDY));
      try {
        await work(new Driver(open(), stage, () => escapes.poll()));
      } finally {
        escapes.stop();
      }
    });

  return {
    outside: simulation.outside,
    read: async (cluster, kind, namespace) =>
      accessTo(open().cluster(cluster))
        .read(open().cluster(cluster).need(kind))
        .filter(({ metadata }) => (metadata.namespace ?? namespace) === namespace),
    write: async (cluster, edit) => parseExactJson(open().cluster(cluster).edit(edit, 'user')),
    settle: () => drive((driver) => driver.settle()),
    advance: (duration) => drive((driver) => driver.advance(duration)),
    restart: async () => open().crash(),
    now: () => simulation.timeline.now,
    findings: () => simulation.manager?.findings() ?? [],
    async stop() {
      stopped = true;
      simulation.end();
    },
  };
}
