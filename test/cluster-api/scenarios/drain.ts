import clusterApi, { Cluster, MachineDeployment } from 'evenkeel/cluster-api';
import { defineScenario } from 'evenkeel/testing';
import { drainedFirst, hasWorkers, inBounds, madeOnce, memory, nothingLeft, stillWhilePaused } from './invariants.ts';
import { allowEvictions, budget, cluster, deployment } from './objects.ts';
import { hosts } from './provider.ts';

/** A MachineDeployment is scaled down during a pause. Afterwards, a disruption budget holds up the drain. */
export const drain = {
  operator: clusterApi,
  neighbours: [hosts],
  clusters: { demo: { objects: [budget] } },
  outside: memory,
  // The last is deleted first, so here the Cluster takes its workers with it.
  objects: [...deployment({ replicas: 2 }, { host: { busy: true } }), ...cluster],
  steps: [
    (world) => world.patch(Cluster, 'demo', { spec: { paused: true } }),
    '1m',
    (world) => world.patch(MachineDeployment, 'web', { spec: { replicas: 1 } }),
    (world) => world.patch(Cluster, 'demo', { spec: { paused: false } }),
    allowEvictions,
  ],
  invariants: {
    ...inBounds({ surge: 0, unavailable: 0 }),
    ...madeOnce({ machines: 2 }),
    ...nothingLeft(),
    ...drainedFirst(),
    ...stillWhilePaused(),
  },
  goal: hasWorkers,
};

export default defineScenario(drain);
