import clusterApi, { Machine, MachineDeployment, MachineSet } from 'evenkeel/cluster-api';
import { defineScenario } from 'evenkeel/testing';
import { hasWorkers, inBounds, madeOnce, memory, nothingLeft } from './invariants.ts';
import { cluster, deployment, object, ref } from './objects.ts';
import { Boot, BootTemplate, crdOf, hosts } from './provider.ts';

const REVISION = 'metadata.annotations.machinedeployment.clusters.x-k8s.io/revision';
const booted = { spec: {}, status: { initialization: { dataSecretCreated: true }, dataSecretName: 'data' } };

/** A MachineDeployment is scaled up, and rolled to a new version. */
export const rollout = {
  operator: clusterApi,
  neighbours: [hosts],
  clusters: { demo: {} },
  outside: memory,
  objects: [
    ...cluster,
    crdOf(Boot),
    crdOf(BootTemplate),
    object(BootTemplate, 'web', { spec: { template: booted } }),
    ...deployment({ replicas: 1 }, { machine: { bootstrap: { configRef: ref(BootTemplate, 'web') } } }),
  ],
  steps: [
    (world) => world.patch(MachineDeployment, 'web', { spec: { replicas: 2 } }),
    (world) => world.patch(MachineDeployment, 'web', { spec: { template: { spec: { version: 'v1.34.0' } } } }),
  ],
  invariants: { ...inBounds({ surge: 1, unavailable: 0 }), ...madeOnce({ machines: 4 }), ...nothingLeft() },
  goal: (world) => hasWorkers(world) && world.list(Machine).every(({ spec }) => spec.version === 'v1.34.0'),
  // A deployment that is made again counts its revisions from 1.
  exempt: [MachineDeployment, MachineSet].map((kind) => ({ kind, field: REVISION })),
};

export default defineScenario(rollout);
