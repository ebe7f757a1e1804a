import { readFileSync } from 'node:fs';
import { join } from 'node:path';
import { defineOperator, parseManifests } from 'evenkeel';
import {
  Cluster,
  ClusterClass,
  ExtensionConfig,
  KubeadmControlPlaneTemplate,
  MachineDeployment,
} from 'evenkeel/cluster-api';
import { startTestCluster } from 'evenkeel/testing';
import { afterAll, beforeAll, describe, expect, it } from 'vitest';
import { createClusterApiOperator } from '../../../src/cluster-api/operator.ts';
import { applyMergePatch } from '../../../src/model/merge-patch.ts';
import { standInCryptography } from '../rules/stand-in-cryptography.ts';

const [CLASS] = parseManifests(readFileSync(join(import.meta.dirname, 'class.yaml'), 'utf8'), 'class.yaml');
const [WORKER] = CLASS.spec.workers.machineDeployments;
const [
  {
    definitions: [DEFINITION],
  },
] = CLASS.spec.patches;
const AUTOSCALED = { annotations: { 'cluster.x-k8s.io/cluster-api-autoscaler-node-group-min-size': '1' } };
const REFS = Object.fromEntries(
  ['infrastructureRef', 'controlPlaneRef'].map((field) => [
    field,
    { apiGroup: 'example.com', kind: 'Part', name: 'a' },
  ]),
);

let test;
let count = 0;

// Only the class's controller runs, so each test writes what a Cluster's status is to say.
beforeAll(async () => {
  const operator = (environment) => {
    const whole = createClusterApiOperator(environment, { cryptography: standInCryptography() });
    return defineOperator({ ...whole, controllers: whole.controllers.filter(({ name }) => name === 'cluster-class') });
  };
  test = await startTestCluster({ operator, standIns: false });
});
afterAll(() => test.stop());

const entries = (entry) => ({ workers: { machineDeployments: [{ name: 'a', class: 'worker', ...entry }] } });
const workers = (worker) => ({ workers: { machineDeployments: [applyMergePatch(WORKER, worker)] } });
const patchWith = (definition) => ({
  patches: [{ name: 'p', definitions: [applyMergePatch(DEFINITION, definition)] }],
});
const operation = (fields) => patchWith({ jsonPatches: [{ op: 'add', path: '/spec/a', ...fields }] });
const matching = (matchResources) =>
  patchWith({ selector: { matchResources: { machineDeploymentClass: null, ...matchResources } } });

async function addClass(spec = {}) {
  const name = `class-${++count}`;
  await test.apply(ClusterClass, { metadata: { name }, spec: applyMergePatch(CLASS.spec, spec) });
  // Its templates are of kinds that are not installed, which is a finding.
  await test.settle().catch(() => undefined);
  return name;
}

async function addCluster(topology = {}, ofClass = {}, metadata = {}) {
  const name = await addClass(ofClass);
  const spec = { ...REFS, topology: { classRef: { name }, version: 'v1.32.0', ...topology } };
  await test.apply(Cluster, { metadata: { name, ...metadata }, spec });
  await test.patch(
    Cluster,
    name,
    { status: { controlPlane: { versions: [{ version: 'v1.32.0' }] } } },
    { subresource: 'status' },
  );
  return name;
}

const change = (name, topology, metadata = {}) => test.patch(Cluster, name, { metadata, spec: { topology } });

