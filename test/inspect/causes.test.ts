import { describe, expect, it, vi } from 'vitest';
import { ConfigMap, Secret } from '../../src/kinds.ts';
import { surroundingsOf } from '../../src/inspect/drawing.ts';
import { Snapshot } from '../../src/manager/debug/snapshot.ts';
import { gate, lacksServer, Widget, world } from '../support/world.ts';
import { firstLine, inspected, planted } from './asking.ts';

const named = (name: string, more = {}) => ({ metadata: { name, ...more } });

/** The Widget `a` makes so many ConfigMaps, and each of those is reconciled. */
async function family(size: number, ofChild) {
  const w = await world();
  await w.create(Widget, 'a');
  const make = (_, ctx) =>
    Promise.all(Array.from({ length: size }, (_, index) => ctx.apply(ConfigMap, named(`c${100 + index}`))));
  return inspected(w, [w.controller(make), w.controller(ofChild, { name: 'child', for: ConfigMap })]);
}

describe.skipIf(lacksServer())('why blames', () => {
  it.for([
    ['a child of its own name', (ctx) => ctx.apply(ConfigMap, named('a')), 'the DNS record of a'],
    ['an optional object of its own name', (ctx) => ctx.get(ConfigMap, 'a'), 'the DNS record of a'],
    ['an object that is well', (ctx) => ctx.apply(ConfigMap, named('b')), 'ConfigMap b to be signed'],
  ])('the reason of a wait, and not %s', async ([, read, reason]) => {
    const { why } = await planted((_, ctx) => read(ctx).then(() => ctx.wait(reason)));
    expect((await why.json('widget/a')).causes.map(({ text }) => text)).toEqual([
      `Widget ns/a waits: ${String(reason)}`,
    ]);
    expect(await why.text()).toContain(`1 key: Widget ns/a waits: ${String(reason)}`);
  });

  it('the object that is needed, and not its namesake in another namespace or cluster', async () => {
    const w = await world();
    const remote = await w.cluster('edge');
    await w.create(Widget, 'a');
    const reconcile = async (_, ctx) => {
      await ctx.get(Secret, 'tls');
      await ctx.cluster(remote.ref).get(Secret, 'tls', { namespace: 'kube-system' });
      await ctx.need(Secret, 'tls', { namespace: 'kube-system' });
    };
    const why = await inspected(w, [w.controller(reconcile)]);
    expect((await why.json('widget/a')).causes).toMatchObject([
      { text: 'Widget ns/a waits for Secret kube-system/tls, which does not exist', alike: 0 },
    ]);
    await expect(why.text('secret/tls')).rejects.toThrow('that could be Secret');
  });

  it('the missing Secret of a kubeconfig, which is found without its namespace', async () => {
    const { why } = await planted((_, ctx) => ctx.cluster({ secret: 'edge' }).list(ConfigMap));
    expect(firstLine(await why.text('widget/a'))).toBe('Widget ns/a waits for Secret ns/edge, which does not exist');
    expect(await why.text('secret/edge')).toMatch(/^Secret ns\/edge does not exist\n {2}Holds up +Widget ns\/a/);
  });

  it("somebody else's finalizer, on the object or on its child", async () => {
    const finalizers = ['example.com/hold'];
    const { w, why } = await planted((_, ctx) => ctx.apply(ConfigMap, named('b', { finalizers })));
    const held = 'is being deleted, and is held by the finalizer example.com/hold';
    await w.delete(ConfigMap, 'b');
    expect(firstLine(await why.text('widget/a'))).toBe(`Widget ns/a owns ConfigMap ns/b, which ${held}`);
    await w.create(Widget, 'c', { metadata: { finalizers } });
    await w.delete(Widget, 'c');
    expect(firstLine(await why.text('widget/c'))).toBe(`Widget ns/c ${held}`);
  });

  it('the run that has taken the last worker', async () => {
    const end = gate();
    const { w, why } = await planted(() => end, { concurrency: 1 });
    await w.create(Widget, 'b');
    await w.pass(4000);
    expect(firstLine(await why.text('widget/b'))).toBe(
      'Widget ns/b waits for a worker of test; Widget ns/a has had one for 4s',
    );
    end.open();
  });

  it('the one child that lacks something, before the many that only take time', async () => {
    const why = await family(30, ({ metadata }, ctx) =>
      metadata.name === 'c129' ? ctx.need(Secret, 'key') : ctx.wait('a boot'),
    );
    const text = await why.text('widget/a');
    expect(text.split('\n', 2)).toEqual([
      'Widget ns/a owns ConfigMap ns/c129, which waits for Secret ns/key, which does not exist',
      expect.stringMatching(/^Widget ns\/a owns ConfigMap ns\/c\d+, which waits: a boot \(and 28 like it\)$/),
    ]);
    expect(text).toContain('and 22 more objects');
    const { boxes, arrows } = surroundingsOf(await why.json('widget/a'));
    expect(new Set(arrows.filter(({ from }) => from === 'Widget ns/a').map((arrow) => arrow.text))).toEqual(
      new Set(['owns']),
    );
    expect(boxes.slice(-2)).toMatchObject([{ note: 'parked', tone: 'bad' }, { title: '22 more that it owns' }]);
  });
});

