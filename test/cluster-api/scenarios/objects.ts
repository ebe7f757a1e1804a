import { Cluster, MachineDeployment } from 'evenkeel/cluster-api';
import { PodDisruptionBudget } from 'evenkeel/kinds';
import { crdOf, GROUP, Host, HostTemplate, Plane } from './provider.ts';

export const ref = ({ kind }, name: string) => ({ apiGroup: GROUP, kind, name });
export const object = ({ apiVersion, kind }, name: string, content) => ({
  apiVersion,
  kind,
  metadata: { name },
  ...content,
});

/** The Cluster `demo`, whose control plane the provider makes. */
export const cluster = [
  crdOf(Plane),
  object(Cluster, 'demo', {
    metadata: { name: 'demo', labels: { env: 'test' } },
    spec: { controlPlaneRef: ref(Plane, 'demo') },
  }),
];

export function machineSpec(more = {}) {
  return {
    clusterName: 'demo',
    version: 'v1.33.0',
    bootstrap: { dataSecretName: 'data' },
    infrastructureRef: ref(HostTemplate, 'web'),
    // By default a Node is left behind once its cluster has been down for 10 s.
    deletion: { nodeDeletionTimeoutSeconds: 0 },
    ...more,
  };
}

/** The MachineDeployment `web`, and the template of its hosts. */
export function deployment(spec, { machine = {}, host = {} } = {}) {
  return [
    crdOf(Host),
    crdOf(HostTemplate),
    object(HostTemplate, 'web', { spec: { template: { spec: host } } }),
    object(MachineDeployment, 'web', {
      spec: { clusterName: 'demo', selector: {}, template: { spec: machineSpec(machine) }, ...spec },
    }),
  ];
}

/** It covers the Pod of each busy host, and allows no eviction. */
export const budget = object(PodDisruptionBudget, 'shop', {
  spec: { minAvailable: 1, selector: { matchLabels: { app: 'shop' } } },
  status: { observedGeneration: 1, disruptionsAllowed: 0, currentHealthy: 1, desiredHealthy: 1, expectedPods: 1 },
});

export function allowEvictions(world) {
  const status = { disruptionsAllowed: 9 };
  world.cluster('demo').patch(PodDisruptionBudget, 'shop', { status }, { subresource: 'status' });
}
