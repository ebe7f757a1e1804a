import { describe, expect, it } from 'vitest';
import { createTrigger, TerminalError } from '../../src/index.ts';
import { ConfigMap, Secret } from '../../src/kinds.ts';
import { gate, lacksServer, newKind, Widget, world } from '../support/world.ts';
import { firstLine, inspected, planted } from './asking.ts';

const page = (name: string, data) => ({ metadata: { name }, data });

describe.skipIf(lacksServer())('why names the finding', () => {
  it('spin, with its field and its loop', async () => {
    let count = 0;
    const { w, why } = await planted((_, ctx) => ctx.status({ count: count++ }));
    await w.within(5000, () => w.findings.length > 0);
    expect(firstLine(await why.text('widget/a'))).toMatch(/^Widget ns\/a has the finding spin: .*status\.count/);
    const [{ state, runs, next }] = (await why.json('widget/a')).keys;
    expect([state, next.for]).toEqual(['paced', 'pause']);
    expect(runs.at(-1).loop).toEqual([
      { from: 'test on Widget ns/a', to: 'Widget ns/a', text: 'rewrites status.count' },
      { from: 'Widget ns/a', to: 'test on Widget ns/a', text: 'wakes' },
    ]);
  });

  it('fight, with its rival and its loop', async () => {
    const { w, why } = await planted((_, ctx) => ctx.apply(ConfigMap, page('c', { color: 'red' })));
    for (let round = 0; round < 10; round++) await w.patch(ConfigMap, 'c', { data: { color: 'blue' } }, 'painter');
    expect(firstLine(await why.text('widget/a'))).toMatch(/finding fight: .*data\.color .*against painter/);
    expect((await why.json('widget/a')).keys[0].runs.findLast(({ loop }) => loop).loop).toEqual([
      { from: 'the rival painter', to: 'ConfigMap ns/c', text: 'changes data.color' },
      { from: 'ConfigMap ns/c', to: 'test on Widget ns/a', text: 'wakes' },
      { from: 'test on Widget ns/a', to: 'ConfigMap ns/c', text: 'puts it back' },
    ]);
  });

  it('hang', async () => {
    const end = gate();
    const { w, why } = await planted(() => end, { timeout: '5s' });
    await w.pass(2000);
    expect(await why.text('widget/a')).toContain('Controller test: running for 2 s');
    await w.pass(14_000);
    const text = await why.text('widget/a');
    expect(firstLine(text)).toContain('has the finding hang: reconcile is still going');
    expect(text).toMatch(/test: held[^]*To do +pass ctx.signal[^]*Next run +when the run that hangs has ended/);
    end.open();
  });

  it('stall, and follows its wait', async () => {
    const finalize = (_, ctx) => ctx.need(Secret, 'credentials').then(() => 'done');
    const { w, why } = await planted(() => undefined, { finalize });
    await w.delete(Widget, 'a');
    await w.pass(301_000);
    const text = await why.text('widget/a');
    expect(firstLine(text)).toBe('Widget ns/a waits for Secret ns/credentials, which does not exist');
    expect(text).toMatch(/Finding +stall, .*parked for over 5 minutes[^]*Waiting +for 5 min: Secret ns\/credentials/);
  });

  it('failing, and the error before it is one', async () => {
    const { w, why } = await planted(() => Promise.reject(new Error('the oven is cold')));
    expect(firstLine(await why.text('widget/a'))).toBe('Widget ns/a fails in test: the oven is cold');
    await w.within(10_000, () => w.findings.length > 0);
    expect(await why.text('widget/a')).toMatch(
      /^Widget ns\/a has the finding failing: .*oven is cold[^]*retrying[^]*Because +a retry[^]*Last error +just now: the oven is cold[^]*when its pause is over/,
    );
  });

  it('failing for good', async () => {
    const { why } = await planted(() => Promise.reject(new TerminalError('no such oven')));
    expect(await why.text('widget/a')).toMatch(/finding failing: no such oven[^]*Controller test: failed/);
  });

  it('unknown-kind, for a read and for a whole controller', async () => {
    const [w, Gadget] = [await world(), newKind()];
    await w.create(Widget, 'a');
    const gadgets = w.controller(() => undefined, { name: 'gadgets', for: Gadget });
    const why = await inspected(w, [w.controller((_, ctx) => ctx.get(Gadget, 'g')), gadgets]);
    await w.pass(10_000);
    expect(firstLine(await why.text('widget/a'))).toMatch(/has the finding unknown-kind: .*Gadget/);
    expect(await why.text()).toMatch(/Controller gadgets has the finding unknown-kind: .*Gadget/);
    await expect(why.text('gadget/g')).rejects.toThrow(/no key for gadget\/g: .*; gadgets: .*Gadget/);
  });

  it('forbidden', async () => {
    const w = await world();
    await w.create(Widget, 'a');
    await w.grant(['get', 'list', 'watch'], Widget);
    const why = await inspected(w, [w.controller((_, ctx) => ctx.get(Secret, 's'))], { user: w.restricted });
    const text = await why.text('widget/a');
    expect(firstLine(text)).toMatch(/has the finding forbidden: may not get secrets/);
    expect(text).toContain('Secret ns/s, which cannot be seen');
  });

  it('invalid', async () => {
    const { w, why } = await planted(() => undefined);
    await w.patch(Widget, 'a', { spec: { size: 13 } });
    expect(firstLine(await why.text('widget/a'))).toMatch(/has the finding invalid: .*spec\.size/);
  });
});

