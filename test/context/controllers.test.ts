import { APIService, ConfigMap, Secret } from 'evenkeel/kinds';
import { describe, expect, it, onTestFinished } from 'vitest';
import { CRD } from '../support/admin.ts';
import { call } from '../support/server.ts';
import { gate, lacksServer, newKind, uniqueName, Widget, world } from '../support/world.ts';

const finalizersOf = async (w) => (await w.get(Widget, 'a'))?.metadata.finalizers;
const held = { metadata: { finalizers: ['example.com/other'] } };

describe.skipIf(lacksServer())('Finalizing', () => {
  it('stores the finalizer before the first reconcile, and removes only that entry, after the conditions', async () => {
    const w = await world();
    let atFirst;
    const { uid } = (await w.create(Widget, 'a', held)).metadata;
    await w.run(({ metadata }) => (atFirst ??= metadata.finalizers), {
      finalizer: 'example.com/ours',
      finalize: (_, ctx) => (ctx.condition({ type: 'Deleted', status: true, reason: 'Done' }), 'done'),
    });
    expect(atFirst).toEqual(['example.com/other', 'example.com/ours']);
    const runs = w.runs.length;
    await w.delete(Widget, 'a');
    expect([await finalizersOf(w), w.runs.length, w.operator.keys()]).toEqual([['example.com/other'], runs, []]);
    const [conditions, removal] = w.proxy.writes().slice(1);
    expect([conditions.subresource, JSON.parse(removal.body).metadata]).toEqual([
      'status',
      { uid, resourceVersion: expect.any(String), finalizers: ['example.com/other'] },
    ]);
  });

  it('names the finalizer after the controller by default', async () => {
    const w = await world();
    await w.create(Widget, 'a');
    await w.run(() => {}, { finalize: () => 'done' });
    expect(await finalizersOf(w)).toEqual(['evenkeel/test']);
  });

  it('keeps a finalizer that another writer adds unseen, while it adds its own', async () => {
    const w = await world();
    await w.create(Widget, 'a');
    w.proxy.lag('widgets');
    w.proxy.inject({ verb: 'patch' }, ({ pass }) => w.aside.patch(Widget, 'a', held).then(() => pass()), 1);
    await w.run(() => {}, { finalize: () => 'done' });
    expect([await finalizersOf(w), w.complaints]).toEqual([['example.com/other', 'evenkeel/test'], []]);
  });

  it("holds the object while finalize returns anything but 'done'", async () => {
    const w = await world();
    await w.create(Widget, 'a');
    await w.run(() => {}, { finalize: () => {} });
    await w.delete(Widget, 'a');
    expect(await finalizersOf(w)).toEqual(['evenkeel/test']);
    expect(w.complaints).toMatchObject([{ msg: expect.stringContaining("finalize must return 'done'") }]);
  });

  it('runs nothing for a deleting object without finalize', async () => {
    const w = await world();
    await w.create(Widget, 'a', held);
    await w.run(() => {});
    await w.delete(Widget, 'a');
    await w.patch(Widget, 'a', { spec: { size: 1 } });
    expect([w.runs.length, w.proxy.writes()]).toEqual([1, []]);
  });

  it('runs finalize without holding the object when the finalizer is false, even if the object goes at once', async () => {
    const w = await world();
    const finalized = [];
    await Promise.all([w.create(Widget, 'a', held), w.create(Widget, 'unheld')]);
    await w.run(() => {}, {
      finalizer: false,
      finalize: ({ metadata }) => (finalized.push([metadata.name, metadata.finalizers?.length]), 'done'),
    });
    await w.delete(Widget, 'a');
    await w.delete(Widget, 'unheld');
    await w.patch(Widget, 'a', { metadata: { finalizers: null } });
    expect([finalized, w.proxy.writes(), w.operator.keys()]).toEqual([
      [
        ['a', 1],
        ['unheld', undefined],
        ['a', undefined],
      ],
      [],
      [],
    ]);
  });

  it('reconciles only matching objects; one that stops matching keeps its finalizer, and is finalized', async () => {
    const w = await world();
    const finalized = [];
    await Promise.all([w.create(Widget, 'a', { metadata: { labels: { ours: 'yes' } } }), w.create(Widget, 'b')]);
    await w.run(() => {}, { labels: 'ours', finalize: ({ metadata }) => (finalized.push(metadata.name), 'done') });
    const runs = w.runs.length;
    await w.patch(Widget, 'a', { metadata: { labels: null } });
    expect([await finalizersOf(w), w.runs.length, w.runsOf('b')]).toEqual([['evenkeel/test'], runs, 0]);
    await Promise.all([w.delete(Widget, 'a'), w.delete(Widget, 'b')]);
    expect([finalized, await w.names(Widget)]).toEqual([['a'], []]);
  });

  it('converges what changed and was deleted while it was not running, with no further event', async () => {
    const w = await world();
    const start = () => w.run(({ spec }, ctx) => ctx.status({ size: spec.size }), { finalize: () => 'done' });
    await Promise.all([w.create(Widget, 'a'), w.create(Widget, 'b')]);
    await start();
    await w.stop();
    await Promise.all([w.delete(Widget, 'a'), w.patch(Widget, 'b', { spec: { size: 2 } })]);
    await start();
    expect(await w.list(Widget)).toMatchObject([{ metadata: { name: 'b' }, status: { size: 2 } }]);
  });

  it('retries a failed finalize with finalizer: false, when the object goes while it runs', async () => {
    const w = await world();
    await w.create(Widget, 'a', { metadata: { finalizers: ['example.com/other'] } });
    const go = gate();
    let calls = 0;
    const finalize = async () => {
      if (++calls > 1) return 'done';
      await go;
      throw new Error('the cloud hiccups');
    };
    await w.run(() => {}, { finalizer: false, finalize });
    await w.delete(Widget, 'a');
    await w.patch(Widget, 'a', { metadata: { finalizers: null } });
    go.open();
    await w.pass(5000);
    expect(calls).toBe(2);
  });
});

