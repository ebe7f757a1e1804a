import { defineOperator } from 'evenkeel';
import { Cluster, ClusterClass, ExtensionConfig, MachineDeployment } from 'evenkeel/cluster-api';
import { Namespace, Secret } from 'evenkeel/kinds';
import { startTestCluster } from 'evenkeel/testing';
import { describe, expect, it, onTestFinished } from 'vitest';
import { Calls } from '../../../src/cluster-api/topology/extensions/calls.ts';
import { extensionController } from '../../../src/cluster-api/topology/extensions/controller.ts';
import { LIFECYCLE_HOOKS } from '../../../src/cluster-api/topology/extensions/lifecycle.ts';
import { conditionOf } from '../rules/rig.ts';
import { cluster, clusterClass, entry, size, v } from '../scenarios/topology-objects.ts';
import { object } from '../scenarios/objects.ts';
import { Plane, ServerTemplate, Site } from '../scenarios/topology-provider.ts';
import { extension, extensionConfig, hang } from './extension.ts';
import { topologyRig } from './rig.ts';

async function withExtension(handlers, objects, options = {}) {
  const outside = extension(handlers);
  const test = await topologyRig({
    outside,
    objects: [extensionConfig({ settings: { a: '1', b: '1' } }), ...objects],
    ...options,
  });
  onTestFinished(() => test.stop());
  return { ...test, calls: outside.calls };
}

const everyHook = (answer) => Object.fromEntries(LIFECYCLE_HOOKS.map((hook) => [hook.toLowerCase(), { hook, answer }]));
const titleOf = ({ kind, toKubernetesVersion, kubernetesVersion }) =>
  `${kind.replace(/Request$/, '')} ${toKubernetesVersion ?? kubernetesVersion ?? ''}`.trim();

describe('Lifecycle hooks', () => {
  it('are called in order, and each blocks what follows it', async () => {
    const allowed = new Set();
    const answer = (body) => (allowed.has(titleOf(body)) ? {} : { retryAfterSeconds: 20, message: 'not yet' });
    const test = await withExtension(everyHook(answer), [clusterClass(), cluster()]);
    /** Expects this hook to block, with these steps taken since the last one, and lets it pass. */
    async function pass(title: string, reason: string, steps = []) {
      const [hook] = title.split(' ');
      expect([titleOf(test.calls.at(-1).body), test.steps.splice(0)]).toEqual([title, steps]);
      expect(await test.says()).toContain(`${reason} the ${hook} handler ${hook.toLowerCase()}.ext blocks: not yet`);
      allowed.add(title);
      const { length } = test.calls;
      await test.advance('10s');
      expect(test.calls).toHaveLength(length);
      while (test.calls.length === length) await test.advance('2s');
      await test.settle();
    }

    expect(test.writes).toEqual([]);
    await pass('BeforeClusterCreate', 'ClusterCreating');
    // It cannot block.
    expect([titleOf(test.calls.at(-1).body), await test.says()]).toEqual([
      'AfterControlPlaneInitialized',
      'ReconcileSucceeded',
    ]);

    const { length } = test.calls;
    const annotations = { 'before-upgrade.hook.cluster.cluster.x-k8s.io/backup': '' };
    await test.put(cluster({ version: v(32) }, { annotations }));
    expect([await test.says(), test.calls.length]).toEqual([
      expect.stringContaining('/backup holds the upgrade'),
      length,
    ]);
    await test.put(cluster({ version: v(32) }));
    const { body } = test.calls.at(-1);
    expect(body).toMatchObject({
      apiVersion: 'hooks.runtime.cluster.x-k8s.io/v1alpha1',
      settings: { a: '1' },
      cluster: { kind: 'Cluster', metadata: { name: 'demo' } },
      fromKubernetesVersion: v(30),
      controlPlaneUpgrades: [{ version: v(31) }, { version: v(32) }],
      workersUpgrades: [{ version: v(32) }],
    });
    expect(body.cluster).not.toHaveProperty('status');
    await pass('BeforeClusterUpgrade v1.32.0', 'ClusterUpgrading');
    await pass('BeforeControlPlaneUpgrade v1.31.0', 'ClusterUpgrading');
    await test.restart();
    await test.advance('3s');
    await pass('AfterControlPlaneUpgrade v1.31.0', 'ClusterUpgrading', ['plane v1.31.0']);
    await pass('BeforeControlPlaneUpgrade v1.32.0', 'ClusterUpgrading');
    await pass('AfterControlPlaneUpgrade v1.32.0', 'ClusterUpgrading', ['plane v1.32.0']);
    await pass('BeforeWorkersUpgrade v1.32.0', 'ClusterUpgrading');
    await pass('AfterWorkersUpgrade v1.32.0', 'ClusterUpgrading', ['a v1.32.0']);
    await pass('AfterClusterUpgrade v1.32.0', 'ClusterUpgrading');
    expect(await test.says()).toBe('ReconcileSucceeded');

    await test.delete(Cluster, 'demo');
    await test.settle();
    expect((await test.own(MachineDeployment)).map(({ metadata }) => metadata.deletionTimestamp)).toEqual([undefined]);
    await pass('BeforeClusterDelete', 'Deleting');
    expect([await test.list(Cluster), await test.own(ServerTemplate)]).toEqual([[], []]);
  });

  it('do not announce a step whose write has failed', async () => {
    let refusals = 1;
    const admit = ({ kind, spec }, { dryRun }) => {
      if (!dryRun && kind === 'Plane' && spec.version === v(31) && refusals-- > 0) throw new Error('not now');
    };
    const test = await withExtension(everyHook(undefined), [clusterClass(), cluster({ entries: [] })], { admit });
    await test.put(cluster({ entries: [], version: v(31) }));
    await test.advance('1m');
    expect(refusals).toBeLessThan(0);
    expect(test.calls.map(({ body }) => titleOf(body)).slice(2)).toEqual([
      'BeforeClusterUpgrade v1.31.0',
      'BeforeControlPlaneUpgrade v1.31.0',
      'AfterControlPlaneUpgrade v1.31.0',
      'AfterClusterUpgrade v1.31.0',
    ]);
  });

  it('pass several slow handlers whose failure is to be ignored, but never one that says Failure', async () => {
    const ignored = { hook: 'BeforeClusterCreate', failurePolicy: 'Ignore', timeoutSeconds: 30, answer: hang };
    let answer = { status: 'Failure', message: 'no budget' };
    const last = { ...ignored, answer: () => answer };
    const test = await withExtension({ a: ignored, b: ignored, c: ignored, last }, [clusterClass(), cluster()]);
    await test.advance('2m');
    expect([await test.says(), test.writes]).toEqual([
      expect.stringMatching(/^ReconcileFailed .*last\.ext.*no budget/),
      [],
    ]);
    answer = new Response('', { status: 500 });
    await test.advance('31s');
    expect(await test.says()).toBe('ReconcileSucceeded');
  });
});

