import { createTrigger, defineIndex } from 'evenkeel';
import { ConfigMap, Secret } from 'evenkeel/kinds';
import { describe, expect, it } from 'vitest';
import { gate, lacksServer, newKind, Widget, world } from '../support/world.ts';

describe.skipIf(lacksServer())('1. No lost wake-up', () => {
  it('runs a key again after any change to its object, and not otherwise', async () => {
    const w = await world();
    await w.create(Widget, 'a');
    await w.run(() => {});
    await w.patch(Widget, 'a', { spec: { size: 1 } });
    await w.patch(Widget, 'a', { metadata: { annotations: { note: 'x' } } });
    await w.patch(Widget, 'a/status', { status: { phase: 'x' } });
    await w.pass(600_000);
    expect(w.runsOf('a')).toBe(4);
  });

  it('Lost wake-up: a status write of its own wakes the key, and the machine comes up', async () => {
    const w = await world();
    await w.create(Widget, 'machine');
    await w.run(async (machine, ctx) => {
      if (!machine.status?.port) return ctx.status({ port: 'adopted' });
      return ctx.status({ ready: true });
    });
    expect((await w.get(Widget, 'machine')).status).toEqual({ port: 'adopted', ready: true });
  });

  it('wakes the readers of an object when it appears, changes and goes, and nobody else', async () => {
    const w = await world();
    const seen = [];
    await Promise.all([w.create(Widget, 'a'), w.create(Widget, 'b')]);
    await w.run(async ({ metadata: { name } }, ctx) => {
      const found = await ctx.get(ConfigMap, name);
      if (name === 'a') seen.push(found?.data.v);
    });
    await w.create(ConfigMap, 'a', { data: { v: '1' } });
    await w.patch(ConfigMap, 'a', { data: { v: '2' } });
    await w.delete(ConfigMap, 'a');
    expect(seen).toEqual([undefined, '1', '2', undefined]);
    expect(w.runsOf('b')).toBe(1);
  });

  const byColor = defineIndex(ConfigMap, (map) => [map.metadata.labels?.color ?? '']);
  it.each([
    ['a map', { labels: { color: 'red' } }],
    ['a set', { labels: 'color in (red, pink)' }],
    ['a negation', { labels: 'color notin (blue)' }],
    ['a LabelSelector', { labels: { matchExpressions: [{ key: 'color', operator: 'In', values: ['red'] }] } }],
    ['a field', { fields: 'metadata.labels.color=red' }],
    ['an index', { index: byColor, value: 'red' }],
  ])('matches %s on the old and the new object', async (_, options) => {
    const w = await world();
    const seen = [];
    await w.create(Widget, 'a');
    await w.run(async (_widget, ctx) => seen.push((await ctx.list(ConfigMap, options)).length));
    await w.create(ConfigMap, 'x', { metadata: { labels: { color: 'blue' } } });
    await w.patch(ConfigMap, 'x', { metadata: { labels: { color: 'red' } } });
    await w.patch(ConfigMap, 'x', { metadata: { labels: { color: 'blue' } } });
    await w.delete(ConfigMap, 'x');
    expect(seen).toEqual([0, 1, 0]);
  });

  it('counts a missing kind as a read, even when the reconciler catches the wait', async () => {
    const w = await world();
    const Gadget = newKind();
    const seen = [];
    await w.create(Widget, 'a');
    await w.run(async (_, ctx) => seen.push(await ctx.list(Gadget).catch((error) => error.name)));
    await w.install(Gadget);
    await w.within(2000, () => seen.length === 2);
    expect(seen).toEqual(['Waiting', []]);
  });

  it('counts an unreachable cluster as a read, even when the reconciler catches the wait', async () => {
    const w = await world();
    const seen = [];
    const ready = gate();
    await w.create(Widget, 'a');
    await w.run(async (_, ctx) => {
      await ready;
      seen.push(await ctx.get(ConfigMap, 'x', { live: true }).catch((error) => error.name));
    });
    await w.proxy.close();
    ready.open();
    await w.pass(30_000);
    await w.proxy.listen();
    await w.within(5000, () => seen.length === 2);
    expect(seen).toEqual(['Waiting', undefined]);
  });

  it('subscribes as it reads, so a change later in the same run is not lost', async () => {
    const w = await world();
    const seen = [];
    const finish = gate();
    await Promise.all([w.create(Widget, 'a'), w.create(ConfigMap, 'x', { data: { v: '1' } })]);
    await w.run(async (_, ctx) => {
      seen.push((await ctx.need(ConfigMap, 'x')).data.v);
      await finish;
    });
    await w.patch(ConfigMap, 'x', { data: { v: '2' } });
    finish.open();
    await w.quiet();
    expect(seen).toEqual(['1', '2']);
  });

  it.each(['an hour later', 'between the read and the park'])(
    'runs the key at once when a Secret is created %s',
    async (when) => {
      const w = await world();
      const park = gate();
      let found;
      await w.create(Widget, 'a');
      await w.run(
        async (_, ctx) => {
          found = await ctx.get(Secret, 'key');
          await park;
          if (!found) ctx.wait('no Secret', { retry: '24h' });
        },
        { resync: '24h' },
      );
      if (when === 'an hour later') {
        park.open();
        await w.pass(3_600_000);
      }
      await w.create(Secret, 'key', { stringData: { a: 'b' } });
      park.open();
      await w.quiet();
      expect(found.data).toEqual({ a: 'Yg==' });
      expect(w.runs).toHaveLength(2);
    },
  );

  it.each([
    ['throws', () => Promise.reject(new Error('no'))],
    ['parks', (ctx) => ctx.wait('later', { retry: '1h' })],
    ['is aborted', (ctx) => new Promise((resolve) => ctx.signal.addEventListener('abort', resolve))],
  ])('keeps the earlier reads when a run %s, and drops them when one finishes', async (_, stumble) => {
    const w = await world();
    await w.create(Widget, 'a', { spec: { size: 0 } });
    await w.run(({ spec }, ctx) => [() => ctx.get(ConfigMap, 'x'), () => stumble(ctx), () => {}][spec.size](), {
      timeout: 10,
    });
    await w.patch(Widget, 'a', { spec: { size: 1 } });
    await w.pass(120_000);
    const stumbles = w.runs.length;
    await w.create(ConfigMap, 'x');
    await w.within(1000, () => w.runs.length > stumbles);

    await w.patch(Widget, 'a', { spec: { size: 2 } });
    await w.settle();
    const finished = w.runs.length;
    await w.delete(ConfigMap, 'x');
    await w.pass(2000);
    expect(w.runs).toHaveLength(finished);
  });

  it('bounds what unfinished runs add, and never drops what the last finished run read', async () => {
    const w = await world();
    const [outside, again] = [createTrigger(), createTrigger()];
    await w.create(Widget, 'a');
    await w.run((_, ctx) => {
      ctx.track(again, 'a');
      ctx.track(outside, `run ${w.runs.length}`);
      if (w.runs.length > 1) ctx.wait('never');
    });
    const wakes = async (trigger, key) => {
      const before = w.runs.length;
      trigger.notify(key);
      await w.quiet();
      return w.runs.length > before;
    };
    for (let i = 0; i < 400; i++) await wakes(again, 'a');
    expect([await wakes(outside, 'run 1'), await wakes(outside, 'run 2'), await wakes(outside, 'run 300')]).toEqual([
      true,
      false,
      true,
    ]);
  });
});
