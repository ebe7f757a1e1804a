import { once } from 'node:events';
import { createServer } from 'node:net';
import { start } from 'evenkeel';
import clusterApi, {
  Cluster,
  KubeadmConfig,
  KubeadmConfigTemplate,
  KubeadmControlPlane,
  MachineDeployment,
  MachineHealthCheck,
} from 'evenkeel/cluster-api';
import { MutatingWebhookConfiguration, Namespace, ValidatingWebhookConfiguration } from 'evenkeel/kinds';
import { expect, it, onTestFinished } from 'vitest';
import { Admin, CRD, eventually } from '../../support/admin.ts';
import { serveOnLoopback } from '../../support/connection.ts';
import { call } from '../../support/server.ts';
import { uniqueName } from '../../support/world.ts';
import { CORE_KINDS, planes, upstreamCrd } from './planes.ts';
import { referenceTo } from './provider-kinds.ts';
import { CLUSTER_NAME } from './wire.ts';

/** The parts that we keep as they are, and do not look into. */
const OPAQUE = /^\.(?:status\.deprecated|status\.nodeInfo)\./;

/** Each field of a schema, with its own schema. */
function* fieldsOf(schema, path = '') {
  yield [path, schema];
  for (const [name, part] of Object.entries(schema.properties ?? {})) yield* fieldsOf(part, `${path}.${name}`);
  if (schema.items) yield* fieldsOf(schema.items, `${path}[]`);
}

function outline({ metadata, spec: { group, names, scope, versions } }) {
  const { schema, subresources = {} } = versions.find(({ name }) => name === 'v1beta2');
  const fields = [...fieldsOf(schema.openAPIV3Schema)]
    .filter(([path]) => /^\.(?:spec|status)/.test(path) && !OPAQUE.test(path))
    .map(([path, { type = 'integer or string' }]) => `${path}: ${type}`);
  const { kind, plural, singular = kind.toLowerCase(), listKind = `${kind}List`, shortNames, categories } = names;
  return {
    name: metadata.name,
    group,
    scope,
    kind,
    plural,
    singular,
    listKind,
    shortNames,
    categories,
    subresources,
    fields: fields.sort(),
  };
}

/** Runs the operator as a user would, on real time, in a new namespace. */
async function install(plane, options = {}) {
  const admin = new Admin(plane, uniqueName('install'));
  await admin.create(Namespace, admin.namespace);
  const logs = [];
  const logDestination = { write: (line) => logs.push(JSON.parse(line)) };
  const { kubeconfig } = plane;
  const operator = await start(clusterApi, {
    kubeconfig,
    namespace: admin.namespace,
    installCrds: true,
    logDestination,
    ...options,
  });
  onTestFinished(() => operator.stop());
  return { admin, logs };
}

async function freePort() {
  const server = createServer();
  const { port } = await serveOnLoopback(server);
  await once(server.close(), 'close');
  return port;
}

function deploymentSpec() {
  const infrastructureRef = referenceTo(planes.providers.v1beta2.InfraTemplate, 'small');
  const spec = { clusterName: 'prod', version: '1.34.1', bootstrap: { dataSecretName: 'data' }, infrastructureRef };
  return { clusterName: 'prod', selector: {}, template: { spec } };
}

