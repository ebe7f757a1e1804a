import { Cluster, KubeadmControlPlane } from 'evenkeel/cluster-api';
import { GROUP, Host, HostTemplate, Site } from './hosts.ts';

export const ref = ({ kind }, name: string) => ({ apiGroup: GROUP, kind, name });
export const object = ({ apiVersion, kind }, name: string, content) => ({
  apiVersion,
  kind,
  metadata: { name },
  ...content,
});

export const crds = [Site, Host, HostTemplate].map(({ kind }) => {
  const plural = `${kind.toLowerCase()}s`;
  const schema = { openAPIV3Schema: { type: 'object', 'x-kubernetes-preserve-unknown-fields': true } };
  return {
    apiVersion: 'apiextensions.k8s.io/v1',
    kind: 'CustomResourceDefinition',
    metadata: { name: `${plural}.${GROUP}`, labels: { 'cluster.x-k8s.io/v1beta2': 'v1' } },
    spec: {
      group: GROUP,
      scope: 'Namespaced',
      names: { kind, plural },
      versions: [{ name: 'v1', served: true, storage: true, schema }],
    },
  };
});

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
