import { defineController, defineOperator, defineResource, setCondition } from 'evenkeel';
import { Cluster, Machine, MachineDeployment, MachineSet } from 'evenkeel/cluster-api';
import { Node } from 'evenkeel/kinds';
import { startTestCluster } from 'evenkeel/testing';
import { onTestFinished } from 'vitest';
import { z } from 'zod';
import { createClusterApiOperator } from '../../../src/cluster-api/operator.ts';
import { baseOf } from '../../../src/model/resource.ts';
import { standInCryptography } from './stand-in-cryptography.ts';

export const GROUP = 'provider.example.com';
export const CLUSTER_LABEL = { 'cluster.x-k8s.io/cluster-name': 'demo' };

export function providerKind(kind: string, contract = 'v1beta2', apiGroup = GROUP) {
  const loose = z.looseObject({});
  const labels = { [`cluster.x-k8s.io/${contract}`]: 'v1' };
  return defineResource({ apiVersion: `${apiGroup}/v1`, kind, spec: loose, status: loose, labels });
}

export const [Site, Plane, Host, HostTemplate, Boot, BootTemplate, Farm, Repair, RepairTemplate] =
  'Site Plane Host HostTemplate Boot BootTemplate Farm Repair RepairTemplate'
    .split(' ')
    .map((kind) => providerKind(kind));

export const ref = ({ kind }, name: string) => ({ apiGroup: GROUP, kind, name });
export const named = (name: string, metadata = {}) => ({ metadata: { name, ...metadata } });
export const nameOf = ({ metadata }) => metadata.name;
export const conditionOf = (object, type: string) => object?.status?.conditions?.find((each) => each.type === type);
/** Such as `True/Ready`. */
export const says = (object, type: string) =>
  conditionOf(object, type) && `${conditionOf(object, type).status}/${conditionOf(object, type).reason}`;

export function machineSpec(more = {}) {
  return {
    clusterName: 'demo',
    version: 'v1.34.0',
    bootstrap: { configRef: ref(BootTemplate, 'boot') },
    infrastructureRef: ref(HostTemplate, 'host'),
    ...more,
  };
}

/** The spec of a MachineSet or a MachineDeployment. */
export function groupSpec(replicas, more = {}, machine = {}) {
  const labels = { app: 'web' };
  const template = { metadata: { labels }, spec: machineSpec(machine) };
  return { clusterName: 'demo', replicas, selector: { matchLabels: labels }, template, ...more };
}

const NO_PRESSURE = ['MemoryPressure', 'DiskPressure', 'PIDPressure'].map((type) => ({ type, status: 'False' }));
const timeOf = (time: number) => new Date(time).toISOString().replace(/\.\d+/, '');

/** The operator as it runs with no webhook flag, and so with no older versions. */
export function withoutWebhooks(operator) {
  return defineOperator({ ...operator, webhooks: [], resources: operator.resources.map(baseOf) });
}

/** Answers at once, unless an object has `spec.manual`; then the test writes its status. */
const provider = defineOperator({
  name: 'provider',
  resources: [Site, Plane, HostTemplate, BootTemplate, Farm, Repair, RepairTemplate],
  controllers: [
    defineController({
      name: 'boot',
      for: Boot,
      async reconcile({ metadata, spec }, ctx) {
        if (spec.manual || !metadata.ownerReferences?.some(({ controller }) => controller)) return;
        await ctx.status({ initialization: { dataSecretCreated: true }, dataSecretName: metadata.name });
      },
    }),
    defineController({
      name: 'host',
      for: Host,
      async reconcile({ metadata: { name, ownerReferences }, spec, status }, ctx) {
        if (spec.manual || status?.initialization || !ownerReferences?.some(({ controller }) => controller)) return;
        await ctx.patch(Host, name, { spec: { providerID: `test://${name}` } });
        if (!spec.nodeless) {
          const conditions = [{ type: 'Ready', status: 'True', lastTransitionTime: timeOf(ctx.now()) }, ...NO_PRESSURE];
          const node = { metadata: { name }, spec: { providerID: `test://${name}` }, status: { conditions } };
          const workload = ctx.cluster({ secret: 'workload-kubeconfig', namespace: 'default' });
          if (!(await workload.get(Node, name))) await workload.create(Node, node);
        }
        await ctx.status({ initialization: { provisioned: true } });
      },
    }),
  ],
});