describe('A ClusterClass', () => {
  it.each([
    [{ infrastructure: { templateRef: { kind: 'MemoryCluster' } } }, 'a kind that ends in Template'],
    [
      { infrastructure: { naming: { template: '{{ .machinePool.topologyName }}' } } },
      'spec.infrastructure.naming.template',
    ],
    [workers({ naming: { template: 'a{{ range 5000 }}{{ end }}' } }), 'more than 1000 steps'],
    [workers({ naming: { template: 'A_{{ .random }}' } }), 'must give a DNS subdomain'],
    [workers({ metadata: { labels: { a: 'b c' } } }), 'machineDeployments[worker].metadata.labels'],
    [workers({ healthCheck: { checks: { nodeStartupTimeoutSeconds: 5 } } }), 'at least 30'],
    [{ controlPlane: { machineInfrastructure: null, healthCheck: WORKER.healthCheck } }, 'needs machineInfrastructure'],
    [{ kubernetesVersions: ['v1.33.0', 'v1.32.0'] }, 'must be above v1.33.0'],
    [{ kubernetesVersions: ['v1.31.0', 'v1.33.0'] }, 'skips a minor version'],
    [
      { variables: [{ name: 'builtin', required: true, schema: { openAPIV3Schema: { type: 'string' } } }] },
      'is reserved',
    ],
    [{ patches: [{ name: 'inline', definitions: [DEFINITION] }] }, 'spec.patches[0].name'],
    [{ patches: [{ name: 'p' }] }, 'either definitions or external'],
    [{ patches: [{ name: 'p', enabledIf: '{{ if }}', definitions: [DEFINITION] }] }, 'spec.patches[0].enabledIf'],
    [matching({}), 'selects nothing'],
    [matching({ controlPlane: true }), 'controlPlane matches no KubeadmConfigTemplate'],
    [matching({ machineDeploymentClass: { names: ['other'] } }), 'other matches no'],
    [matching({ machineDeploymentClass: { names: ['w*r'] } }), 'may have one *'],
    [operation({ path: '/metadata/name', value: 1 }), 'must start with /spec'],
    [operation({ path: '/spec/a/1', value: 1 }), 'no list index'],
    [operation({}), 'exactly one of'],
    [operation({ valueFrom: { variable: 'other.a' } }), 'other.a is neither'],
    [operation({ valueFrom: { variable: 'builtin.cluster.nam' } }), 'builtin.cluster.nam is neither'],
    [operation({ valueFrom: { template: '{{ toYaml . }}' } }), 'toYaml'],
  ])('is refused with %j', async (spec, problem) => {
    await expect(addClass(spec)).rejects.toThrow(problem);
  });

  it('may use builtins, prepend to a list, and match by a pattern', async () => {
    const paths = ['builtin.cluster.network.pods[0]', 'builtin.machineDeployment.metadata.labels', 'greeting'];
    const jsonPatches = paths.map((variable) => ({ op: 'add', path: '/spec/a/0', valueFrom: { variable } }));
    const selector = { matchResources: { machineDeploymentClass: { names: ['*ker', 'wo*'] } } };
    await expect(addClass(patchWith({ jsonPatches, selector }))).resolves.toBeDefined();
  });

  it.each([
    [
      { controlPlane: { templateRef: { kind: 'OtherTemplate' } } },
      'spec.controlPlane.templateRef cannot change its kind',
    ],
    [{ controlPlane: { machineInfrastructure: null } }, 'to none'],
    [{ ...workers({ class: 'other' }), patches: null }, 'the class has no worker'],
    [{ kubernetesVersions: ['v1.33.1'] }, 'v1.32.0 is not among'],
    [workers({ healthCheck: null }), 'neither the Cluster nor its class defines a check'],
    [workers({ metadata: AUTOSCALED }), 'replicas cannot be set'],
  ])('that is in use cannot be changed by %j', async (spec, problem) => {
    const name = await addCluster(entries({ replicas: 1, healthCheck: { enabled: true } }));
    await expect(test.patch(ClusterClass, name, { spec })).rejects.toThrow(problem);
  });

  it('cannot be deleted while it is in use', async () => {
    const name = await addCluster();
    await expect(test.delete(ClusterClass, name)).rejects.toThrow(`used by the Cluster default/${name}`);
    await test.delete(Cluster, name);
    await test.delete(ClusterClass, name);
  });
});