export function definitions() {
  it.each(CORE_KINDS.map((kind) => [kind.kind, kind]))("give %s upstream's names and fields", (_, kind) => {
    const [ours, theirs] = [outline(kind.crd), outline(upstreamCrd(kind))];
    if (!theirs.subresources.status) {
      // `defineResource` gives every kind a status with conditions.
      ours.fields = ours.fields.filter((field) => !/^\.status(?::|\.conditions)/.test(field));
      theirs.subresources = { status: {} };
    }
    expect(ours).toEqual(theirs);
  });

  it.each(CORE_KINDS.map((kind) => [kind.kind, kind]))("give %s no default that upstream's lacks", (_, kind) => {
    const [ours, theirs] = [kind.crd, upstreamCrd(kind)].map(({ spec: { versions } }) => {
      const root = versions.find(({ name }) => name === 'v1beta2').schema.openAPIV3Schema;
      const defaults = [...fieldsOf(root)].filter(([, field]) => 'default' in field).map(([path]) => path);
      return { defaults, needsSpec: root.required?.includes('spec') ?? false };
    });
    // A default for the spec is harmless where upstream demands one.
    expect([...theirs.defaults, ...(theirs.needsSpec ? ['.spec'] : [])]).toEqual(expect.arrayContaining(ours.defaults));
    expect(ours.needsSpec && !theirs.needsSpec).toBe(false);
  });

  it('are installed where there are none, and keep fields that they do not model', async () => {
    const { admin } = await install(planes.workload);
    expect(await admin.names(CRD)).toEqual(expect.arrayContaining(CORE_KINDS.map(({ crd }) => crd.metadata.name)));
    const spec = { ...deploymentSpec(), future: { a: 1 }, rollout: { future: true } };
    spec.template.spec.future = ['b'];
    spec.template.spec.infrastructureRef.future = 'c';
    expect((await admin.create(MachineDeployment, 'workers', { spec })).spec).toEqual(spec);
    const status = { future: 1, deprecated: { v1beta1: { unavailableReplicas: 2 } } };
    expect((await admin.patch(MachineDeployment, 'workers/status', { status })).status).toMatchObject(status);
    const topology = {
      classRef: { name: 'quick' },
      version: 'v1.34.1',
      variables: [{ name: 'size', value: { x: 1 } }],
    };
    expect((await admin.create(Cluster, 'other', { spec: { topology } })).spec).toEqual({ topology });

    const machineTemplate = { spec: { infrastructureRef: spec.template.spec.infrastructureRef } };
    await admin.create(KubeadmControlPlane, 'plane', { spec: { replicas: 1, version: 'v1.34.1', machineTemplate } });
    await expect(admin.patch(KubeadmControlPlane, 'plane/scale', { spec: { replicas: 2 } })).rejects.toThrow(
      'must be odd',
    );
  });

  it("leave upstream's alone under --install-crds", async () => {
    const admin = new Admin(planes.management, '');
    const versions = () =>
      Promise.all(
        CORE_KINDS.map(async ({ crd }) => (await admin.get(CRD, crd.metadata.name)).metadata.resourceVersion),
      );
    const before = await versions();
    const { logs } = await install(planes.management);
    expect(await versions()).toEqual(before);
    expect(logs.map(({ msg }) => msg)).toContainEqual(expect.stringContaining('so it is left as it is'));
  });

  it("have webhooks that default and validate through a real server, under upstream's schemas", async () => {
    const port = await freePort();
    const addresses = { webhookBindAddress: `127.0.0.1:${port}`, webhookUrl: `https://127.0.0.1:${port}` };
    const { admin } = await install(planes.management, addresses);
    const propose = async ({ apiVersion, kind }, spec) => {
      const path = `${admin.path({ apiVersion, kind })}?dryRun=All&fieldValidation=Strict`;
      return (await call(planes.management, 'POST', path, { apiVersion, kind, metadata: { name: 'workers' }, spec }))
        .body;
    };
    const emptySelector = () => propose(MachineHealthCheck, { clusterName: 'prod', selector: {} });
    onTestFinished(async () => {
      for (const kind of [MutatingWebhookConfiguration, ValidatingWebhookConfiguration])
        await admin.delete(kind, 'cluster-api');
      await eventually(async () => {
        const { kind, metadata } = await emptySelector();
        return kind === 'MachineHealthCheck' && !metadata.labels;
      }, 'no webhook is called');
    });
    await expect.poll(async () => (await emptySelector()).message).toMatch(/denied the request: spec.selector/);

    const labels = { [CLUSTER_NAME]: 'prod', 'cluster.x-k8s.io/deployment-name': 'workers' };
    await expect
      .poll(() => propose(MachineDeployment, deploymentSpec()))
      .toMatchObject({
        metadata: { labels: { [CLUSTER_NAME]: 'prod' } },
        spec: {
          replicas: 1,
          selector: { matchLabels: labels },
          rollout: { strategy: { type: 'RollingUpdate', rollingUpdate: { maxSurge: 1, maxUnavailable: 0 } } },
          template: { metadata: { labels }, spec: { version: 'v1.34.1' } },
        },
      });
    // Many templates have this null. The server drops it from a create, but not from a server-side apply.
    const applied = await admin.create(MachineDeployment, 'workers', {
      spec: { ...deploymentSpec(), selector: { matchLabels: null } },
    });
    expect(applied.spec.selector.matchLabels).toEqual(labels);
    await admin.create(MachineHealthCheck, 'check', {
      spec: { clusterName: 'prod', selector: { matchLabels: { a: 'b' } } },
    });
    await expect(admin.patch(MachineHealthCheck, 'check', { spec: { clusterName: 'other' } })).rejects.toThrow(
      'spec.clusterName cannot be changed',
    );
    for (const kind of [KubeadmConfig, KubeadmConfigTemplate]) expect((await propose(kind)).kind).toBe(kind.kind);
    const files = [{ path: '/a' }, { path: '/a' }];
    expect((await propose(KubeadmConfig, { files })).message).toContain('denied the request: spec.files[1].path');
    const template = { spec: { format: 'ignition', bootCommands: ['true'] } };
    expect((await propose(KubeadmConfigTemplate, { template })).message).toContain(
      'spec.template.spec.bootCommands is not supported',
    );
    const topology = { classRef: { name: 'quick' }, version: 'v1.34.1' };
    expect(await propose(Cluster, { topology })).toMatchObject({ kind: 'Cluster', spec: { topology } });
  });
}