/**
 * Cluster API on simulated servers, with a provider, and unless `bare`, the Cluster `demo` with its control plane up.
 * Each write is followed by all that it leads to at once.
 */
export async function rig({
  webhooks = false,
  bare = false,
  objects = [],
  neighbours = [],
  config,
  cryptography = standInCryptography(),
} = {}) {
  const operator = (environment) => {
    const whole = createClusterApiOperator(environment, { cryptography });
    return webhooks ? whole : withoutWebhooks(whole);
  };
  const test = await startTestCluster({
    operator,
    config,
    objects,
    neighbours: [provider, ...neighbours],
    clusters: { workload: {} },
    standIns: false,
  });
  onTestFinished(() => test.stop());
  const settling = (cluster) => {
    const writes = ['apply', 'patch', 'delete'].map((verb) => [
      verb,
      (...args) => cluster[verb](...args).then((result) => test.settle().then(() => result)),
    ]);
    const status = (kind, name, patch) =>
      settling(cluster).patch(kind, name, { status: patch }, { subresource: 'status' });
    return { ...cluster, ...Object.fromEntries(writes), status };
  };
  const [home, workload] = [settling(test), settling(test.cluster('workload'))];
  const Secret = { apiVersion: 'v1', kind: 'Secret' };
  const { data } = await test.get(Secret, 'workload-kubeconfig');

  const made = {
    ...home,
    /** Writes that wait for nothing. */
    aside: test,
    workload,
    connect: (cluster = 'demo') => home.apply(Secret, { ...named(`${cluster}-kubeconfig`), data }),
    disconnect: () => home.delete(Secret, 'demo-kubeconfig'),
    says: async (kind, name, type) => says(await test.get(kind, name), type),
    message: async (kind, name, type) => conditionOf(await test.get(kind, name), type)?.message,
    names: async (kind, options) => (await test.list(kind, options)).map(nameOf),
    /** A Machine of its own, with a Host of the same name. */
    async machine(name, spec = {}, metadata = {}, host = {}) {
      await test.apply(Host, { ...named(name), spec: host });
      const own = { bootstrap: { dataSecretName: 'data' }, infrastructureRef: ref(Host, name), ...spec };
      await home.apply(Machine, { ...named(name, metadata), spec: machineSpec(own) });
    },
    set: (replicas, more, machine, metadata) =>
      home.apply(MachineSet, { ...named('web', metadata), spec: groupSpec(replicas, more, machine) }),
    deployment: (replicas, more, machine, metadata) =>
      home.apply(MachineDeployment, { ...named('web', metadata), spec: groupSpec(replicas, more, machine) }),
    /** Sets one of a Node's conditions, as of now. */
    async nodeSays(name, type, status) {
      const others = (await workload.get(Node, name)).status.conditions.filter((each) => each.type !== type);
      await workload.status(Node, name, {
        conditions: [...others, { type, status, lastTransitionTime: timeOf(test.now()) }],
      });
    },
    /** Sets a condition as another controller would. */
    async state(kind, name, type, status, reason = 'Told') {
      const draft = structuredClone(await test.get(kind, name));
      setCondition(draft, { type, status, reason }, test.now());
      await home.status(kind, name, { conditions: draft.status.conditions });
    },
    /** Puts the clock forward to so many milliseconds after a time. */
    reach: (time: string, offset: number) => test.advance(Date.parse(time) + offset - test.now()),
    inSeconds: (seconds: number) => timeOf(test.now() + seconds * 1000),
  };
  if (bare) return made;

  const template = { spec: { template: { spec: {} } } };
  await test.apply(HostTemplate, { ...named('host'), ...template });
  await test.apply(BootTemplate, { ...named('boot'), ...template });
  await test.apply(Plane, {
    ...named('demo'),
    spec: { controlPlaneEndpoint: { host: 'demo.example.com', port: 443 } },
  });
  await home.status(Plane, 'demo', {
    initialization: { controlPlaneInitialized: true },
    externalManagedControlPlane: true,
  });
  await made.connect();
  await home.apply(Cluster, {
    ...named('demo', { labels: { env: 'test' } }),
    spec: { controlPlaneRef: ref(Plane, 'demo') },
  });
  return made;
}
