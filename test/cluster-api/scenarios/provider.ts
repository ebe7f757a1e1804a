// The least that a provider can be, for each of its writes is paid for in every trial. Its objects are done as soon as
// they are admitted.

import { defineController, defineOperator, defineWebhook, kind } from 'evenkeel';
import { Cluster, Machine, MachinePool } from 'evenkeel/cluster-api';
import { Node, Pod } from 'evenkeel/kinds';

export const GROUP = 'provider.example.com';
export const [Plane, Host, HostTemplate, Boot, BootTemplate, Farm] = 'Plane Host HostTemplate Boot BootTemplate Farm'
  .split(' ')
  .map((name) => kind(`${GROUP}/v1`, name));

/** It has no status subresource, so a status can come with the object. */
export function crdOf({ kind: name }) {
  const plural = `${name.toLowerCase()}s`;
  const schema = { openAPIV3Schema: { type: 'object', 'x-kubernetes-preserve-unknown-fields': true } };
  return {
    apiVersion: 'apiextensions.k8s.io/v1',
    kind: 'CustomResourceDefinition',
    metadata: { name: `${plural}.${GROUP}`, labels: { 'cluster.x-k8s.io/v1beta2': 'v1' } },
    spec: {
      group: GROUP,
      scope: 'Namespaced',
      names: { kind: name, plural },
      versions: [{ name: 'v1', served: true, storage: true, schema }],
    },
  };
}

export function nodeConditions(ready: string, now: number) {
  const lastTransitionTime = new Date(now).toISOString().replace(/\.\d+/, '');
  const pressures = ['MemoryPressure', 'DiskPressure', 'PIDPressure'].map((type) => ({ type, status: 'False' }));
  return [{ type: 'Ready', status: ready, lastTransitionTime }, ...pressures];
}

const WORKLOAD = { secret: 'demo-kubeconfig' };
const UNSEEN = { select: () => null };

const founding = defineController({
  name: 'founding',
  for: Cluster,
  async reconcile({ metadata: { name } }, ctx) {
    if ((await ctx.get(Plane, name, UNSEEN)) === null) return;
    const spec = { controlPlaneEndpoint: { host: 'demo.example.com', port: 443 } };
    const status = { initialization: { controlPlaneInitialized: true }, externalManagedControlPlane: true };
    await ctx.create(Plane, { metadata: { name, finalizers: ['evenkeel/plane'] }, spec, status }, UNSEEN);
  },
});

/** A real workload cluster goes with its control plane. The simulated one stays, and is emptied. */
const plane = defineController({
  name: 'plane',
  for: Plane,
  reconcile: () => undefined,
  async finalize(_, ctx) {
    const workload = ctx.cluster(WORKLOAD);
    for (const { metadata } of await workload.list(Node)) await workload.delete(Node, metadata.name);
    return 'done';
  },
});

const provisioning = defineWebhook({
  for: Host,
  default(draft, { old }) {
    if (old) return;
    draft.metadata.finalizers = ['evenkeel/host'];
    draft.spec.providerID = `test://${draft.metadata.name}`;
    draft.status = { initialization: { provisioned: true } };
  },
});

/** A host registers its Node, with a Pod if it has `spec.busy`. Draining and deleting the Node is left to core. */
const host = defineController({
  name: 'host',
  for: Host,
  async reconcile({ metadata: { name }, spec: { providerID, busy } }, ctx) {
    // A kubelet takes far longer to start than core takes to learn the ID.
    if (!(await ctx.get(Machine, name, { select: ({ spec }) => spec.providerID }))) return;
    const workload = ctx.cluster(WORKLOAD);
    if ((await workload.get(Node, name, UNSEEN)) === null) return;
    if (busy) {
      const metadata = { name, namespace: 'default', labels: { app: 'shop' } };
      const spec = { nodeName: name, containers: [{ name: 'app', image: 'app' }] };
      await workload.create(Pod, { metadata, spec }, UNSEEN);
    }
    const status = { conditions: nodeConditions('True', ctx.now()) };
    await workload.create(Node, { metadata: { name }, spec: { providerID }, status }, UNSEEN);
  },
  async finalize({ metadata: { name }, spec }, ctx) {
    if (spec.busy) await ctx.cluster(WORKLOAD).delete(Pod, name, { namespace: 'default' });
    return 'done';
  },
});

/** It adds the hosts that are lacking, and then has core retire the others, through their Machines. */
const farm = defineController({
  name: 'farm',
  for: Farm,
  async reconcile({ metadata: { name, ownerReferences } }, ctx) {
    if (!ownerReferences) return;
    const pool = await ctx.need(MachinePool, name, {
      select: ({ spec }) => ({ replicas: spec.replicas, version: spec.template.spec.version }),
    });
    const labels = { 'cluster.x-k8s.io/cluster-name': 'demo', 'cluster.x-k8s.io/pool-name': name };
    const present: string[] = await ctx.list(Host, { labels, select: ({ metadata }) => metadata.name });
    const wanted = Array.from({ length: pool.replicas }, (_, index) => `${name}-${pool.version}-${index}`);
    for (const lacking of wanted.filter((each) => !present.includes(each))) {
      // Core tells hosts apart by name, so a name is free only once its Machine has gone.
      if ((await ctx.get(Machine, lacking, { live: true, ...UNSEEN })) === null) continue;
      // A host may be lacking because the farm has just been deleted.
      const { uid } = await ctx.need(Farm, name, { live: true, select: ({ metadata }) => ({ uid: metadata.uid }) });
      const ownerReferences = [{ apiVersion: Farm.apiVersion, kind: Farm.kind, name, uid }];
      const metadata = { name: lacking, labels, ownerReferences };
      await ctx.create(Host, { metadata, spec: { busy: true } }, { owner: false, ...UNSEEN });
    }
    const providerIDList = [...new Set([...present, ...wanted])].map((each: string) => `test://${each}`).sort();
    const status = { ready: true, replicas: providerIDList.length, infrastructureMachineKind: Host.kind };
    await ctx.patch(Farm, name, { spec: { providerIDList }, status });
    for (const surplus of present.filter((each) => !wanted.includes(each))) {
      const stands = await ctx.get(Machine, surplus, { select: ({ metadata }) => !metadata.deletionTimestamp });
      if (stands) await ctx.delete(Machine, surplus);
    }
  },
});

export const hosts = defineOperator({ name: 'hosts', controllers: [founding, plane, host], webhooks: [provisioning] });
export const farms = defineOperator({
  name: 'farms',
  controllers: [founding, plane, host, farm],
  webhooks: [provisioning],
});
