// For tests that play the provider, the kubelet or a neighbouring controller themselves.

import { Cluster, Machine } from 'evenkeel/cluster-api';
import { Node, Pod } from 'evenkeel/kinds';
import { Host, named, Plane, ref, rig, says, Site } from './rig.ts';

export const CAPI = 'cluster.x-k8s.io/';
export const CONTROL_PLANE = { [`${CAPI}control-plane`]: '' };
export const PRE_DRAIN = 'pre-drain.delete.hook.machine.cluster.x-k8s.io/backup';
export const PRE_TERMINATE = 'pre-terminate.delete.hook.machine.cluster.x-k8s.io/inventory';
export const HELD = { finalizers: ['example.com/held'] };
export const RELEASED = { metadata: { finalizers: null } };
export const PROVISIONED = { initialization: { provisioned: true } };
export const INITIALIZED = { initialization: { controlPlaneInitialized: true } };
export const CRD = { apiVersion: 'apiextensions.k8s.io/v1', kind: 'CustomResourceDefinition' };

export const endpoint = (host: string) => ({ controlPlaneEndpoint: { host, port: 443 } });
export const isDeleting = (object) => object.metadata.deletionTimestamp !== undefined;
export const ownersOf = ({ metadata }) =>
  (metadata.ownerReferences ?? []).map(({ kind, name, controller }) => `${kind}/${name}${controller ? '!' : ''}`);
export const conditionsOf = (object) =>
  Object.fromEntries(object.status.conditions.map(({ type }) => [type, says(object, type)]));
/** Less the one that the server gives every new Node. */
export const taintsOf = ({ spec }) => spec.taints.filter(({ key }) => key !== 'node.kubernetes.io/not-ready');
export const annotate = (r, kind, name, annotations) => r.patch(kind, name, { metadata: { annotations } });

/** A status with one condition, as a provider writes it. */
export function reporting(type, status, reason?, message = '') {
  return { conditions: [{ type, status, reason, message, lastTransitionTime: '2025-01-01T00:00:00Z' }] };
}

export function ownedBy({ apiVersion, kind, metadata: { name, uid } }, controller = true) {
  return { ownerReferences: [{ apiVersion, kind, name, uid, controller }] };
}

/** The Cluster `demo`, whose Site and Plane have yet to report anything. */
export async function newCluster(spec = {}, metadata = {}) {
  const r = await rig({ bare: true });
  for (const kind of [Site, Plane]) await r.aside.apply(kind, { ...named('demo', metadata), spec: {} });
  const refs = { infrastructureRef: ref(Site, 'demo'), controlPlaneRef: ref(Plane, 'demo') };
  await r.apply(Cluster, { ...named('demo'), spec: { ...refs, ...spec } });
  return r;
}

/** The running Machine `m`, whose Host and Node have its name. */
export async function oneMachine(spec = {}, metadata = {}, host = {}) {
  const r = await rig();
  await r.machine('m', spec, metadata, host);
  return {
    ...r,
    read: () => r.get(Machine, 'm'),
    node: () => r.workload.get(Node, 'm'),
    retire: () => r.delete(Machine, 'm'),
    holdHost: () => r.patch(Host, 'm', { metadata: HELD }),
    async stage() {
      const machine = await r.get(Machine, 'm');
      return machine ? says(machine, 'Deleting').replace('True/', '') : 'gone';
    },
    /** Once evicted, it stays until `endPod`. */
    pod: (name, metadata = {}, spec = {}) =>
      r.workload.apply(Pod, {
        ...named(name, { ...HELD, ...metadata }),
        spec: {
          nodeName: 'm',
          terminationGracePeriodSeconds: 0,
          containers: [{ name: 'main', image: 'app' }],
          ...spec,
        },
      }),
    endPod: (name, options?) => r.workload.patch(Pod, name, RELEASED, options),
    evicted: async (namespace?) =>
      (await r.workload.list(Pod, { namespace })).filter(isDeleting).map(({ metadata }) => metadata.name),
  };
}