describe.skipIf(lacksServer())('an answer of why', () => {
  it('looks at each object a few times at most, though all wait for their owner', async () => {
    const why = await family(40, (_, ctx) => ctx.get(Widget, 'a').then(() => ctx.wait('Widget a to be ready')));
    const looks = vi.spyOn(Snapshot.prototype, 'faultsOf');
    expect(await why.text()).toMatch(/41 keys: ConfigMap ns\/c\d+ waits: Widget a to be ready/);
    expect(looks.mock.calls.length).toBeLessThan(3 * 40);
    looks.mockRestore();
  });

  it('is short, however long a reason is', async () => {
    const { why } = await planted((_, ctx) => ctx.wait('long '.repeat(40_000)));
    for (const view of ['overview', 'keys', 'why?kind=widget&name=a'])
      expect(JSON.stringify(await why.view(view)).length).toBeLessThan(5000);
  });

  it('draws a child that has no controller as owned', async () => {
    const { why } = await planted((_, ctx) => ctx.apply(ConfigMap, named('b')).then(() => ctx.get(Secret, 's')));
    expect(surroundingsOf(await why.json('widget/a')).arrows).toMatchObject([
      { to: 'ConfigMap ns/b', text: 'owns' },
      { to: 'Secret ns/s', text: 'reads' },
    ]);
  });

  it('tells two keys of one controller apart, in the loop that they make together', async () => {
    const w = await world();
    for (const [name, peer] of ['ab', 'ba']) await w.create(Widget, name, { spec: { peer } });
    const outdo = async ({ spec }, ctx) =>
      ctx.status({ count: ((await ctx.need(Widget, spec.peer)).status?.count ?? 0) + 1 });
    const why = await inspected(w, [w.controller(outdo)]);
    await w.within(10_000, () => w.findings.length > 0);
    const { runs } = (await why.json('widget/a')).keys[0];
    const { changes, loop } = runs.findLast((run) => run.loop && run.changes);
    expect(changes[0].by).toBe('controller test on Widget ns/b');
    expect(loop.map(({ to }) => to)).toEqual([
      'Widget ns/a',
      'test on Widget ns/b',
      'Widget ns/b',
      'test on Widget ns/a',
    ]);
  });

  it('does not say "settled" while its own cluster is unreachable', async () => {
    const { w, why } = await planted(() => undefined);
    await w.proxy.close();
    await w.pass(20_000);
    for (const text of [await why.text(), await why.text('widget/a')]) {
      expect(text).toContain('Note: the cluster is unreachable');
      expect(text).not.toContain('settled');
    }
  });
});