describe.skipIf(lacksServer())('why', () => {
  it('tells why a key ran, what it read and wrote, and when it runs next, with no value', async () => {
    const { w, why } = await planted(async ({ spec }, ctx) => {
      const { data } = await ctx.need(Secret, 's');
      await ctx.list(ConfigMap, { labels: { tier: spec.tier ?? 'none' } });
      await ctx.apply(ConfigMap, page('out', { copy: data.password, tier: spec.tier ?? 'none' }));
      ctx.wakeAfter('10m');
    });
    await w.create(Secret, 's', { stringData: { password: 'hunter2-hunter2' } });
    await w.pass(3000);
    await w.patch(Widget, 'a', { spec: { tier: 'golden' } }, 'helm');
    await w.pass(5000);
    expect(await why.text('widget/a')).toBe(`Widget ns/a is settled, and nothing holds it or its children up

Controller test: resting (it has nothing to do)
  Last run    5 s ago: reconcile finished after 0 ms
  Because     its own last write
  Before that helm changed spec.tier of Widget ns/a
  Read        Secret ns/s
              configmaps in ns, by tier: 0 objects
              ConfigMap ns/out
  Wrote       5 s ago: changed data.tier of ConfigMap ns/out
  Next run    when something that it read changes, or else in 10 min, as it asked
`);
    const all = JSON.stringify([await why.json('widget/a'), await why.view('overview'), await why.view('keys')]);
    expect(all).not.toMatch(new RegExp(`golden|hunter2|${btoa('hunter2-hunter2')}`));
  });

  it('tells each reason to run apart', async () => {
    const trigger = createTrigger();
    let runs = 0;
    const reconcile = (_, ctx) => {
      ctx.track(trigger, 'key');
      if (runs++ === 0) ctx.wakeAfter('1s');
    };
    const { w, why } = await planted(reconcile, { resync: '1m' });
    await w.pass(1000);
    trigger.notify('key');
    await w.pass(60_000);
    const [{ runs: told, next }] = (await why.json('widget/a')).keys;
    expect(told.map(({ prompts }) => prompts.join())).toEqual(['start', 'timer', 'signal', 'resync']);
    await w.pass(next.at - w.clock.now() - 2);
    expect([next.for, runs]).toEqual(['resync', 4]);
    await w.within(4, () => runs === 5);
  });

  it('follows children and waits across controllers and clusters', async () => {
    const w = await world();
    const remote = await w.cluster('edge');
    await w.create(Widget, 'a');
    const mount = (_, ctx) => ctx.cluster(remote.ref).need(Secret, 'c', { namespace: remote.namespace });
    const why = await inspected(w, [
      w.controller((_, ctx) => ctx.apply(ConfigMap, { metadata: { name: 'b' } })),
      w.controller(mount, { name: 'mount', for: ConfigMap }),
    ]);
    const secret = `Secret ${remote.namespace}/c in cluster ns/edge`;
    expect(firstLine(await why.text('widget/a'))).toBe(
      `Widget ns/a owns ConfigMap ns/b, which waits for ${secret}, which does not exist`,
    );
    const there = { namespace: remote.namespace, cluster: `${w.namespace}/edge` };
    expect(await why.text('secret/c', there)).toBe(`${secret} does not exist\n  Holds up    ConfigMap ns/b (mount)\n`);
    expect((await why.view('clusters')).clusters[1]).toMatchObject({
      state: 'up',
      watches: [{ kind: 'secrets', state: 'current' }],
    });
    await remote.proxy.close();
    await w.pass(20_000);
    expect(firstLine(await why.text('widget/a'))).toMatch(
      /owns ConfigMap ns\/b, which waits for Secret .*, which cannot be seen: .*ECONNREFUSED/,
    );
    expect(await why.text()).toContain('Note: another cluster is down: ns/edge');
    expect(firstLine(await why.text('secret/c', there))).toContain('cannot be seen');
    expect((await why.view('clusters?search=down')).clusters).toMatchObject([{ name: there.cluster, state: 'down' }]);
  });

  it('does not call an object settled whose controller has reported an obstacle and returned', async () => {
    const { w, why } = await planted(({ spec }, ctx) =>
      ctx.condition({ type: 'Ready', status: spec.size > 1, reason: 'Size' }),
    );
    expect(firstLine(await why.text('widget/a'))).toContain('Widget ns/a is not Ready, for the reason Size');
    expect(await why.text('widget/a')).toContain('changed status.conditions[Ready] of Widget ns/a');
    expect(await why.text()).toContain('1 key: Widget ns/a is not Ready');
    await w.patch(Widget, 'a', { spec: { size: 2 } });
    expect(firstLine(await why.text('widget/a'))).toContain('Widget ns/a is settled');
  });

  it('names a cycle of waits, and as a guess where no reason names an object', async () => {
    const w = await world();
    for (const [name, peer] of ['ab', 'bc', 'cb', 'xy', 'yx']) await w.create(Widget, name, { spec: { peer } });
    const reconcile = async ({ spec: { peer } }, ctx) => {
      await ctx.get(Widget, peer);
      ctx.wait(peer < 'x' ? `Widget ${peer} to be ready` : 'an address');
    };
    const why = await inspected(w, [w.controller(reconcile)]);
    expect(firstLine(await why.text('widget/a'))).toBe(
      'Widget ns/a waits for Widget ns/b, which waits for Widget ns/c, which waits for Widget ns/b, which closes a cycle: none of them can go on',
    );
    expect((await why.text('widget/x')).split('\n', 2)).toEqual([
      'Widget ns/x waits: an address (and 1 like it)',
      'Widget ns/x may wait for Widget ns/y, which may wait for Widget ns/x, which may close a cycle of waits',
    ]);
    expect(await why.text()).toMatch(
      /3 keys: Widget ns\/b and Widget ns\/c wait for each other, in a cycle[^]*2 keys: Widget ns\/x waits: an address/,
    );
  });

  it("names the finalizer that holds what a deletion waits for, and takes no child's look at its owner for a cycle", async () => {
    const finalize = async (_, ctx) => {
      for (const { metadata } of await ctx.list(ConfigMap, { owned: true })) await ctx.delete(ConfigMap, metadata.name);
      return ctx.wait('ConfigMap b to go');
    };
    const w = await world();
    await w.create(Widget, 'a');
    const child = { metadata: { name: 'b', finalizers: ['example.com/backup'] } };
    const onlooker = (_, ctx) => ctx.get(Widget, 'a').then(() => ctx.wait('the backup'));
    const why = await inspected(w, [
      w.controller((_, ctx) => ctx.apply(ConfigMap, child), { finalize }),
      w.controller(() => undefined, {
        name: 'map',
        for: ConfigMap,
        finalize: (it, ctx) => (it.data ? 'done' : onlooker(it, ctx)),
      }),
    ]);
    await w.delete(Widget, 'a');
    expect(firstLine(await why.text('widget/a'))).toBe('Widget ns/a waits for ConfigMap ns/b, which waits: the backup');
    await w.patch(ConfigMap, 'b', { data: { saved: 'yes' } });
    expect(firstLine(await why.text('widget/a'))).toMatch(
      /ns\/b, which is being deleted, and is held by the finalizer example.com\/backup$/,
    );
  });

  it('lists what is not settled, grouped by cause', async () => {
    const { w, why } = await planted(({ metadata: { name } }, ctx) =>
      name === 'a' ? ctx.wait('a delivery') : ctx.need(Secret, `${name}-key`),
    );
    for (const name of 'bcdefgh') await w.create(Widget, name);
    expect(await why.text()).toBe(`8 keys: 8 held up, 0 queued or running

7 keys: Secret ns/b-key does not exist (and 6 like it)
${'bcdef'
  .split('')
  .map((name) => `  Widget ns/${name} (test, parked)`)
  .join('\n')}
  and 2 more

1 key: Widget ns/a waits: a delivery
  Widget ns/a (test, parked)

The operator's live page lists what is left out here.
`);
    expect(await why.text(undefined, { namespace: 'other' })).toBe('All is settled: 0 keys\n');
  });

  it('takes kinds and namespaces as kubectl does, and says what it has when it finds nothing', async () => {
    const w = await world();
    const [other, labels] = [await w.elsewhere(), { of: w.namespace }];
    for (const [admin, name] of [
      [w, 'one'],
      [w, 'two'],
      [other, 'two'],
    ])
      await admin.create(ConfigMap, name, { metadata: { labels } });
    await w.create(Widget, 'a', { metadata: { labels } });
    const both = [
      w.controller(() => undefined, { labels }),
      w.controller(() => undefined, { name: 'maps', for: ConfigMap, labels }),
    ];
    const why = await inspected(w, both, { namespace: '' });
    const titleOf = async (object, flags?) => (await why.json(object, flags)).object.title;
    for (const kind of ['ConfigMap', 'configmaps', 'CM']) expect(await titleOf(`${kind}/one`)).toBe('ConfigMap ns/one');
    for (const kind of ['widgets.test.example.com', 'Widget.v1.test.example.com', 'widget.test'])
      expect(await titleOf(`${kind}/a`)).toBe('Widget ns/a');
    expect(await titleOf('cm/two', { namespace: other.namespace })).toBe(`ConfigMap ${other.namespace}/two`);
    await expect(titleOf('cm/two')).rejects.toThrow(/that could be ConfigMap .*, ConfigMap .*; give its namespace/);
    await expect(titleOf('cm/one', { namespace: 'x' })).rejects.toThrow(
      `cm/one in x: there is ConfigMap ${w.namespace}/one`,
    );
    await expect(titleOf('cm/three')).rejects.toThrow('cm/three: it does not exist');
    await expect(titleOf('widgets.other.io/a')).rejects.toThrow('the kinds that have keys are ConfigMap, Widget');
  });

  it('keeps a bounded history, for each key and in all, and always the latest run', async () => {
    const { w, why } = await planted(() => undefined, {}, { limits: { perKey: 3, total: 5 } });
    const kept = async (name: string) => (await why.json(`widget/${name}`)).keys[0].runs.length;
    for (let size = 0; size < 6; size++) await w.patch(Widget, 'a', { spec: { size } });
    expect(await kept('a')).toBe(4);
    await w.create(Widget, 'b');
    for (let size = 0; size < 3; size++) await w.patch(Widget, 'b', { spec: { size } });
    expect([await kept('a'), await kept('b')]).toEqual([1, 4]);
  });

  it("keeps a Secret's data out of messages, and control characters off the terminal", async () => {
    const { w, why } = await planted(async (_, ctx) => {
      const { data } = await ctx.need(Secret, 's');
      throw new TerminalError(`\u001b[2J\u009b\n${atob(data.password)} is refused`);
    });
    await w.create(Secret, 's', { stringData: { password: 'hunter2-hunter2' } });
    const texts = [await why.text('widget/a'), await why.text(), await why.text('widget/a', { json: true })];
    for (const text of texts) expect(text).toContain('\\u001b[2J\\u009b\\n[redacted] is refused');
    expect(texts.join()).not.toContain('hunter2');
  });
});
