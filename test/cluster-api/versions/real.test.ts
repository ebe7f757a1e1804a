import { start } from 'evenkeel';
import clusterApi, { Cluster, KubeadmConfig, Machine, MachineDeployment } from 'evenkeel/cluster-api';
import { afterAll, beforeAll, describe, expect, it } from 'vitest';
import { VERSIONED_KINDS } from '../../../src/cluster-api/versions/index.ts';
import { Admin, CRD } from '../../support/admin.ts';
import { lacksControlPlane } from '../../support/assets.ts';
import { issueCertificate } from '../../support/certificates.ts';
import { freePorts, startControlPlane } from '../../support/control-plane.ts';
import { call } from '../../support/server.ts';
import { providerKind } from '../rules/rig.ts';
import { upstreamCrdOf } from './random-objects.ts';

const DATA = 'cluster.x-k8s.io/conversion-data';
const old = ({ apiVersion, kind }) => ({ apiVersion: apiVersion.replace('v1beta2', 'v1beta1'), kind });
const Host = providerKind('Host', 'v1beta1');
const host = (name = 'a') => ({ apiVersion: Host.apiVersion, kind: 'Host', name });
const PAUSED = { annotations: { 'cluster.x-k8s.io/paused': '' } };
const machineSpec = (more = {}) => ({
  clusterName: 'demo',
  bootstrap: { dataSecretName: 'data' },
  infrastructureRef: host(),
  ...more,
});
const deployment = (spec = {}, machine = {}) => ({
  metadata: PAUSED,
  spec: { clusterName: 'demo', selector: {}, template: { spec: machineSpec(machine) }, ...spec },
});

