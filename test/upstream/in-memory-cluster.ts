const INFRASTRUCTURE = 'infrastructure.cluster.x-k8s.io';
const BOOTSTRAP = 'bootstrap.cluster.x-k8s.io';
const CONTROL_PLANE = 'controlplane.cluster.x-k8s.io';

/**
 * The manifests of a cluster on the in-memory back end of upstream's test provider, with no topology. The Cluster and
 * the KubeadmControlPlane are called `name`, and the MachineDeployment `NAME-workers`.
 */
export function inMemoryCluster(
  name: string,
  { namespace = 'default', version = 'v1.33.4', controlPlanes = 3, workers = 2, api = 'v1beta2' } = {},
) {
  const isOld = api === 'v1beta1';
  const object = (group, kind, objectName, spec, metadata = {}) => ({
    apiVersion: `${group}/${api}`,
    kind,
    metadata: { name: objectName, namespace, ...metadata },
    spec,
  });
  const reference = (group, kind) => ({
    ...(isOld ? { apiVersion: `${group}/${api}` } : { apiGroup: group }),
    kind,
    name,
  });
  const infrastructureRef = reference(INFRASTRUCTURE, 'DevMachineTemplate');
  const quickly = { provisioning: { startupDuration: '1s', startupJitter: '0.2' } };
  const nodeRegistration = { criSocket: 'unix:///var/run/containerd/containerd.sock' };
  const labels = { 'cluster.x-k8s.io/cluster-name': name, pool: 'workers' };
  return [
    // The provider panics on a DevCluster that has no annotation.
    object(INFRASTRUCTURE, 'DevCluster', name, { backend: { inMemory: {} } }, { annotations: { purpose: 'test' } }),
    object(INFRASTRUCTURE, 'DevMachineTemplate', name, {
      template: { spec: { backend: { inMemory: { vm: quickly, node: quickly, apiServer: quickly, etcd: quickly } } } },
    }),
    object(BOOTSTRAP, 'KubeadmConfigTemplate', name, {
      template: { spec: { joinConfiguration: { nodeRegistration } } },
    }),
    object('cluster.x-k8s.io', 'Cluster', name, {
      clusterNetwork: { services: { cidrBlocks: ['10.128.0.0/12'] }, pods: { cidrBlocks: ['192.168.0.0/16'] } },
      infrastructureRef: reference(INFRASTRUCTURE, 'DevCluster'),
      controlPlaneRef: reference(CONTROL_PLANE, 'KubeadmControlPlane'),
    }),
    object(CONTROL_PLANE, 'KubeadmControlPlane', name, {
      replicas: controlPlanes,
      version,
      machineTemplate: isOld ? { infrastructureRef } : { spec: { infrastructureRef } },
      kubeadmConfigSpec: {
        clusterConfiguration: { apiServer: { certSANs: ['localhost', '127.0.0.1'] } },
        initConfiguration: { nodeRegistration },
        joinConfiguration: { nodeRegistration },
      },
    }),
    object('cluster.x-k8s.io', 'MachineDeployment', `${name}-workers`, {
      clusterName: name,
      replicas: workers,
      selector: { matchLabels: labels },
      template: {
        metadata: { labels },
        spec: {
          clusterName: name,
          version,
          bootstrap: { configRef: reference(BOOTSTRAP, 'KubeadmConfigTemplate') },
          infrastructureRef,
        },
      },
    }),
  ];
}

/** A cluster's Machines, in the order of their names, with what tests wait for. */
export async function machinesOf(admin, cluster: string) {
  const kind = { apiVersion: 'cluster.x-k8s.io/v1beta2', kind: 'Machine' };
  const machines = await admin.list(kind, { labelSelector: `cluster.x-k8s.io/cluster-name=${cluster}` });
  return machines.map(({ metadata, spec, status }) => ({
    name: metadata.name,
    uid: metadata.uid,
    role: 'cluster.x-k8s.io/control-plane' in metadata.labels ? 'control-plane' : 'worker',
    version: spec.version,
    ready: status?.conditions?.some(({ type, status: value }) => type === 'Ready' && value === 'True') ?? false,
  }));
}
