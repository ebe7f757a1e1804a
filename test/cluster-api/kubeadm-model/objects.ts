import { Cluster, KubeadmControlPlane } from 'evenkeel/cluster-api';
import { object, ref } from '../scenarios/objects.ts';
import { crdOf } from '../scenarios/provider.ts';
import { Host, HostTemplate, Site } from './hosts.ts';

export { object, ref };

export const crds = [Site, Host, HostTemplate].map(crdOf);

export const template = (name: string, spec = {}) => object(HostTemplate, name, { spec: { template: { spec } } });
export const madeFrom = (name: string) => ({
  machineTemplate: { spec: { infrastructureRef: ref(HostTemplate, name) } },
});

export function controlPlane(spec = {}) {
  return object(KubeadmControlPlane, 'demo', { spec: { version: 'v1.33.0', ...madeFrom('host'), ...spec } });
}

export function cluster(spec = {}) {
  const controlPlaneRef = { apiGroup: 'controlplane.cluster.x-k8s.io', kind: 'KubeadmControlPlane', name: 'demo' };
  const controlPlaneEndpoint = { host: 'demo.example.com', port: 6443 };
  return object(Cluster, 'demo', { spec: { controlPlaneRef, controlPlaneEndpoint, ...spec } });
}