describe.skipIf(lacksControlPlane()).for(['ours', "upstream's"])('v1beta1 on a real server, with %s CRDs', (whose) => {
  let plane, admin, operator, origin;
  const logs = [];
  const conversionOf = async ({ crd }) => (await admin.get(CRD, crd.metadata.name)).spec.conversion;

  async function run(options = {}) {
    await operator?.stop();
    const logDestination = { write: (line) => logs.push(JSON.parse(line)) };
    operator = await start(clusterApi, { kubeconfig: plane.kubeconfig, installCrds: true, logDestination, ...options });
  }
  const serve = () => run({ webhookUrl: origin, webhookBindAddress: new URL(origin).host });

  beforeAll(async () => {
    plane = await startControlPlane();
    admin = new Admin(plane, 'default');
    origin = `https://127.0.0.1:${(await freePorts(1))[0]}`;
    await admin.install(Host);
  });
  afterAll(async () => {
    await operator?.stop();
    await plane?.stop();
  });

  it.runIf(whose === 'ours')('is not served without webhooks, and is added once they are', async () => {
    await run();
    const { spec } = await admin.get(CRD, Machine.crd.metadata.name);
    expect([spec.versions.map(({ name }) => name), spec.conversion]).toEqual([['v1beta2'], { strategy: 'None' }]);
    expect(logs.filter(({ msg }) => msg.includes('v1beta1'))).toMatchObject([
      { remedy: expect.stringContaining('--webhook-service') },
    ]);
    await admin.create(Cluster, 'earlier', { spec: { paused: true } });

    await serve();
    await expect.poll(() => admin.get(old(Cluster), 'earlier')).toMatchObject({ spec: { paused: true } });
    expect(logs.filter(({ msg }) => msg.includes('differs from this definition'))).toEqual([]);
  });

  it.runIf(whose !== 'ours')("gets the operator's CA only once the conversion points at the operator", async () => {
    const caBundle = btoa((await issueCertificate('upstream')).cert);
    const clientConfig = { url: `${origin.replace('127.0.0.1', 'localhost')}/convert`, caBundle };
    const conversion = { strategy: 'Webhook', webhook: { conversionReviewVersions: ['v1'], clientConfig } };
    for (const kind of VERSIONED_KINDS) {
      const { metadata, spec } = upstreamCrdOf(kind);
      await admin.create(CRD, metadata.name, { spec: { ...spec, conversion } });
    }
    await serve();
    expect(await conversionOf(Machine)).toEqual(conversion);

    const moved = { spec: { conversion: { webhook: { clientConfig: { url: `${origin}/convert` } } } } };
    for (const { crd } of VERSIONED_KINDS) await admin.patch(CRD, crd.metadata.name, moved);
    await expect
      .poll(async () => (await conversionOf(VERSIONED_KINDS.at(-1))).webhook.clientConfig.caBundle, { interval: 200 })
      .not.toBe(caBundle);
    for (const kind of VERSIONED_KINDS)
      await expect.poll(async () => (await conversionOf(kind)).webhook.clientConfig.caBundle).not.toBe(caBundle);
  });

  it('takes server-side applies, beside managers at v1beta2', async () => {
    const strategy = { type: 'RollingUpdate', rollingUpdate: { deletePolicy: 'Oldest' } };
    const first = deployment({ strategy, minReadySeconds: 5, revisionHistoryLimit: 3 }, { nodeDrainTimeout: '10m' });
    await expect.poll(() => admin.create(old(MachineDeployment), 'web', first, 'gitops')).toBeDefined();
    await admin.create(MachineDeployment, 'web', { spec: { remediation: { maxInFlight: 2 } } }, 'tuner');
    expect((await admin.get(MachineDeployment, 'web')).spec).toMatchObject({
      deletion: { order: 'Oldest' },
      template: { spec: { minReadySeconds: 5, deletion: { nodeDrainTimeoutSeconds: 600 } } },
    });

    // The fields that this apply no longer has are removed, and those of the other manager stay.
    await admin.create(old(MachineDeployment), 'web', deployment({ minReadySeconds: 6 }), 'gitops');
    const { metadata, spec } = await admin.get(MachineDeployment, 'web');
    expect([spec.deletion, spec.remediation, spec.template.spec]).toEqual([
      undefined,
      { maxInFlight: 2 },
      machineSpec({
        minReadySeconds: 6,
        infrastructureRef: { apiGroup: Host.crd.spec.group, kind: 'Host', name: 'a' },
      }),
    ]);
    expect(metadata.annotations).not.toHaveProperty([DATA]);

    const rival = {
      ...MachineDeployment,
      metadata: { name: 'web' },
      spec: { template: { spec: { minReadySeconds: 7 } } },
    };
    const { body } = await call(
      plane,
      'PATCH',
      `${admin.path(MachineDeployment, 'web')}?fieldManager=rival`,
      { ...rival, crd: undefined },
      { 'content-type': 'application/apply-patch+yaml' },
    );
    expect(body.message).toMatch(/conflict with "gitops".*\.spec\.minReadySeconds/);
  });

  it('has the scale subresource and columns', async () => {
    await admin.patch(old(MachineDeployment), 'web/scale', { spec: { replicas: 4 } });
    expect((await admin.get(MachineDeployment, 'web')).spec.replicas).toBe(4);
    const accept = 'application/json;as=Table;g=meta.k8s.io;v=v1';
    const { body } = await call(plane, 'GET', admin.path(old(MachineDeployment), 'web'), undefined, { accept });
    const cells = Object.fromEntries(
      body.columnDefinitions.map(({ name }, index) => [name, body.rows[0].cells[index]]),
    );
    expect(cells).toMatchObject({ Cluster: 'demo', Desired: 4, Updated: 0 });
  });

  it('keeps what it has no field for when a client writes back what it read', async () => {
    const kubeletExtraArgs = ['b', 'a'].map((name) => ({ name, value: '' }));
    const joinConfiguration = { nodeRegistration: { kubeletExtraArgs }, timeouts: { discoverySeconds: 9 } };
    await admin.create(KubeadmConfig, 'a', { spec: { joinConfiguration } });
    const read = await admin.get(old(KubeadmConfig), 'a');
    const edited = { ...read, metadata: { ...read.metadata, resourceVersion: undefined } };
    await expect
      .poll(async () => {
        edited.metadata.resourceVersion = (await admin.get(KubeadmConfig, 'a')).metadata.resourceVersion;
        const object = { ...edited, spec: { ...read.spec, verbosity: 3 } };
        return (await call(plane, 'PUT', admin.path(old(KubeadmConfig), 'a'), object)).status;
      })
      .toBe(200);
    expect((await admin.get(KubeadmConfig, 'a')).spec).toEqual({ joinConfiguration, verbosity: 3 });
  });

  it('lists every object, though one names a missing provider and one is too large for the annotation', async () => {
    const missing = { apiVersion: 'missing.example.com/v1', kind: 'Host', name: 'b' };
    await admin.create(old(Machine), 'a', { metadata: PAUSED, spec: machineSpec() });
    await admin.create(old(Machine), 'b', { metadata: PAUSED, spec: machineSpec({ infrastructureRef: missing }) });
    for (const query of [{}, { resourceVersion: '0' }]) {
      const seen = async () =>
        (await admin.list(old(Machine), query)).map(({ metadata, spec }) => [
          spec.infrastructureRef.apiVersion,
          metadata.annotations['evenkeel/conversion-problems'],
        ]);
      await expect.poll(seen).toEqual([
        [Host.apiVersion, undefined],
        [
          'missing.example.com/unknown',
          'spec.infrastructureRef.apiVersion is unknown, since the CRD of Host.missing.example.com is not installed',
        ],
      ]);
    }
    const files = Array.from({ length: 30 }, (_, index) => ({ path: `/${index}`, content: 'x'.repeat(10_000) }));
    await admin.create(KubeadmConfig, 'large', { spec: { files } });
    expect((await admin.list(old(KubeadmConfig))).map(({ spec }) => spec.files)).toEqual([undefined, files]);
  });

  it.for([
    [{ nodeDrainTimeout: '10 minutes' }, /default\/bad: cannot convert.*spec\.nodeDrainTimeout is not a duration/],
    [{ nodeDrainTimeout: '-5s' }, /spec\.deletion\.nodeDrainTimeoutSeconds: expected at least 0/],
    [{ infrastructureRef: { kind: 'Host', name: 'a' } }, /spec\.infrastructureRef\.apiGroup: expected/],
  ])('refuses %j, and names the field', async ([spec, message]) => {
    await expect(admin.create(old(Machine), 'bad', { spec: machineSpec(spec) })).rejects.toThrow(message);
  });

  it.runIf(whose === 'ours')(
    'stays in the CRDs during a run without webhooks, which reports that it fails',
    async () => {
      const before = await conversionOf(Machine);
      await run();
      expect(await conversionOf(Machine)).toEqual(before);
      await expect
        .poll(() => operator.findings().find(({ name }) => name === Machine.crd.metadata.name)?.remedy, {
          timeout: 10_000,
        })
        .toContain('serve the conversion with --webhook-service');
    },
  );
});
