import clusterApi, { Cluster, ClusterResourceSet, MachinePool } from 'evenkeel/cluster-api';
import { ConfigMap } from 'evenkeel/kinds';
import { defineScenario } from 'evenkeel/testing';
import { drainedFirst, hasWorkers, madeOnce, memory, nothingLeft, stillWhilePaused } from './invariants.ts';
import { cluster, machineSpec, object, ref } from './objects.ts';
import { crdOf, Farm, farms, Host } from './provider.ts';

const addOn = JSON.stringify({
  apiVersion: 'v1',
  kind: 'ConfigMap',
  metadata: { name: 'network', namespace: 'default' },
});

/**
 * A MachinePool is scaled up during a pause, and then scaled down and rolled at once; its provider decides the order. An
 * add-on comes long after the set that names it.
 */
export const pool = {
  operator: clusterApi,
  neighbours: [farms],
  clusters: { demo: {} },
  outside: memory,
  objects: [
    ...cluster,
    object(ClusterResourceSet, 'network', {
      spec: { clusterSelector: { matchLabels: { env: 'test' } }, resources: [{ kind: 'ConfigMap', name: 'add-on' }] },
    }),
    crdOf(Host),
    crdOf(Farm),
    object(Farm, 'web', { spec: {} }),
    object(MachinePool, 'web', {
      spec: {
        clusterName: 'demo',
        replicas: 1,
        template: { spec: machineSpec({ infrastructureRef: ref(Farm, 'web') }) },
      },
    }),
  ],
  steps: [
    (world) => world.patch(Cluster, 'demo', { spec: { paused: true } }),
    '1m',
    (world) => world.patch(MachinePool, 'web', { spec: { replicas: 2 } }),
    (world) => world.patch(Cluster, 'demo', { spec: { paused: false } }),
    (world) => world.apply(ConfigMap, { metadata: { name: 'add-on' }, data: { 'network.json': addOn } }),
    (world) => world.patch(MachinePool, 'web', { spec: { replicas: 1, template: { spec: { version: 'v1.34.0' } } } }),
  ],
  invariants: { ...madeOnce({ machines: 3 }), ...nothingLeft(), ...drainedFirst(), ...stillWhilePaused() },
  goal: (world) => hasWorkers(world) && world.cluster('demo').get(ConfigMap, 'network') !== undefined,
  // A set never takes back what it has installed.
  exempt: [{ kind: ConfigMap, name: 'network' }],
};

export default defineScenario(pool);
