import { defineIndex } from 'evenkeel';
import { ConfigMap, Secret } from 'evenkeel/kinds';
import { describe, expect, it } from 'vitest';
import { times } from '../support/admin.ts';
import { lacksServer, newKind, Widget, world } from '../support/world.ts';

const isMetadata = ({ seen }) => seen.headers.accept.includes('PartialObjectMetadata');

describe.skipIf(lacksServer())('2. One watch, however often it is read', () => {
  it('shares one watch among all keys, controllers and ways of reading', async () => {
    const w = await world();
    await times(20, (i) => w.aside.create(Widget, `w${i}`));
    const read = async ({ metadata }, ctx) => {
      await ctx.get(ConfigMap, metadata.name);
      await ctx.list(ConfigMap, { labels: { of: metadata.name }, metadataOnly: true });
    };
    await w.start([w.controller(read, { name: 'one' }), w.controller(read, { name: 'two' })]);
    for (let size = 0; size < 5; size++) await w.patch(Widget, 'w0', { spec: { size } });
    expect(w.runs).toHaveLength(50);
    expect([...w.proxy.watches].map(({ seen }) => seen.plural).sort()).toEqual(['configmaps', 'widgets']);
    expect(w.proxy.requests({ plural: 'configmaps', verb: 'watch' })).toHaveLength(1);
    expect(w.proxy.requests({ verb: 'get' })).toEqual([]);
  });

  it('runs each of two controllers for one kind, for every key', async () => {
    const w = await world();
    const calls: string[] = [];
    await Promise.all([w.create(Widget, 'a'), w.create(Widget, 'b')]);
    await w.start(
      ['one', 'two'].map((name) => w.controller(({ metadata }) => calls.push(`${name} ${metadata.name}`), { name })),
    );
    expect(calls.sort()).toEqual(['one a', 'one b', 'two a', 'two b']);
  });

  it('watches only metadata until somebody needs more, and still with one watch', async () => {
    const w = await world();
    const seen = [];
    await Promise.all([w.create(Widget, 'a', { spec: { size: 0 } }), w.create(ConfigMap, 'x', { data: { v: '1' } })]);
    await w.run(async ({ spec }, ctx) =>
      seen.push((await ctx.need(ConfigMap, 'x', { metadataOnly: spec.size === 0 })).data?.v),
    );
    expect(w.proxy.watchesOf('configmaps').map(isMetadata)).toEqual([true]);
    await w.patch(Widget, 'a', { spec: { size: 1 } });
    await w.settle();
    expect(w.proxy.watchesOf('configmaps').map(isMetadata)).toEqual([false]);
    expect(seen).toEqual([undefined, '1']);
  });

  it('narrows a watch by --namespace, and by nothing that a reader asks', async () => {
    const w = await world();
    const Gadget = newKind();
    await w.install(Gadget);
    await w.create(Gadget, 'a');
    const read = (_, ctx) => ctx.list(ConfigMap, { labels: { a: 'b' }, fields: { 'metadata.name': 'x' } });
    for (const namespace of ['', w.namespace]) {
      await w.start([w.controller(read, { for: Gadget })], { namespace });
      const [{ seen }] = w.proxy.watchesOf('configmaps');
      expect([seen.namespace, seen.query.get('labelSelector'), seen.query.get('fieldSelector')]).toEqual([
        namespace,
        null,
        null,
      ]);
      await w.stop();
    }
  });

  it('reconciles only its --namespace, and yet tracks a read in another', async () => {
    const w = await world();
    const other = await w.elsewhere();
    const seen = [];
    await Promise.all([w.create(Widget, 'a'), other.create(Widget, 'b')]);
    await w.run(async (_, ctx) => seen.push((await ctx.get(Widget, 'b', { namespace: other.namespace })).spec.size));
    await other.patch(Widget, 'b', { spec: { size: 1 } });
    expect([seen, w.runsOf('b')]).toEqual([[undefined, 1], 0]);
  });

  it(
    'narrows a watch to the namespaces that it may list, and widens it when it may list all',
    { tags: ['real-only'] },
    async () => {
      const w = await world();
      const Gadget = newKind();
      await w.install(Gadget);
      await w.grant(['list', 'watch', 'get'], Gadget, { everywhere: true });
      await w.grant(['list', 'watch'], ConfigMap);
      await w.create(Gadget, 'a');
      let names;
      const read = async (_, ctx) => (names = await ctx.list(ConfigMap, { select: ({ metadata }) => metadata.name }));
      await w.start([w.controller(read, { for: Gadget })], { namespace: '', user: w.restricted });
      await w.create(ConfigMap, 'x');
      expect([names, w.proxy.watchesOf('configmaps').map(({ seen }) => seen.namespace)]).toEqual([
        ['x'],
        [w.namespace],
      ]);

      await w.grant(['list', 'watch'], ConfigMap, { everywhere: true });
      await w.pass(10_000);
      await w.create(ConfigMap, 'y');
      expect([names, w.proxy.watchesOf('configmaps').map(({ seen }) => seen.namespace)]).toEqual([['x', 'y'], ['']]);
    },
  );

  it('stops a watch soon after its last reader goes', async () => {
    const w = await world();
    await Promise.all([w.create(Widget, 'a'), w.create(Widget, 'b')]);
    await w.run(({ spec }, ctx) => spec.size ?? ctx.get(ConfigMap, 'x'));
    await w.delete(Widget, 'a');
    await w.pass(20_000);
    expect(w.proxy.watchesOf('configmaps')).toHaveLength(1);
    await w.patch(Widget, 'b', { spec: { size: 1 } });
    await w.within(10_000, () => w.proxy.watchesOf('configmaps').length === 0);
  });

  it('spends nothing on the readers that an event does not match', async () => {
    const w = await world();
    let evaluations = 0;
    const byTeam = defineIndex(ConfigMap, ({ data }) => (evaluations++, [data.team]));
    await times(200, (i) => w.aside.create(Widget, `w${i}`));
    await w.create(ConfigMap, 'x', { data: { team: 'w1' } });
    await w.run(({ metadata }, ctx) => ctx.list(ConfigMap, { index: byTeam, value: metadata.name }));
    evaluations = 0;
    await w.patch(ConfigMap, 'x', { data: { team: 'w2' } });
    expect(
      w.runs
        .slice(200)
        .map(({ name }) => name)
        .sort(),
    ).toEqual(['w1', 'w2']);
    expect(evaluations).toBeLessThan(20);
  });

  it('watches Secrets as metadata, less the last-applied annotation, and fetches one when it is read', async () => {
    const w = await world();
    const annotations = { 'kubectl.kubernetes.io/last-applied-configuration': '{"data":"x"}', kept: 'yes' };
    await w.create(Secret, 'read', { stringData: { a: 'one' } });
    await w.create(Secret, 'unread', { metadata: { annotations }, stringData: { a: 'two' } });
    await w.create(Widget, 'a');
    let value, unread;
    await w.run(async (_, ctx) => {
      value = atob((await ctx.need(Secret, 'read')).data.a);
      unread = await ctx.need(Secret, 'unread', { metadataOnly: true });
    });
    await w.pass(20_000);
    await w.patch(Widget, 'a', { spec: { size: 1 } });
    expect([value, unread.data, unread.metadata.annotations]).toEqual(['one', undefined, { kept: 'yes' }]);
    expect(w.proxy.requests({ plural: 'secrets', verb: 'get' }).map(({ name }) => name)).toEqual(['read']);

    await w.patch(Secret, 'read', { stringData: { a: 'three' } });
    expect(value).toBe('three');
    const bulk = w.proxy.requests({ plural: 'secrets' }).filter(({ verb }) => verb !== 'get');
    expect(new Set(bulk.map((seen) => isMetadata({ seen })))).toEqual(new Set([true]));
  });
});