describe.skipIf(lacksServer())("A controller's kinds", () => {
  it('reconciles Secrets whole, though it watches only their metadata', async () => {
    const w = await world();
    const seen = [];
    await w.create(Secret, 'x', { data: { a: 'MQ==' } });
    await w.run(({ data }) => seen.push(data.a), { for: Secret });
    await w.patch(Secret, 'x', { data: { a: 'Mg==' } });
    expect(seen).toEqual(['MQ==', 'Mg==']);
  });

  it('runs for the metadata of every matching kind, as kinds come and go', async () => {
    const w = await world();
    const Gadget = newKind();
    const seen = [];
    await w.create(ConfigMap, 'x', { data: { a: 'b' } });
    const kinds = ({ apiVersion, kind }) =>
      apiVersion === Gadget.apiVersion || kind === 'ConfigMap' || kind === 'TokenReview';
    await w.run((object) => seen.push([object.kind, Object.keys(object).sort().join()]), { for: { kinds } });
    await w.install(Gadget);
    await w.create(Gadget, 'y');
    await w.within(2000, () => seen.length === 2);
    expect(seen).toEqual([
      ['ConfigMap', 'apiVersion,kind,metadata'],
      ['Gadget', 'apiVersion,kind,metadata'],
    ]);

    await w.uninstall(Gadget);
    await w.pass(10_000);
    await w.settle();
    expect([w.operator.keys().map(({ name }) => name), w.proxy.watchesOf('gadgets'), w.findings]).toEqual([
      ['x'],
      [],
      [],
    ]);
  });

  it.each([
    ['aggregated', () => {}],
    [
      'group by group',
      (w) =>
        w.proxy.inject({ verb: 'other' }, ({ seen, pass }) => ((seen.headers.accept = 'application/json'), pass())),
    ],
  ])('discovers kinds %s though one API group is broken', { tags: ['real-only'] }, async (_, prepare) => {
    const w = await world();
    const group = `${uniqueName('broken')}.example.com`;
    // Its Service does not exist, so the server has nobody to ask.
    await w.create(APIService, `v1.${group}`, {
      spec: {
        group,
        version: 'v1',
        groupPriorityMinimum: 100,
        versionPriority: 1,
        insecureSkipTLSVerify: true,
        service: { namespace: w.namespace, name: 'absent' },
      },
    });
    onTestFinished(() => w.aside.delete(APIService, `v1.${group}`));
    const accept = 'application/json;g=apidiscovery.k8s.io;v=v2;as=APIGroupDiscoveryList';
    await expect
      .poll(async () => JSON.stringify((await call(w.server, 'GET', '/apis', undefined, { accept })).body))
      .toContain(group);
    await expect.poll(async () => (await call(w.server, 'GET', `/apis/${group}/v1`)).status).toBe(503);
    prepare(w);
    const [kinds, verdict] = await w.once(async (ctx) => [
      await ctx.kinds(),
      await ctx.list({ apiVersion: `${group}/v1`, kind: 'Thing' }).catch(String),
    ]);
    expect(kinds.find(({ kind }) => kind === 'Deployment')).toMatchObject({
      plural: 'deployments',
      subresources: { scale: { apiVersion: 'autoscaling/v1', kind: 'Scale' } },
    });
    expect(verdict).toContain('whose discovery fails');
  });

  it('keeps the kinds of a group whose discovery breaks', async () => {
    const w = await world();
    await w.create(Widget, 'a');
    w.ignoreOthersKinds();
    await w.run((_, ctx) => ctx.kinds());
    w.proxy.inject({ path: '/apis' }, async ({ seen, ask, reply }) => {
      delete seen.headers['if-none-match'];
      const document = JSON.parse((await ask()).body);
      document.items.find(({ metadata }) => metadata.name === 'test.example.com').versions = [
        { version: 'v1', freshness: 'Stale' },
      ];
      reply(200, document);
    });
    await w.pass(20_000);
    const before = w.runs.length;
    await w.patch(Widget, 'a', { spec: { size: 1 } });
    expect([w.runs.length, w.findings]).toEqual([before + 1, []]);
  });

  it('warns at the start of a declared permission that it lacks', { tags: ['real-only'] }, async () => {
    const w = await world();
    await w.grant(['list', 'watch'], Widget);
    await w.start([w.controller(() => {})], {
      user: w.restricted,
      permissions: [
        { kind: Widget, verbs: ['list'] },
        { kind: Widget, verbs: ['patch'], subresource: 'status' },
        { group: 'apps', verbs: ['get'] },
      ],
    });
    expect(w.complaints).toMatchObject([
      { msg: expect.stringContaining('may not patch widgets/status') },
      { msg: expect.stringContaining('may not get * (group apps)') },
    ]);
  });

  it('writes the status after the CRD has gained its status subresource', async () => {
    const w = await world();
    const Gadget = newKind();
    const [v1] = Gadget.crd.spec.versions;
    await w.install({
      ...Gadget,
      crd: { ...Gadget.crd, spec: { ...Gadget.crd.spec, versions: [{ ...v1, subresources: {} }] } },
    });
    await w.create(Gadget, 'a', { spec: { n: 1 } });
    await w.run((g, ctx) => ctx.status({ n: g.spec.n }), { for: Gadget });
    const [watch] = w.proxy.watchesOf('gadgets');
    await w.aside.patch(CRD, Gadget.crd.metadata.name, { spec: { versions: [v1] } });
    await expect.poll(() => w.proxy.watches.has(watch)).toBe(false);
    await w.pass(60_000);
    await w.patch(Gadget, 'a', { spec: { n: 2 } });
    await w.pass(60_000);
    expect([(await w.get(Gadget, 'a')).status, w.findings, w.complaints]).toEqual([{ n: 2 }, [], []]);
  });

  it('writes a field that was pruned, once the CRD has it', async () => {
    const w = await world();
    const Gadget = newKind();
    const [v1] = Gadget.crd.spec.versions;
    const root = v1.schema.openAPIV3Schema;
    const openAPIV3Schema = { ...root, properties: { ...root.properties, status: { type: 'object' } } };
    const versions = [{ ...v1, schema: { openAPIV3Schema } }];
    await w.install({ ...Gadget, crd: { ...Gadget.crd, spec: { ...Gadget.crd.spec, versions } } });
    await w.create(Gadget, 'a', { spec: { n: 1 } });
    await w.run((_, ctx) => ctx.status({ added: true }), { for: Gadget, resync: '30s' });
    const [watch] = w.proxy.watchesOf('gadgets');
    await w.aside.patch(CRD, Gadget.crd.metadata.name, { spec: { versions: [v1] } });
    await expect.poll(() => w.proxy.watches.has(watch)).toBe(false);
    await w.patch(Gadget, 'a', { spec: { n: 2 } });
    await w.pass(90_000);
    expect((await w.get(Gadget, 'a')).status).toEqual({ added: true });
  });
});
