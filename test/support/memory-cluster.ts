import type { ManifestObject } from '../../src/index.ts';

const CORE = 'cluster.x-k8s.io/v1beta2';
const GROUPS = { MemoryControlPlane: 'controlplane', MemoryConfig: 'bootstrap', MemoryConfigTemplate: 'bootstrap' };

/** An object of the memory provider, and a reference to it. */
function provided(kind: string, name: string, spec: object): [ManifestObject, object] {
  const apiGroup = `${GROUPS[kind as keyof typeof GROUPS] ?? 'infrastructure'}.cluster.x-k8s.io`;
  return [
    { apiVersion: `${apiGroup}/v1alpha1`, kind, metadata: { name }, spec },
    { apiGroup, kind, name },
  ];
}

/** A Cluster on the memory provider, with a MachineDeployment and its health check. All have the one name. */
export function memoryCluster(name: string, replicas: number): ManifestObject[] {
  const [infrastructure, infrastructureRef] = provided('MemoryCluster', name, {});
  const [plane, controlPlaneRef] = provided('MemoryControlPlane', name, { version: 'v1.34.0' });
  const [host, hostRef] = provided('MemoryMachineTemplate', name, { template: { spec: {} } });
  const [config, configRef] = provided('MemoryConfigTemplate', name, { template: { spec: {} } });
  const core = (kind: string, spec: object): ManifestObject => ({ apiVersion: CORE, kind, metadata: { name }, spec });
  const labels = { workers: name };
  const members = { clusterName: name, selector: { matchLabels: labels } };
  const spec = { clusterName: name, version: 'v1.33.0', infrastructureRef: hostRef, bootstrap: { configRef } };
  const unhealthyNodeConditions = [{ type: 'Ready', status: 'Unknown', timeoutSeconds: 300 }];
  return [
    infrastructure,
    plane,
    host,
    config,
    core('Cluster', { infrastructureRef, controlPlaneRef }),
    core('MachineDeployment', { ...members, replicas, template: { metadata: { labels }, spec } }),
    core('MachineHealthCheck', { ...members, checks: { unhealthyNodeConditions } }),
  ];
}

/** A MachinePool for such a Cluster. */
export function memoryPool(clusterName: string, name: string, replicas: number): ManifestObject[] {
  const [hosts, infrastructureRef] = provided('MemoryMachinePool', name, {});
  const [config, configRef] = provided('MemoryConfig', name, {});
  const template = { spec: { clusterName, version: 'v1.33.0', infrastructureRef, bootstrap: { configRef } } };
  const spec = { clusterName, replicas, template };
  return [hosts, config, { apiVersion: CORE, kind: 'MachinePool', metadata: { name }, spec }];
}
