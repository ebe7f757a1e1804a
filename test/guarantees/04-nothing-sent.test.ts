import { ConfigMap, Deployment, Pod, Secret, Service } from 'evenkeel/kinds';
import { describe, expect, it } from 'vitest';
import { serveMutatingWebhook } from '../support/webhook.ts';
import { lacksServer, Widget, world } from '../support/world.ts';

const labels = { app: 'x' };
const deployment = (container = {}, pod = {}) => ({
  metadata: { name: 'x' },
  spec: {
    replicas: 0,
    paused: false,
    selector: { matchLabels: labels },
    template: { metadata: { labels }, spec: { containers: [{ name: 'c', image: 'i', ...container }], ...pod } },
  },
});
const env = (...names) => ({ env: names.map((name) => ({ name, value: '' })) });
const ports = (...list) => ({ metadata: { name: 'x' }, spec: { ports: list } });
const named = (fields) => ({ ...fields, metadata: { name: 'x', ...fields.metadata } });

/** The writes of a first start, of a second run in it, and of a restart with `later` as the reconciler. */
async function writesOf(w, reconcile, later = reconcile) {
  await w.create(Widget, 'a');
  await w.run(reconcile);
  const first = w.proxy.writes().length;
  await w.patch(Widget, 'a', { metadata: { labels: { touched: 'yes' } } });
  const again = w.proxy.writes().length - first;
  await w.stop();
  await w.run(later);
  await w.patch(Widget, 'a', { metadata: { labels: { touched: 'twice' } } });
  expect(w.complaints).toEqual([]);
  return [first, again, w.proxy.writes().length - first - again];
}

