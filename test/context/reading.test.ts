import { createTrigger, defineIndex, kind } from 'evenkeel';
import { ConfigMap, Namespace, Pod, Secret } from 'evenkeel/kinds';
import { describe, expect, it } from 'vitest';
import { times } from '../support/admin.ts';
import { lacksServer, newKind, Widget, world } from '../support/world.ts';

const names = { select: ({ metadata }) => metadata.name };

describe.skipIf(lacksServer())('Reading', () => {
  it('gives frozen, plain objects with their kind and without managed fields', async () => {
    const w = await world();
    const stored = await w.create(ConfigMap, 'x', { data: { a: 'b' } });
    const [listed] = await w.once((ctx) => ctx.list(kind('v1', 'ConfigMap')));
    expect(listed).toEqual({ ...stored, metadata: { ...stored.metadata, managedFields: undefined } });
    expect([listed, listed.data, listed.metadata].map(Object.isFrozen)).toEqual([true, true, true]);
  });

  it('lists sorted by namespace and name, in one namespace or all', async () => {
    const w = await world();
    const other = await w.elsewhere();
    const labels = { of: w.namespace };
    for (const name of ['b', 'a-b', 'a']) await w.create(ConfigMap, name, { metadata: { labels } });
    await other.create(ConfigMap, 'z', { metadata: { labels } });
    const lists = await w.once(
      (ctx) =>
        Promise.all(
          [{}, { namespace: other.namespace }, { allNamespaces: true }].map((where) =>
            ctx.list(ConfigMap, { ...where, ...names, labels }),
          ),
        ),
      { namespace: '' },
    );
    expect(lists).toEqual([['a', 'a-b', 'b'], ['z'], ['z', 'a', 'a-b', 'b']]);
  });

  it.each([false, true])('selects as the server does (live: %s)', async (live) => {
    const w = await world();
    const pod = (labels, nodeName) => ({
      metadata: { labels },
      spec: { nodeName, containers: [{ name: 'c', image: 'i' }] },
    });
    await Promise.all([
      w.create(Pod, 'a', pod({ x: '1' }, 'n1')),
      w.create(Pod, 'b', pod({ x: '2', y: '' }, 'n2')),
      w.create(Pod, 'c', pod({})),
    ]);
    const selectors = [
      ...['x=1', 'x==2', 'x!=1', 'x', '!x', 'x in (1, 2),y', 'x notin (2)', 'y=', ''].map((labels) => ({ labels })),
      ...['spec.nodeName=n1', 'spec.nodeName=', 'spec.nodeName!=n1,metadata.name!=c', 'spec.hostNetwork=false'].map(
        (fields) => ({ fields }),
      ),
    ];
    const ours = await w.once((ctx) =>
      Promise.all(selectors.map((selector) => ctx.list(Pod, { ...selector, ...names, live }))),
    );
    const theirs = selectors.map(({ labels = '', fields = '' }) =>
      w.names(Pod, { labelSelector: labels, fieldSelector: fields }),
    );
    expect(ours).toEqual(await Promise.all(theirs));
  });

  it('selects live by a field that the server cannot select by', async () => {
    const w = await world();
    await Promise.all([w.create(ConfigMap, 'x', { data: { a: '1' } }), w.create(ConfigMap, 'y', { data: { a: '2' } })]);
    expect(await w.once((ctx) => ctx.list(ConfigMap, { fields: { 'data.a': '2' }, live: true, ...names }))).toEqual([
      'y',
    ]);
  });

  it('lists only what the object owns', async () => {
    const w = await world();
    await w.create(ConfigMap, 'other');
    const owned = await w.once(async (ctx) => {
      await ctx.create(ConfigMap, { metadata: { name: 'ours' } });
      return ctx.list(ConfigMap, { owned: true, ...names });
    });
    expect(owned).toEqual(['ours']);
  });

  it('leaves out of an index only the object that its function fails on, and says so', async () => {
    const w = await world();
    const byTeam = defineIndex(ConfigMap, ({ data }) => [data.team]);
    await Promise.all([w.create(ConfigMap, 'good', { data: { team: 'a' } }), w.create(ConfigMap, 'empty')]);
    expect(await w.once((ctx) => ctx.list(ConfigMap, { index: byTeam, value: 'a', ...names }))).toEqual(['good']);
    expect(w.complaints).toMatchObject([
      { name: 'empty', msg: expect.stringContaining('an index of ConfigMap fails') },
    ]);
  });

  it.each([ConfigMap, Secret])('wakes a reader of a $kind only when its projection changes', async (Kind) => {
    const w = await world();
    const seen = [];
    await Promise.all([w.create(Widget, 'a'), w.create(Kind, 'x', { data: { read: 'AA==', unread: 'AA==' } })]);
    await w.run(async (_, ctx) => {
      const select = ({ data }) => ({ read: data.read });
      seen.push([await ctx.get(Kind, 'x', { select }), await ctx.list(Kind, { select })]);
    });
    await w.pass(20_000);
    await w.patch(Kind, 'x', { data: { unread: 'BB==' } });
    await w.patch(Kind, 'x', { data: { unread: 'CC==' } });
    await w.patch(Kind, 'x', { data: { read: 'AQ==' } });
    expect(seen).toEqual(['AA==', 'AQ=='].map((read) => [{ read }, [{ read }]]));
  });

  it('takes select on a write too', async () => {
    const w = await world();
    const seen = [];
    await w.create(Widget, 'a');
    await w.run(async (_, ctx) =>
      seen.push(
        await ctx.apply(ConfigMap, { metadata: { name: 'x' }, data: { a: '1' } }, { select: ({ data }) => data.b }),
      ),
    );
    seen.length = 0;
    await w.patch(ConfigMap, 'x', { data: { c: '3' } });
    await w.patch(ConfigMap, 'x', { data: { b: '2' } });
    expect(seen).toEqual(['2']);
  });

  it('finds Secrets by what only their bodies show, with one list for many', async () => {
    const w = await world();
    await times(10, (i) =>
      w.aside.create(Secret, `s${i}`, { type: i === 7 ? 'example.com/special' : 'Opaque', data: { a: btoa(i) } }),
    );
    const byValue = defineIndex(Secret, ({ data }) => [atob(data.a)]);
    const found = await w.once(async (ctx) => [
      await ctx.list(Secret, { index: byValue, value: '3', ...names }),
      await ctx.list(Secret, { fields: { type: 'example.com/special' }, ...names }),
    ]);
    expect([found, w.proxy.requests({ verb: 'get' })]).toEqual([[['s3'], ['s7']], []]);
  });

  it('asks the server for a live read, and tracks it', async () => {
    const w = await world();
    const seen = [];
    await Promise.all([w.create(Widget, 'a'), w.create(ConfigMap, 'x', { data: { v: '1' } })]);
    await w.run(async (_, ctx) => seen.push((await ctx.get(ConfigMap, 'x', { live: true }))?.data.v));
    const catchUp = w.proxy.lag('configmaps');
    await w.patch(ConfigMap, 'x', { data: { v: '2' } });
    await w.patch(Widget, 'a', { spec: { size: 1 } });
    expect(seen.at(-1)).toBe('2');
    catchUp();
    await w.delete(ConfigMap, 'x');
    expect(seen.at(-1)).toBeUndefined();
  });

  it('reads discovery as a tracked read', async () => {
    const w = await world();
    const Gadget = newKind('Gadget', { scope: 'Cluster' });
    let found;
    await w.create(Widget, 'a');
    await w.run(
      async (_, ctx) =>
        (found = (await ctx.kinds()).filter(
          ({ apiVersion, kind }) => apiVersion === Gadget.apiVersion || kind === 'HorizontalPodAutoscaler',
        )),
    );
    expect(found).toMatchObject([
      { apiVersion: 'autoscaling/v2', group: 'autoscaling', plural: 'horizontalpodautoscalers', namespaced: true },
    ]);
    await w.install(Gadget);
    await w.within(2000, () => found.length === 2);
    expect(found[0]).toMatchObject({
      kind: 'Gadget',
      namespaced: false,
      verbs: expect.arrayContaining(['watch']),
      subresources: { status: { kind: 'Gadget' } },
    });
  });

  it('answers whether a time has passed, and wakes the key when it has', async () => {
    const w = await world();
    const answers = [];
    await w.create(Widget, 'a');
    await w.run((_, ctx) =>
      answers.push([ctx.now() % 1e5, ctx.passed('2030-01-01T00:00:30Z'), ctx.passed(new Date('2030-01-01T00:01:00Z'))]),
    );
    const start = answers[0][0];
    await w.pass(600_000);
    expect(answers).toEqual([
      [start, false, false],
      [start + 30_000, true, false],
      [start + 60_000, true, true],
    ]);
  });

  it('wakes after a duration, unless a later run no longer asks', async () => {
    const w = await world();
    await w.create(Widget, 'a');
    await w.run(({ spec }, ctx) => spec.size ?? ctx.wakeAfter('1m30s'));
    await w.pass(100_000);
    await w.patch(Widget, 'a', { spec: { size: 1 } });
    await w.pass(600_000);
    expect(w.gaps).toEqual([90_000, 10_000]);
  });

  it('retries a wait after a minute, or as it is told', async () => {
    const w = await world();
    await w.create(Widget, 'a');
    await w.run((_, ctx) => ctx.wait('the cloud', w.runs.length > 1 ? { retry: '5s' } : undefined));
    await w.pass(70_000);
    expect([w.gaps, w.parked[0].waitsFor, w.complaints]).toEqual([[60_000, 5000, 5000], 'the cloud', []]);
  });

  it("wakes only the readers of a trigger's key", async () => {
    const w = await world();
    const cloud = createTrigger();
    await Promise.all([w.create(Widget, 'a'), w.create(Widget, 'b')]);
    await w.run(({ metadata }, { track }) => track(cloud, metadata.name));
    cloud.notify('a');
    cloud.notify('nobody');
    await w.quiet();
    expect([w.runsOf('a'), w.runsOf('b')]).toEqual([2, 1]);
  });

  it('finishes the other calls of a Promise.all when one of them parks', async () => {
    const w = await world();
    await w.create(Widget, 'a');
    await w.run((_, ctx) =>
      Promise.all([ctx.need(Widget, 'absent'), ctx.apply(ConfigMap, { metadata: { name: 'x' } })]),
    );
    expect([await w.names(ConfigMap), w.parked.length, w.complaints]).toEqual([['x'], 1, []]);
  });

  it('wants a namespace where the reconciled object has none to give', async () => {
    const w = await world();
    let verdicts;
    await w.create(ConfigMap, 'x');
    const reconcile = async (_, ctx) =>
      (verdicts = [await ctx.get(ConfigMap, 'x').catch(String), await ctx.list(ConfigMap, names)]);
    await w.run(reconcile, { for: Namespace, labels: { 'kubernetes.io/metadata.name': w.namespace } });
    expect(verdicts).toEqual([expect.stringContaining('give the namespace of the ConfigMap'), ['x']]);
  });

  it.each(['../secrets/x', 'x/status', '..', '.', 'a%2Fb', ''])(
    "never lets the name %j alter a request's path",
    async (name) => {
      const w = await world();
      const verdicts = await w.once((ctx) =>
        Promise.allSettled([
          ctx.get(ConfigMap, name, { live: true }),
          ctx.get(ConfigMap, 'x', { live: true, namespace: name }),
          ctx.list(ConfigMap, { live: true, namespace: name }),
          ctx.apply(ConfigMap, { metadata: { name } }),
          ctx.patch(ConfigMap, name, { data: {} }),
          ctx.patch(ConfigMap, 'x', { data: {} }, { subresource: name }),
          ctx.delete(ConfigMap, name),
        ]),
      );
      expect(verdicts.map(({ reason }) => reason.name)).toEqual(Array(7).fill('UsageError'));
      expect(w.proxy.seen.filter(({ verb, plural }) => verb !== 'other' && plural !== 'widgets')).toEqual([]);
    },
  );

  it('escapes a name with ? or #', async () => {
    const w = await world();
    await w.create(ConfigMap, 'x');
    const answers = await w.once(async (ctx) => [
      await ctx.get(ConfigMap, 'x?watch=1', { live: true }),
      await ctx.delete(ConfigMap, 'x#y'),
    ]);
    expect([answers, await w.names(ConfigMap)]).toEqual([[undefined, { gone: true }], ['x']]);
  });

  it.each([
    [(ctx) => ctx.get(ConfigMap, 'x', { namepsace: 'a' }), 'ctx.get has no option "namepsace"'],
    [(ctx) => ctx.get('ConfigMap', 'x'), 'must be a kind'],
    [(ctx) => ctx.list(ConfigMap, { labels: 'a in b' }), 'not a label key'],
    [(ctx) => ctx.list(ConfigMap, { labels: { a: undefined } }), 'label a has a value that is not a string'],
    [(ctx) => ctx.list(ConfigMap, { value: 'a' }), '"index" together with'],
    [
      (ctx) => ctx.list(ConfigMap, { index: defineIndex(Pod, () => []), value: 'a' }),
      'an index of v1/Pod cannot list v1/ConfigMap',
    ],
    [(ctx) => ctx.list(ConfigMap, { namespace: 'a', allNamespaces: true }), 'not both'],
    [(ctx) => ctx.passed('tomorrow'), 'RFC 3339'],
    [(ctx) => ctx.wakeAfter('5 minutes'), 'not a duration'],
    [(ctx) => ctx.track({}, 'a'), 'createTrigger'],
  ])('refuses a wrong call with its cause: %s', async (call, message) => {
    const w = await world();
    await expect(w.once(call)).rejects.toThrow(message);
  });

  it('does not wake a list of Secrets by type for a Secret of another type', async () => {
    const w = await world();
    await w.create(Widget, 'a');
    await w.create(Secret, 'other', { stringData: { v: '0' } });
    await w.run((_, ctx) => ctx.list(Secret, { fields: { type: 'cluster.x-k8s.io/secret' } }));
    await w.settle();
    const before = w.runs.length;
    for (let i = 1; i <= 5; i++) await w.patch(Secret, 'other', { stringData: { v: String(i) } });
    expect(w.runs.length - before).toBe(0);
  });
});
