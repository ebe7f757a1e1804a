import { createHash } from 'node:crypto';
import { Cluster, ClusterResourceSet, ClusterResourceSetBinding } from 'evenkeel/cluster-api';
import { ConfigMap, CustomResourceDefinition, Namespace, Secret, Service } from 'evenkeel/kinds';
import { describe, expect, it } from 'vitest';
import { annotate, despiteFailure, ownersOf, PAUSED } from './marks.ts';
import { named, nameOf, Plane, ref, rig, Site } from './rig.ts';

const TYPE = 'addons.cluster.x-k8s.io/resource-set';
const text = ({ apiVersion, kind }, metadata, more = {}) => JSON.stringify({ apiVersion, kind, metadata, ...more });
const page = (name, data = {}, namespace = 'default') => text(ConfigMap, { name, namespace }, { data });

const source = (r, name, data) => r.apply(ConfigMap, { ...named(name), data });
function applySet(r, sources, spec = {}, name = 'set') {
  const resources = sources.map((each) => (typeof each === 'string' ? { kind: 'ConfigMap', name: each } : each));
  return r.apply(ClusterResourceSet, {
    ...named(name),
    spec: { clusterSelector: { matchLabels: { env: 'test' } }, resources, ...spec },
  });
}

/** A rig whose Cluster has got the ConfigMap `a` from the source `one`. */
async function delivered(spec = {}) {
  const r = await rig();
  await source(r, 'one', { all: page('a', { v: '1' }) });
  await applySet(r, ['one'], spec);
  return r;
}

const pagesOf = async (r, namespace = 'default') =>
  (await r.workload.list(ConfigMap, { namespace })).map(nameOf).filter((name) => name !== 'kube-root-ca.crt');
const verdictOf = (r) => r.says(ClusterResourceSet, 'set', 'ResourcesApplied');
const messageOf = (r) => r.message(ClusterResourceSet, 'set', 'ResourcesApplied');
const recordsOf = async (r) => (await r.get(ClusterResourceSetBinding, 'demo')).spec.bindings[0].resources;