describe("A Cluster's topology", () => {
  it('gets the defaults of its variables, and a v before its version', async () => {
    const { spec } = await test.get(Cluster, await addCluster({ version: '1.32.0' }));
    expect(spec.topology).toMatchObject({ version: 'v1.32.0', variables: [{ name: 'greeting', value: 'hello' }] });
  });

  it.each([
    [{ version: 'v1.32' }, 'must be a semantic version'],
    [{ version: 'v1.32.9' }, 'is not among'],
    [{ variables: [{ name: 'greeting', value: 7 }] }, 'greeting'],
    [entries({ variables: { overrides: [{ name: 'other', value: 1 }] } }), 'machineDeployments[a].variables.overrides'],
    [entries({ class: 'other' }), 'the class has no other'],
    [entries({ replicas: 1, metadata: AUTOSCALED }), 'replicas cannot be set'],
    [
      entries({ rollout: { strategy: { type: 'RollingUpdate', rollingUpdate: { maxSurge: 'one' } } } }),
      'maxSurge must be',
    ],
    [{ controlPlane: { healthCheck: { enabled: true } } }, 'neither the Cluster nor its class'],
  ])('is refused with %j', async (topology, problem) => {
    await expect(addCluster(topology)).rejects.toThrow(problem);
  });

  it('may come before its class, and can be neither added nor removed later', async () => {
    const topology = { classRef: { name: 'late' }, version: 'v1.32.0' };
    await test.apply(Cluster, {
      metadata: { name: 'early', labels: { 'topology.cluster.x-k8s.io/owned': '' } },
      spec: { ...REFS, topology },
    });
    await expect(change('early', null)).rejects.toThrow('cannot be removed');
    await expect(change('early', { version: 'v1.32.1' })).rejects.toThrow('ClusterClass late does not exist');
    await test.patch(Cluster, 'early', { spec: { paused: true } });
    await test.apply(Cluster, { metadata: { name: 'plain' }, spec: REFS });
    await expect(change('plain', topology)).rejects.toThrow('cannot be added');
  });

  it('takes a new version only upwards, in steps that can be made, and once the last has rolled out', async () => {
    const name = await addCluster({}, { kubernetesVersions: null });
    await expect(change(name, { version: 'v1.31.9' })).rejects.toThrow('cannot be lowered');
    await expect(change(name, { version: 'v1.34.0' })).rejects.toThrow('by one minor version');
    await change(name, { version: 'v1.33.0' });
    await expect(change(name, { version: 'v1.33.1' })).rejects.toThrow('the control plane is not at v1.33.0 yet');
    await change(
      name,
      { version: 'v1.33.1' },
      { annotations: { 'unsafe.topology.cluster.x-k8s.io/disable-update-version-check': '' } },
    );

    const chained = await addCluster();
    await change(chained, { version: 'v1.34.0' });
    const behind = await addCluster();
    const labels = { 'cluster.x-k8s.io/cluster-name': behind, 'topology.cluster.x-k8s.io/owned': '' };
    const spec = {
      clusterName: behind,
      version: 'v1.31.0',
      bootstrap: { dataSecretName: 'a' },
      infrastructureRef: REFS.infrastructureRef,
    };
    await test.apply(MachineDeployment, {
      metadata: { name: 'slow', labels },
      spec: { clusterName: behind, selector: {}, template: { spec } },
    });
    await expect(change(behind, { version: 'v1.33.4' })).rejects.toThrow(
      'MachineDeployment slow is not at v1.32.0 yet',
    );
  });

  it('is rebased only onto a class of the same kinds', async () => {
    const name = await addCluster();
    const other = await addClass({ infrastructure: { templateRef: { kind: 'OtherTemplate' } } });
    await expect(change(name, { classRef: { name: other } })).rejects.toThrow('cannot change its kind');
    await change(name, { classRef: { name: await addClass({ infrastructure: { templateRef: { name: 'other' } } }) } });
  });
});

it("A KubeadmControlPlaneTemplate is held to a control plane's rules, and cannot change", async () => {
  const store = (spec) =>
    test.apply(KubeadmControlPlaneTemplate, { metadata: { name: 'a' }, spec: { template: { spec } } });
  const files = [{ path: '/a' }, { path: '/a' }];
  await expect(store({ kubeadmConfigSpec: { files } })).rejects.toThrow(
    'spec.template.spec.kubeadmConfigSpec.files[1].path',
  );
  await store({ kubeadmConfigSpec: { files: files.slice(1) } });
  await expect(store({ remediation: { maxRetry: 1 } })).rejects.toThrow('spec.template.spec cannot be changed');
});

it.each([
  ['a.b', { url: 'https://example.com' }, 'must be a DNS label'],
  ['a', { url: 'http://example.com' }, 'must be an https URL'],
  ['a', { url: 'https://example.com', service: { name: 'a', namespace: 'b' } }, 'either url or service'],
  ['a', { service: { name: 'a', namespace: 'b', path: '/a?b' } }, 'must be a plain path'],
])('An ExtensionConfig %s is refused with %j', async (name, clientConfig, problem) => {
  await expect(test.apply(ExtensionConfig, { metadata: { name }, spec: { clientConfig } })).rejects.toThrow(problem);
});