describe('An extension', () => {
  const encoded = (patch) => btoa(JSON.stringify(patch));
  const disk = { name: 'disk', required: false, schema: { openAPIV3Schema: { type: 'integer', default: 10 } } };

  it('declares variables, patches, validates and plans an upgrade', async () => {
    const diskOf = ({ variables }) => variables.find(({ name }) => name === 'disk').value;
    const patchFor = (body, { uid, object: { kind } }) => {
      const add = [{ op: 'add', path: '/spec/template/spec/disk', value: diskOf(body) }];
      if (kind === 'ServerTemplate') return { uid, patchType: 'JSONPatch', patch: encoded(add) };
      const merge = { spec: { template: { spec: { region: body.settings.a + body.settings.b } } } };
      return kind === 'SiteTemplate' ? { uid, patchType: 'JSONMergePatch', patch: encoded(merge) } : [];
    };
    const steps = (...minors) => minors.map((minor) => ({ version: v(minor) }));
    const isTooBig = ({ items }) => items.some(({ object }) => object.spec.template.spec.disk > 99);
    const handlers = {
      variables: { hook: 'DiscoverVariables', answer: () => ({ variables: [disk] }) },
      patches: {
        hook: 'GeneratePatches',
        answer: (body) => ({ items: body.items.flatMap((item) => patchFor(body, item)) }),
      },
      check: {
        hook: 'ValidateTopology',
        answer: (body) => isTooBig(body) && { status: 'Failure', message: 'too big' },
      },
      plan: {
        hook: 'GenerateUpgradePlan',
        answer: ({ fromControlPlaneKubernetesVersion: plane, fromWorkersKubernetesVersion: workers }) => ({
          controlPlaneUpgrades: steps(31, 32).filter(({ version }) => version > plane),
          workersUpgrades: steps(31, 32).filter(({ version }) => version > workers),
        }),
      },
      newer: { hook: 'CanUpdateMachine' },
    };
    const external = {
      discoverVariablesExtension: 'variables.ext',
      generatePatchesExtension: 'patches.ext',
      validateTopologyExtension: 'check.ext',
      settings: { b: '2' },
    };
    const patches = [...clusterClass().spec.patches, { name: 'disks', external }];
    const upgrade = { external: { generateUpgradePlanExtension: 'plan.ext' } };
    const test = await withExtension(handlers, [clusterClass({ patches, upgrade }), cluster()]);

    const config = await test.get(ExtensionConfig, 'ext');
    expect(config.status.handlers[0]).toMatchObject({
      name: 'variables.ext',
      timeoutSeconds: 10,
      failurePolicy: 'Fail',
    });
    expect(conditionOf(config, 'Discovered')).toMatchObject({
      status: 'True',
      message: expect.stringContaining('CanUpdateMachine'),
    });
    expect((await test.get(ClusterClass, 'standard')).status.variables).toMatchObject([
      { name: 'disk', definitions: [{ from: 'disks' }] },
      { name: 'size', definitions: [{ from: 'inline' }] },
    ]);
    const servers = async () => (await test.own(ServerTemplate)).map(({ spec }) => spec.template.spec);
    expect([await servers(), (await test.own(Site))[0].spec.region]).toEqual([[{ size: 'small', disk: 10 }], '12']);
    const { body } = test.calls.find(({ name }) => name === 'patches');
    expect(body.variables.map(({ name }) => name)).toEqual(['disk', 'builtin']);
    expect(body.items.at(-1).holderReference).toMatchObject({
      kind: 'MachineDeployment',
      fieldPath: 'spec.template.spec.infrastructureRef',
    });

    test.writes.length = 0;
    await test.put(cluster({ variables: [...size('large'), { name: 'disk', value: 100 }] }));
    expect([await test.says(), test.writes]).toEqual([
      expect.stringMatching(/^ReconcileFailed .*check\.ext.*too big/),
      [],
    ]);

    await test.put(cluster({ version: v(32), variables: [...size('large'), { name: 'disk', value: 20 }] }));
    expect(test.steps).toEqual(['plane v1.31.0', 'a v1.31.0', 'plane v1.32.0', 'a v1.32.0']);
    expect([await test.says(), await servers()]).toEqual(['ReconcileSucceeded', [{ size: 'large', disk: 20 }]]);
  });

  it("may patch a copy with the copy's own name", async () => {
    const patchFor = ({ uid, variables: [{ value }] }) => ({
      uid,
      patchType: 'JSONMergePatch',
      patch: encoded({ spec: { template: { spec: value.machineDeployment.infrastructureRef } } }),
    });
    const answer = ({ items }) => ({ items: [patchFor(items.at(-1))] });
    const patches = [
      ...clusterClass().spec.patches,
      { name: 'own', external: { generatePatchesExtension: 'own.ext' } },
    ];
    const handlers = { own: { hook: 'GeneratePatches', answer } };
    const test = await withExtension(handlers, [clusterClass({ patches }), cluster()]);
    await test.put(cluster({ variables: size('large') }));
    const [{ metadata, spec }, ...others] = await test.own(ServerTemplate);
    expect([spec.template.spec, others]).toEqual([{ size: 'large', name: metadata.name }, []]);
    // For the first copy, for that with the new size, and for the second copy.
    expect(test.calls).toHaveLength(3);
  });

  it('serves only the namespaces that it selects, and keeps its handlers while discovery fails', async () => {
    const up = extension({ gate: { hook: 'BeforeClusterCreate', answer: () => ({ retryAfterSeconds: 3600 }) } });
    let isDown = false;
    const fetch = (request) => (isDown ? new Response('', { status: 503 }) : up.fetch(request));
    const config = extensionConfig({ namespaceSelector: { matchLabels: { gated: 'yes' } } });
    const test = await topologyRig({ outside: { fetch }, objects: [config, clusterClass(), cluster({ entries: [] })] });
    onTestFinished(() => test.stop());
    expect([await test.says(), up.calls]).toEqual(['ReconcileSucceeded', []]);

    isDown = true;
    await test.put({ ...config, spec: { ...config.spec, clientConfig: { url: 'https://extension.test/moved' } } });
    expect(conditionOf(await test.get(ExtensionConfig, 'ext'), 'Discovered')).toMatchObject({ status: 'False' });
    await test.patch(Namespace, 'default', { metadata: { labels: { gated: 'yes' } } });
    await test.put(cluster({ entries: [] }, { name: 'late' }));
    expect([await test.says('late'), await test.own(Plane, 'late')]).toEqual([
      expect.stringMatching(/BeforeClusterCreate handler gate\.ext.*503/),
      [],
    ]);
  });

  it('is reached by its Service, with the CA of the Secret that it names', async () => {
    const asked = [];
    const fetch = async (url, { ca }) => (asked.push([url, ca]), Response.json({ status: 'Success' }));
    const operator = (environment) => {
      const controller = extensionController({}, new Calls({ ...environment, fetch }));
      return defineOperator({ name: 'extensions', resources: [ExtensionConfig], controllers: [controller] });
    };
    const service = { namespace: 'hooks', name: 'gate', port: 8443, path: '/base/' };
    const config = extensionConfig({ clientConfig: { service } });
    config.metadata.annotations = { 'runtime.cluster.x-k8s.io/inject-ca-from-secret': 'default/ca' };
    const test = await startTestCluster({ operator, objects: [config], standIns: false });
    onTestFinished(() => test.stop());
    await test.settle();
    const { message } = conditionOf(await test.get(ExtensionConfig, 'ext'), 'Discovered');
    expect([message, asked]).toEqual([expect.stringMatching(/Secret.*ca/), []]);

    const url = 'https://gate.hooks.svc:8443/base/hooks.runtime.cluster.x-k8s.io/v1alpha1/discovery?timeout=10s';
    for (const ca of ['first', 'renewed']) {
      await test.apply(Secret, object(Secret, 'ca', { data: { 'ca.crt': btoa(ca) } }));
      await test.settle();
      const { spec } = await test.get(ExtensionConfig, 'ext');
      expect([spec.clientConfig.caBundle, asked.splice(0)]).toEqual([btoa(ca), [[url, ca]]]);
    }
  });

  it('that hangs or is down parks its own 40 Clusters, and no other', { tags: 'long' }, async () => {
    let answer = hang;
    const slow = clusterClass(
      { patches: [{ name: 'slow', external: { generatePatchesExtension: 'patches.ext' } }] },
      'slow',
    );
    const test = await withExtension({ patches: { hook: 'GeneratePatches', answer: (...args) => answer(...args) } }, [
      clusterClass(),
      slow,
    ]);
    const names = Array.from({ length: 40 }, (_, index) => `slow-${index}`);
    await test.put(...names.map((name) => cluster({ classRef: { name: 'slow' }, entries: [] }, { name })));
    const start = test.now();
    await test.put(cluster({ entries: [entry('a')] }));
    expect([await test.says(), (await test.list(Plane)).length, test.calls.length]).toEqual([
      'ReconcileSucceeded',
      1,
      40,
    ]);
    expect(test.now() - start).toBeLessThan(1000);

    answer = () => new Response('', { status: 503 });
    await test.advance('10s');
    expect(await test.says('slow-39')).toMatch(/^ReconcileFailed .*patches\.ext.*no answer within 10 s/);
    answer = (body) => (JSON.stringify(body).includes('"slow-39"') ? {} : new Response('', { status: 503 }));
    await test.advance('1500ms');
    expect([await test.says('slow-0'), await test.says('slow-39')]).toEqual([
      expect.stringContaining('503'),
      'ReconcileSucceeded',
    ]);
  });

  it('that is outside the watch filter holds up no Cluster', async () => {
    const watched = [clusterClass(), cluster({ entries: [] })];
    for (const { metadata } of watched) metadata.labels = { 'cluster.x-k8s.io/watch-filter': 'blue' };
    const config = { clusterApi: { watchFilter: 'blue' } };
    const test = await topologyRig({ objects: [extensionConfig(), ...watched], config });
    onTestFinished(() => test.stop());
    expect(await test.says()).toBe('ReconcileSucceeded');
  });

  it('that is not up yet holds its Clusters, and none of its hooks is skipped', async () => {
    let isUp = false;
    const up = extension({ first: { hook: 'BeforeClusterCreate', answer: () => ({}) } });
    const outside = { fetch: (...args) => (isUp ? up.fetch(...args) : new Response('', { status: 503 })) };
    const objects = [extensionConfig(), clusterClass(), cluster({ entries: [] })];
    const test = await topologyRig({ outside, objects });
    onTestFinished(() => test.stop());
    await test.advance('5s');
    expect([await test.says(), await test.list(Plane)]).toEqual([expect.stringContaining('ExtensionConfig ext'), []]);

    isUp = true;
    await test.advance('1m');
    expect([await test.says(), up.calls.at(-1).name]).toEqual(['ReconcileSucceeded', 'first']);
  });

  it('that is paused before its first discovery holds up no Cluster', async () => {
    const paused = extensionConfig();
    paused.metadata.annotations = { 'cluster.x-k8s.io/paused': '' };
    const test = await topologyRig({ objects: [paused, clusterClass(), cluster({ entries: [] })] });
    onTestFinished(() => test.stop());
    expect(await test.says()).toBe('ReconcileSucceeded');
  });
});