describe.skipIf(lacksServer())('4. Nothing to change, nothing sent', () => {
  it.each([
    ['a ConfigMap', ConfigMap, named({ data: { a: 'b', constructor: 'c' }, metadata: { labels: {} } })],
    ['a Secret with stringData', Secret, named({ stringData: { a: 'b' } })],
    [
      'a Deployment with defaults, zero values and empty lists',
      Deployment,
      deployment({ ...env('A', 'B'), ports: [], args: [], resources: {} }, { volumes: [] }),
    ],
    [
      'a Service whose key has a default',
      Service,
      ports({ name: 'a', port: 53 }, { name: 'b', port: 53, protocol: 'UDP' }),
    ],
    ['a set', ConfigMap, named({ metadata: { finalizers: ['a.example.com/x', 'b.example.com/x'] } })],
    ['a custom resource', Widget, named({ spec: { list: [{ a: 1 }], none: [], map: {}, deep: { er: false } } })],
  ])('skips an apply of %s, also after a restart', async (_, kind, manifest) => {
    const w = await world();
    expect(await writesOf(w, ({ metadata }, ctx) => metadata.name === 'a' && ctx.apply(kind, manifest))).toEqual([
      1, 0, 0,
    ]);
  });

  it.each([
    [
      'patch',
      (_, ctx) => ctx.patch(ConfigMap, 'there', { data: { a: 'b', gone: null }, metadata: { labels: { gone: null } } }),
    ],
    [
      'update',
      async (_, ctx) => ctx.update(ConfigMap, await ctx.need(ConfigMap, 'there'), (draft) => (draft.data = { a: 'b' })),
    ],
    ['status', (_, ctx) => ctx.status({ list: [1], deep: { a: 'b' }, gone: null })],
    ['condition', (_, ctx) => ctx.condition({ type: 'Ready', status: true, reason: 'Fine' })],
    ['patch of a scale', (_, ctx) => ctx.patch(Deployment, 'x', { spec: { replicas: 2 } }, { subresource: 'scale' })],
  ])('skips a %s that would change nothing, also after a restart', async (_, reconcile) => {
    const w = await world();
    await Promise.all([w.create(ConfigMap, 'there'), w.create(Deployment, 'x', deployment())]);
    expect(await writesOf(w, reconcile)).toEqual([1, 0, 0]);
  });

  it.each([
    [
      'apply',
      (_, ctx) => ctx.apply(Deployment, deployment({ resources: { limits: { cpu: '1000m' } } }), { owner: false }),
    ],
    ['patch', (_, ctx) => ctx.patch(Deployment, 'x', deployment({ resources: { limits: { cpu: '1000m' } } }))],
  ])('sends one %s for each start where the server rewrites a value', async (_, reconcile) => {
    const w = await world();
    await w.create(Deployment, 'x', deployment());
    expect(await writesOf(w, reconcile)).toEqual([1, 0, 1]);

    const limits = async () => (await w.get(Deployment, 'x')).spec.template.spec.containers[0].resources.limits;
    await w.patch(Deployment, 'x', deployment({ resources: { limits: { cpu: '2' } } }));
    expect(await limits()).toEqual({ cpu: '1' });
  });

  const container = (object) => object.spec.template.spec.containers[0];
  it.each([
    ['a key', ConfigMap, named({ data: { a: '1', b: '2' } }), named({ data: { a: '1' } }), (o) => o.data, { a: '1' }],
    ['a whole map', ConfigMap, named({ metadata: { labels } }), named({}), (o) => o.metadata.labels, undefined],
    [
      'a key of stringData',
      Secret,
      named({ stringData: { a: '1', b: '2' } }),
      named({ stringData: { a: '1' } }),
      (o) => o.data,
      { a: 'MQ==' },
    ],
    ['an item', Deployment, deployment(env('A', 'B')), deployment(env('B')), (o) => container(o).env, [{ name: 'B' }]],
    ['every item', Deployment, deployment(env('A')), deployment(env()), (o) => container(o).env, undefined],
    [
      'an order',
      Deployment,
      deployment(env('A', 'B')),
      deployment(env('B', 'A')),
      (o) => container(o).env,
      [{ name: 'B' }, { name: 'A' }],
    ],
    [
      'a part of a key',
      Service,
      ports({ port: 53, protocol: 'UDP' }),
      ports({ port: 53 }),
      (o) => o.spec.ports[0].protocol,
      'TCP',
    ],
    [
      'a key of an atomic map',
      Deployment,
      deployment({}, { nodeSelector: { a: '1', b: '2' } }),
      deployment({}, { nodeSelector: { a: '1' } }),
      (o) => o.spec.template.spec.nodeSelector,
      { a: '1' },
    ],
  ])(
    'removes %s that was dropped from a manifest, also across a restart',
    async (_, kind, before, after, pick, expected) => {
      const w = await world();
      expect(
        await writesOf(
          w,
          (_widget, ctx) => ctx.apply(kind, before),
          (_widget, ctx) => ctx.apply(kind, after),
        ),
      ).toEqual([1, 0, 1]);
      expect(pick(await w.get(kind, 'x'))).toEqual(expected);
    },
  );

  it("never skips a create, a delete or an eviction on the cache's word", async () => {
    const w = await world();
    const pod = { spec: { containers: [{ name: 'c', image: 'i' }] } };
    await Promise.all([w.create(Widget, 'a'), w.create(ConfigMap, 'seems-there')]);
    await w.run(async ({ spec }, ctx) => {
      await Promise.all([ctx.list(ConfigMap), ctx.list(Pod)]);
      if (spec.size !== 1 || w.runs.length > 2) return;
      await ctx.create(ConfigMap, { metadata: { name: 'seems-there' }, data: { made: 'anew' } });
      await ctx.delete(ConfigMap, 'seems-absent');
      await ctx.create(Pod, { metadata: { name: 'seems-absent' } }, { subresource: 'eviction' });
    });
    w.proxy.lag('configmaps');
    w.proxy.lag('pods');
    await w.delete(ConfigMap, 'seems-there');
    await w.create(ConfigMap, 'seems-absent');
    await w.create(Pod, 'seems-absent', pod);
    await w.patch(Widget, 'a', { spec: { size: 1 } });
    expect(await w.list(ConfigMap)).toMatchObject([{ data: { made: 'anew' } }]);
    expect([await w.names(Pod), w.complaints]).toEqual([[], []]);
  });

  it(
    'writes at most twice when a webhook adds one field to a child and overwrites another',
    { tags: ['real-only'] },
    async () => {
      const w = await world();
      await serveMutatingWebhook(w, [
        { op: 'add', path: '/data/added', value: 'by the webhook' },
        { op: 'add', path: '/data/a', value: 'overwritten' },
      ]);
      await w.create(Widget, 'a');
      await w.run((_, ctx) => ctx.apply(ConfigMap, named({ data: { a: 'ours' } })));
      for (let size = 1; size <= 3; size++) await w.patch(Widget, 'a', { spec: { size } });
      await w.pass(120_000);
      expect((await w.get(ConfigMap, 'x')).data).toEqual({ a: 'overwritten', added: 'by the webhook' });
      expect(w.proxy.writes().length).toBeLessThanOrEqual(2);
      expect(w.findings).toEqual([]);
    },
  );

  it('sends no unchanged condition of a built-in kind when another writer changes its own', async () => {
    const w = await world();
    const labels = { a: 'b' };
    const template = { metadata: { labels }, spec: { containers: [{ name: 'c', image: 'i' }] } };
    await w.create(Deployment, 'd', { spec: { selector: { matchLabels: labels }, template } });
    await w.run((_, ctx) => ctx.condition({ type: 'Scanned', status: true, reason: 'Clean' }), { for: Deployment });
    const before = w.proxy.writes().length;
    for (let i = 0; i < 5; i++) {
      const ours = (await w.get(Deployment, 'd')).status.conditions.filter(({ type }) => type === 'Scanned');
      const theirs = { type: 'Progressing', status: 'True', message: `step ${i}` };
      await w.patch(Deployment, 'd/status', { status: { conditions: [...ours, theirs] } });
    }
    expect(w.proxy.writes()).toHaveLength(before);
  });
});