describe('A ClusterResourceSet', () => {
  it('says nothing until a Cluster matches, and again when none does', async () => {
    const r = await delivered({ clusterSelector: { matchExpressions: [{ key: 'cni', operator: 'Exists' }] } });
    expect([await verdictOf(r), await pagesOf(r), await r.names(ClusterResourceSetBinding)]).toEqual([
      undefined,
      [],
      [],
    ]);
    await r.patch(Cluster, 'demo', { metadata: { labels: { cni: 'yes' } } });
    expect([await verdictOf(r), await pagesOf(r)]).toEqual(['True/Applied', ['a']]);
    await r.patch(Cluster, 'demo', { metadata: { labels: { cni: null } } });
    expect([await verdictOf(r), await pagesOf(r)]).toEqual([undefined, ['a']]);
    await r.delete(ClusterResourceSet, 'set');
    for (const kind of [ClusterResourceSet, ClusterResourceSetBinding]) expect(await r.names(kind)).toEqual([]);
    expect(await r.get(ConfigMap, 'one')).toBeUndefined();
  });

  it('applies its sources in their order, each by its sorted keys, and records the hash of the values', async () => {
    const r = await rig();
    const values = [`[${page('a', { from: 'first' })}]`, `---\n${page('a', { from: 'second' })}\n---\n${page('b')}\n`];
    await r.apply(Secret, { ...named('z'), type: TYPE, data: { y: btoa(values[1]), x: btoa(values[0]) } });
    await r.apply(ConfigMap, {
      ...named('one'),
      data: { all: page('a', { from: 'third' }) },
      binaryData: { more: btoa(page('c')) },
    });
    await applySet(r, [{ kind: 'Secret', name: 'z' }, 'one']);
    expect([await pagesOf(r), (await r.workload.get(ConfigMap, 'a')).data]).toEqual([['a', 'b'], { from: 'first' }]);
    const hash = `sha256:${createHash('sha256').update(values.join('')).digest('hex')}`;
    expect(await recordsOf(r)).toMatchObject([
      { kind: 'Secret', name: 'z', hash, applied: true },
      { name: 'one', applied: true },
    ]);
    expect(ownersOf(await r.get(Secret, 'z'))).toEqual(['ClusterResourceSet/set']);
  });

  it('applies an object that comes before its namespace and its CRD', async () => {
    const r = await rig();
    const Route = { apiVersion: 'net.example.com/v1', kind: 'Route' };
    const versions = [{ name: 'v1', served: true, storage: true, schema: { openAPIV3Schema: { type: 'object' } } }];
    const spec = {
      group: 'net.example.com',
      scope: 'Namespaced',
      names: { kind: 'Route', plural: 'routes' },
      versions,
    };
    const objects = [
      text(Route, { name: 'a', namespace: 'net' }),
      text(CustomResourceDefinition, { name: 'routes.net.example.com' }, { spec }),
      // Charts often give every object a namespace.
      text(Namespace, { name: 'net', namespace: 'net' }),
      text(ConfigMap, { name: 'bare' }),
    ];
    await source(r, 'one', { all: `[${objects.join()}]` });
    await applySet(r, ['one']);
    expect([await messageOf(r), await verdictOf(r), await pagesOf(r)]).toEqual(['', 'True/Applied', ['bare']]);
    expect((await r.workload.list(Route, { namespace: 'net' })).map(nameOf)).toEqual(['a']);
  });

  it.each(['ApplyOnce', 'Reconcile'])('repairs no drift under %s, even after a restart', async (strategy) => {
    const r = await delivered({ strategy });
    const records = await recordsOf(r);
    await r.workload.delete(ConfigMap, 'a');
    await r.restart();
    await r.advance('2h');
    expect([await pagesOf(r), await recordsOf(r), await verdictOf(r)]).toEqual([[], records, 'True/Applied']);
  });

  it('applies under ApplyOnce a source that is added, and no change to one that is applied', async () => {
    const r = await delivered();
    await source(r, 'one', { all: page('b') });
    await source(r, 'two', { all: page('c') });
    await applySet(r, ['one', 'two']);
    expect(await pagesOf(r)).toEqual(['a', 'c']);
  });

  it('removes under Reconcile the fields that a manifest drops, but not those of others, and no object', async () => {
    const r = await delivered({ strategy: 'Reconcile' });
    const finalizers = ['example.com/keep'];
    await r.workload.patch(ConfigMap, 'a', { metadata: { labels: { by: 'hand' }, finalizers }, data: { w: '1' } });
    await source(r, 'one', { all: page('a', { v: '1', old: '1' }) });
    const secret = (stringData) => text(Secret, { name: 's', namespace: 'default' }, { stringData });
    await source(r, 'one', { all: page('a', { v: '2' }), more: secret({ old: '1' }) });
    const { metadata, data } = await r.workload.get(ConfigMap, 'a');
    expect([metadata.labels, metadata.finalizers, data]).toEqual([{ by: 'hand' }, finalizers, { v: '2', w: '1' }]);
    await source(r, 'one', { more: secret({ new: '2' }) });
    expect([await pagesOf(r), (await r.workload.get(Secret, 's')).data]).toEqual([['a'], { new: btoa('2') }]);
    expect(await verdictOf(r)).toBe('True/Applied');
  });

  it.each([
    ['ApplyOnce', 53],
    ['Reconcile', 54],
  ])(
    'meets under %s a Service that exists with its fixed address, and tells that from a clash',
    async (strategy, port) => {
      const r = await rig();
      const spec = (number) => ({ clusterIP: '10.96.0.10', ports: [{ port: number }] });
      const service = (name) => ({ all: text(Service, { name, namespace: 'default' }, { spec: spec(54) }) });
      await r.workload.apply(Service, { ...named('dns'), spec: spec(53) });
      await source(r, 'one', service('other'));
      await despiteFailure(applySet(r, ['one'], { strategy }));
      expect(await messageOf(r)).toContain('already allocated');
      await source(r, 'one', service('dns'));
      expect([await verdictOf(r), (await r.workload.get(Service, 'dns')).spec.ports]).toMatchObject([
        'True/Applied',
        [{ port }],
      ]);
    },
  );

  it('applies nothing while a Secret has the wrong type', async () => {
    const r = await rig();
    const secret = { ...named('two'), data: { all: btoa(page('b')) } };
    await source(r, 'one', { all: page('a') });
    await r.apply(Secret, secret);
    await applySet(r, ['one', { kind: 'Secret', name: 'two' }]);
    expect([await verdictOf(r), await pagesOf(r), ownersOf(await r.get(Secret, 'two'))]).toEqual([
      'False/WrongSecretType',
      [],
      [],
    ]);
    expect(await messageOf(r)).toContain('Secret two');
    await r.delete(Secret, 'two');
    await r.apply(Secret, { ...secret, type: TYPE });
    expect([await verdictOf(r), await pagesOf(r)]).toEqual(['True/Applied', ['a', 'b']]);
  });

  it.each([
    ['is missing', null, /ConfigMap bad does not exist/, []],
    ['has no data', undefined, /ConfigMap bad has no data/, []],
    ['cannot be parsed', { all: 'a: [' }, /ConfigMap bad, key all/, []],
    [
      'has an object that is refused',
      { all: `[${page('NO')},${page('c')}]` },
      /Cluster demo: ConfigMap bad: .*NO/,
      ['c'],
    ],
    [
      'has an unknown kind',
      { all: text({ apiVersion: 'a.example.com/v1', kind: 'Odd' }, { name: 'x' }) },
      /ConfigMap bad: .*Odd/,
      [],
    ],
    ['needs a missing namespace', { all: page('x', {}, 'nowhere') }, /ConfigMap bad: .*nowhere/, []],
  ])('names a source that %s, applies the rest, and recovers', async (_, data, message, spared) => {
    const r = await rig();
    if (data !== null) await source(r, 'bad', data);
    await source(r, 'one', { all: page('a') });
    await despiteFailure(applySet(r, ['bad', 'one']));
    expect([await verdictOf(r), await messageOf(r), await pagesOf(r)]).toEqual([
      'False/NotApplied',
      expect.stringMatching(message),
      ['a', ...spared],
    ]);
    expect((await recordsOf(r)).map(({ applied }) => applied)).toEqual(data === null ? [true] : [false, true]);
    expect((await r.get(ClusterResourceSet, 'set')).status.observedGeneration).toBeUndefined();
    await source(r, 'bad', { all: page('b') });
    expect([await verdictOf(r), await pagesOf(r), r.findings()]).toEqual(['True/Applied', ['a', 'b', ...spared], []]);
    expect((await r.get(ClusterResourceSet, 'set')).status.observedGeneration).toBe(1);
  });

  it.each([
    [{}, 'spec.clusterSelector is empty'],
    [{ matchExpressions: [{ key: 'env', operator: 'Like' }] }, 'spec.clusterSelector: '],
  ])('names the selector %j, applies nothing, and recovers', async (clusterSelector, message) => {
    const r = await rig();
    await source(r, 'one', { all: page('a') });
    await despiteFailure(applySet(r, ['one'], { clusterSelector }));
    expect([await verdictOf(r), await messageOf(r), await pagesOf(r)]).toEqual([
      'False/InternalError',
      expect.stringContaining(message),
      [],
    ]);
    await applySet(r, ['one']);
    expect([await verdictOf(r), r.findings()]).toEqual(['True/Applied', []]);
  });

  it('names a Cluster that is not up, serves the others meanwhile, and then that one', async () => {
    const r = await rig();
    await r.apply(Site, { ...named('cold'), spec: {} });
    const spec = { infrastructureRef: ref(Site, 'cold'), controlPlaneRef: ref(Plane, 'cold') };
    await r.apply(Cluster, { ...named('cold', { labels: { env: 'test' } }), spec });
    await source(r, 'one', { all: page('a') });
    await applySet(r, ['one']);
    expect([await verdictOf(r), await messageOf(r), await pagesOf(r)]).toEqual([
      'False/InternalError',
      'Cluster cold: waiting for the infrastructure',
      ['a'],
    ]);
    await r.status(Site, 'cold', { initialization: { provisioned: true } });
    expect(await messageOf(r)).toMatch(/^Cluster cold: .*cold-kubeconfig/);
    await r.connect('cold');
    expect([await verdictOf(r), await r.names(ClusterResourceSetBinding)]).toEqual(['True/Applied', ['cold', 'demo']]);
  });

  it("heeds its own pause and not its Cluster's, and keeps its entry while its deletion is paused", async () => {
    const r = await delivered({ strategy: 'Reconcile' });
    await r.patch(Cluster, 'demo', { spec: { paused: true } });
    await source(r, 'one', { all: page('b') });
    expect([await r.says(ClusterResourceSet, 'set', 'Paused'), await pagesOf(r)]).toEqual([
      'False/NotPaused',
      ['a', 'b'],
    ]);
    await annotate(r, ClusterResourceSet, 'set', PAUSED);
    await source(r, 'one', { all: page('c') });
    await r.delete(ClusterResourceSet, 'set');
    expect([await r.says(ClusterResourceSet, 'set', 'Paused'), await pagesOf(r)]).toEqual(['True/Paused', ['a', 'b']]);
    expect(await recordsOf(r)).toHaveLength(1);
    await annotate(r, ClusterResourceSet, 'set', PAUSED, null);
    expect([await r.names(ClusterResourceSet), await r.names(ClusterResourceSetBinding)]).toEqual([[], []]);
  });
});

describe('A ClusterResourceSetBinding', () => {
  it('goes as soon as its Cluster is being deleted, and the set no longer counts that Cluster', async () => {
    const r = await delivered();
    await annotate(r, Cluster, 'demo', PAUSED);
    await r.delete(Cluster, 'demo');
    expect([await r.names(Cluster), await r.names(ClusterResourceSetBinding), await verdictOf(r)]).toEqual([
      ['demo'],
      [],
      undefined,
    ]);
  });

  it('goes if it has no Cluster', async () => {
    const r = await delivered();
    const spec = { clusterName: 'gone', bindings: [{ clusterResourceSetName: 'set' }] };
    await r.apply(ClusterResourceSetBinding, { ...named('gone'), spec });
    expect(await r.names(ClusterResourceSetBinding)).toEqual(['demo']);
  });
});
