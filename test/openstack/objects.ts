import { Secret } from 'evenkeel/kinds';
import { OpenStackCluster, OpenStackMachine } from 'evenkeel/openstack';
import { Cluster, Machine } from './core.ts';
import { standInCloudsYaml } from './stand-in/index.ts';

export const identityRef = { name: 'cloud', cloudName: 'evenkeel' };
export const SMALL = { flavor: 'small', image: { filter: { name: 'node' } } };
export const MANAGED = { managedSubnets: [{ cidr: '10.6.0.0/24' }], managedSecurityGroups: {} };
export const USER_DATA = '#cloud-config\nruncmd: [kubeadm join]\n';

function object({ apiVersion, kind }, name, content, metadata = {}) {
  return { apiVersion, kind, metadata: { name, ...metadata }, ...content };
}

export function referenceTo({ kind }, name) {
  return { apiGroup: 'infrastructure.cluster.x-k8s.io', kind, name };
}

export function secret(name, data) {
  const encoded = Object.entries(data).map(([key, text]) => [key, Buffer.from(text).toString('base64')]);
  return object(Secret, name, { data: Object.fromEntries(encoded) });
}

export const secrets = [secret('cloud', { 'clouds.yaml': standInCloudsYaml() }), secret('data', { value: USER_DATA })];

/** The Cluster `prod`, and its OpenStackCluster `land`. */
export function cluster(spec) {
  return [
    object(Cluster, 'prod', { spec: { infrastructureRef: referenceTo(OpenStackCluster, 'land') } }),
    object(OpenStackCluster, 'land', { spec: { identityRef, ...spec } }),
  ];
}

/** A Machine and its OpenStackMachine. One whose name begins with `cp` is of the control plane. */
export function machine(name, spec = {}, ofMachine = {}) {
  const labels = name.startsWith('cp') ? { 'cluster.x-k8s.io/control-plane': '' } : {};
  const infrastructureRef = referenceTo(OpenStackMachine, name);
  const owner = { clusterName: 'prod', bootstrap: { dataSecretName: 'data' }, infrastructureRef, ...ofMachine };
  return [
    object(Machine, name, { spec: owner }, { labels }),
    object(OpenStackMachine, name, { spec: { ...SMALL, ...spec } }),
  ];
}
