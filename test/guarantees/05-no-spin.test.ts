import { defineController } from 'evenkeel';
import { ConfigMap, Event } from 'evenkeel/kinds';
import { describe, expect, it } from 'vitest';
import { times } from '../support/admin.ts';
import { lacksServer, newKind, Widget, world } from '../support/world.ts';

const count = (widget, ctx) => widget.spec.size !== 0 && ctx.status({ count: (widget.status?.count ?? 0) + 1 });
const paint = (color) => (_, ctx) => ctx.apply(ConfigMap, { metadata: { name: 'x' }, data: { color } });

describe.skipIf(lacksServer())('5. No spin', () => {
  it('paces a key after 10 idle runs, from 100 ms doubling to 30 s, and names the field', async () => {
    const w = await world();
    await w.create(Widget, 'a');
    await w.run(count);
    expect(w.runs).toHaveLength(11);
    await w.pass(112_000);
    expect(w.gaps.slice(10)).toEqual([100, 200, 400, 800, 1600, 3200, 6400, 12_800, 25_600, 30_000, 30_000]);
    expect(w.findings).toEqual([
      {
        finding: 'spin',
        controller: 'test',
        kind: 'Widget',
        namespace: w.namespace,
        name: 'a',
        since: '2030-01-01T00:00:00Z',
        message: expect.stringContaining('status.count'),
        remedy: expect.stringContaining('write the same value'),
      },
    ]);
    expect(w.complaints).toMatchObject([{ finding: 'spin', controller: 'test', namespace: w.namespace, name: 'a' }]);
    expect(await w.list(Event)).toMatchObject([{ type: 'Warning', reason: 'Spin', involvedObject: { name: 'a' } }]);
  });

  it('runs a paced key at once for its spec, within 1 s for another outside change, and clears the finding', async () => {
    const w = await world();
    await w.create(Widget, 'a');
    await w.run(count);
    await w.pass(60_000);
    const paced = w.runs.length;
    await w.patch(Widget, 'a', { metadata: { labels: { a: 'b' } } });
    await w.pass(1000);
    expect([w.runs.length, w.findings.length]).toEqual([paced + 1, 1]);
    await w.patch(Widget, 'a', { spec: { size: 0 } });
    expect([w.runs.length, w.findings.length]).toEqual([paced + 2, 0]);
  });

  it('does not fight the garbage collector over the child of an owner whose deletion its watch has yet to bring', async () => {
    const w = await world();
    await w.create(Widget, 'a');
    await w.run(paint('red'));
    w.proxy.lag('widgets');
    await w.aside.delete(Widget, 'a');
    await w.delete(ConfigMap, 'x');
    await w.pass(1000);
    expect([await w.names(ConfigMap), w.proxy.writes().length]).toEqual([[], 1]);
  });

  it('finalizes a paced key at once', async () => {
    const w = await world();
    await w.create(Widget, 'a');
    await w.run(count, { finalize: () => 'done' });
    await w.pass(60_000);
    await w.delete(Widget, 'a');
    expect([await w.names(Widget), w.findings]).toEqual([[], []]);
  });

  it('paces a key that keeps changing its own spec', async () => {
    const w = await world();
    await w.create(Widget, 'a');
    await w.run((widget, ctx) => ctx.patch(Widget, 'a', { spec: { turn: (widget.spec.turn ?? 0) + 1 } }));
    await w.pass(5000);
    expect(w.findings).toMatchObject([{ finding: 'spin', message: expect.stringContaining('spec.turn') }]);
    expect(w.runs.length).toBeLessThan(20);
  });

  it('finds a timestamp of whole seconds that one object hides and 200 make loop', async () => {
    const w = await world();
    // Each run takes 6 ms, so only a round of all 200 is longer than a second.
    const stamp = async (_, ctx) => {
      await ctx.get(ConfigMap, 'shared');
      await ctx.status({ seen: Math.floor((w.runs.length * 6) / 1000) });
    };
    await w.create(Widget, 'w0');
    await w.run(stamp);
    await w.settle();
    expect(w.findings).toEqual([]);

    await times(200, (i) => w.aside.create(Widget, `w${i}`));
    await w.create(Widget, 'last');
    await w.create(ConfigMap, 'shared');
    expect(w.findings.length).toBeGreaterThan(0);
    for (const finding of w.findings)
      expect(finding).toMatchObject({ finding: 'spin', message: expect.stringContaining('status.seen') });
    expect(w.complaints).toHaveLength(1);
  });

  it("finds a child's list that is built in an unstable order, and does not sort it", async () => {
    const w = await world();
    await w.create(Widget, 'a');
    await w.run(({ metadata }, ctx) => {
      const items = [{ name: 'p' }, { name: 'q' }];
      return (
        metadata.name === 'a' &&
        ctx.apply(Widget, { metadata: { name: 'child' }, spec: { items: w.runsOf('a') % 2 ? items : items.reverse() } })
      );
    });
    expect(w.findings).toMatchObject([
      { finding: 'spin', name: 'a', message: expect.stringContaining('spec.items of Widget') },
    ]);
    const orders = w.proxy.writes().map(({ body }) => JSON.parse(body).spec.items[0].name);
    expect(orders.slice(0, 3)).toEqual(['p', 'q', 'p']);
  });

  it('finds a spin that passes through two keys, and clears it when it ends', async () => {
    const w = await world();
    await Promise.all([w.create(Widget, 'a'), w.create(Widget, 'b')]);
    await w.run(async ({ metadata, spec }, ctx) => {
      const other = await ctx.need(Widget, metadata.name === 'a' ? 'b' : 'a');
      if (spec.size !== 0) await ctx.status({ count: (other.status?.count ?? 0) + 1 });
    });
    await w.pass(120_000);
    expect(w.findings.map(({ finding }) => finding)).toContain('spin');
    expect(w.proxy.writes().length).toBeLessThan(70);
    await w.patch(Widget, 'a', { spec: { size: 0 } });
    await w.within(65_000, () => w.findings.length === 0);
  });

  it.each([{ name: 'x' }, { generateName: 'x-' }])(
    'takes making and deleting the same thing in turn for a spin (%o)',
    async (metadata) => {
      const w = await world();
      await w.create(Widget, 'a');
      await w.run(async (_, ctx) => {
        const [child] = await ctx.list(ConfigMap, { owned: true });
        await (child ? ctx.delete(ConfigMap, child.metadata.name) : ctx.create(ConfigMap, { metadata }));
      });
      await w.pass(10_000);
      expect(w.findings).toMatchObject([
        { finding: 'spin', message: expect.stringContaining('the existence of ConfigMap') },
      ]);
      expect(w.proxy.writes().length).toBeLessThan(40);
    },
  );

  it('never slows a long chain that makes progress, though it rewrites a count', async () => {
    const w = await world();
    await w.create(Widget, 'a', { spec: { size: 40 } });
    await w.run(async ({ spec }, ctx) => {
      const children = await ctx.list(ConfigMap, { owned: true });
      if (children.length < spec.size) await ctx.create(ConfigMap, { metadata: { generateName: 'x-' } });
      if (children.length > spec.size) await ctx.delete(ConfigMap, children[0].metadata.name);
      await ctx.status({ children: children.length });
    });
    expect((await w.get(Widget, 'a')).status).toEqual({ children: 40 });
    await w.patch(Widget, 'a', { spec: { size: 0 } });
    expect([(await w.get(Widget, 'a')).status, w.complaints]).toEqual([{ children: 0 }, []]);
  });

  it("never slows a parent that only counts its children's progress", async () => {
    const w = await world();
    await times(30, (i) => w.aside.create(Widget, `child${i}`, { spec: { index: i } }));
    await w.create(Widget, 'parent');
    await w.run(async ({ metadata, spec }, ctx) => {
      if (metadata.name === 'parent')
        return ctx.status({ done: (await ctx.list(Widget)).filter(({ status }) => status?.ready).length });
      return (await ctx.need(Widget, 'parent')).status?.done >= spec.index && ctx.status({ ready: true });
    });
    expect([(await w.get(Widget, 'parent')).status, w.complaints]).toEqual([{ done: 30 }, []]);
  });

  it('never slows a burst of outside changes', async () => {
    const w = await world();
    await Promise.all([w.create(Widget, 'a'), w.create(ConfigMap, 'x', { data: { v: '' } })]);
    await w.run(async (widget, ctx) => {
      const { v } = (await ctx.need(ConfigMap, 'x')).data;
      await ctx.status({ v, phase: widget.status?.v === v ? 'Done' : 'Copying' });
    });
    for (let v = 0; v < 40; v++) await w.patch(ConfigMap, 'x', { data: { v: `${v}` } });
    expect([(await w.get(Widget, 'a')).status, w.complaints]).toEqual([{ v: '39', phase: 'Done' }, []]);
  });

  it('paces putting a field back against another writer, names the rival, and clears when the rival stops', async () => {
    const w = await world();
    await w.create(Widget, 'a');
    await w.run(paint('red'));
    const color = async () => (await w.get(ConfigMap, 'x')).data.color;
    const repaint = () => w.patch(ConfigMap, 'x', { data: { color: 'blue' } }, 'painter');
    for (let round = 0; round < 10; round++) await repaint();
    expect(await color()).toBe('red');
    expect(w.findings).toMatchObject([
      { finding: 'fight', message: expect.stringMatching(/data\.color of ConfigMap .*against painter/) },
    ]);
    for (const pause of [100, 200, 400, 800, 1600]) {
      await repaint();
      await w.pass(pause - 1);
      expect(await color()).toBe('blue');
      await w.pass(1);
      expect(await color()).toBe('red');
    }
    await w.within(20_000, () => w.findings.length === 0);
  });

  it('takes a field that is put back now and then for mended drift', async () => {
    const w = await world();
    await w.create(Widget, 'a');
    await w.run(paint('red'));
    for (let round = 0; round < 12; round++) {
      await w.patch(ConfigMap, 'x', { data: { color: 'blue' } });
      await w.pass(90_000);
    }
    expect([w.proxy.writes().length, w.complaints]).toEqual([13, []]);
  });

  it('lets two controllers write different fields of one object, and finds their fight over the same field', async () => {
    const w = await world();
    await w.create(Widget, 'a');
    const write = (name) =>
      w.controller(
        ({ spec }, ctx) =>
          ctx.apply(ConfigMap, { metadata: { name: 'x' }, data: { [spec.size ? 'both' : name]: name } }),
        { name },
      );
    await w.start([write('left'), write('right')]);
    await w.settle();
    expect([(await w.get(ConfigMap, 'x')).data, w.findings]).toEqual([{ left: 'left', right: 'right' }, []]);

    await w.patch(Widget, 'a', { spec: { size: 1 } });
    await w.pass(60_000);
    expect(w.findings.toSorted((a, b) => a.controller.localeCompare(b.controller))).toMatchObject([
      { finding: 'fight', controller: 'left', message: expect.stringMatching(/data\.both .*against right/) },
      { finding: 'fight', controller: 'right', message: expect.stringMatching(/data\.both .*against left/) },
    ]);
    expect(w.proxy.writes().length).toBeLessThan(60);
  });

  it('knows its own write when the event outruns the reply', async () => {
    const w = await world();
    w.proxy.inject({ verb: 'patch' }, async ({ ask, reply }) => {
      const { status, body } = await ask();
      await expect
        .poll(() => w.proxy.watchesOf('widgets')[0].lines.join())
        .toContain(`"${JSON.parse(body).metadata.resourceVersion}"`);
      reply(status, body);
    });
    await w.create(Widget, 'a');
    await w.run(count);
    expect([w.runs.length, w.findings.length]).toEqual([11, 1]);
  });

  it('does not let wakeAfter(0) make a hot loop', async () => {
    const w = await world();
    await w.create(Widget, 'a');
    await w.run((_, ctx) => ctx.wakeAfter(0));
    await w.pass(1000);
    expect(w.runs).toHaveLength(21);
  });

  it.each([
    ['fixed', 'status', { name: 'x' }],
    ['generated', 'status', { generateName: 'x-' }],
    ['fixed', 'finalizer', { name: 'x' }],
    ['generated', 'finalizer', { generateName: 'x-' }],
    ['quick generated', 'status', { generateName: 'x-' }],
  ])('paces making and deleting a %s child whose controller writes a %s', async (child, what, metadata) => {
    const w = await world();
    // A quick child is done before the reply to its creation comes.
    w.proxy.inject(
      ({ verb, plural }) => child.startsWith('quick') && verb === 'create' && plural === 'widgets',
      async ({ ask, reply }) => {
        const { status, body } = await ask();
        await expect
          .poll(() => w.proxy.requests({ name: JSON.parse(body).metadata.name, subresource: 'status', status: 200 }))
          .toHaveLength(1);
        reply(status, body);
      },
    );
    await w.create(Widget, 'set', { metadata: { labels: { role: 'set' } } });
    let made = 0;
    const parent = w.controller(
      async (_, ctx) => {
        const [child] = await ctx.list(Widget, { owned: true });
        if (!child && made++ < 60) await ctx.create(Widget, { metadata: { ...metadata, labels: { role: 'm' } } });
        else if (child && (child.status || child.metadata.finalizers) && !child.metadata.deletionTimestamp)
          await ctx.delete(Widget, child.metadata.name);
      },
      { labels: { role: 'set' } },
    );
    const machine = defineController({
      name: 'machine',
      for: Widget,
      labels: { role: 'm' },
      reconcile: (_, ctx) => what === 'status' && ctx.status({ phase: 'Pending' }),
      ...(what === 'finalizer' && { finalize: () => 'done' }),
    });
    await w.start([parent, machine]);
    await w.pass(20_000);
    expect(made).toBeLessThan(25);
    expect(w.findings).toMatchObject([{ finding: 'spin', name: 'set' }]);
  });

  it('finds no spin in a parent that counts children whose Ready goes from False to True', async () => {
    const w = await world();
    await w.create(Widget, 'set', { metadata: { labels: { role: 'set' } } });
    const isReady = (child) => child.status?.conditions?.[0].status === 'True';
    const parent = w.controller(
      async (_, ctx) => {
        let ready = 0;
        for (let i = 1; i <= 20; i++) {
          const body = { metadata: { name: `m${i}`, labels: { role: 'm' } }, spec: { n: i } };
          if (isReady(await ctx.apply(Widget, body))) ready++;
        }
        await ctx.status({ ready });
      },
      { labels: { role: 'set' } },
    );
    const machine = defineController({
      name: 'machine',
      for: Widget,
      labels: { role: 'm' },
      async reconcile(m, ctx) {
        if (!m.status) return ctx.condition({ type: 'Ready', status: false, reason: 'Provisioning' });
        if (isReady(m)) return;
        await new Promise((resolve) => w.clock.after(m.spec.n * 1000, resolve)); // a call to a cloud
        ctx.condition({ type: 'Ready', status: true, reason: 'Up' });
      },
    });
    await w.start([parent, machine]);
    await w.pass(21_000);
    expect([w.complaints.map(({ msg }) => msg), (await w.get(Widget, 'set')).status.ready]).toEqual([[], 20]);
  });

  it('finds a fight over two children that the rival undoes in turn', async () => {
    const w = await world();
    await w.create(Widget, 'a');
    await w.run(async (_, ctx) => {
      for (const name of ['x', 'y']) await ctx.apply(ConfigMap, { metadata: { name }, data: { color: 'red' } });
    });
    for (let i = 0; i < 60; i++) await w.patch(ConfigMap, i % 2 ? 'x' : 'y', { data: { color: 'blue' } }, 'rival');
    expect(w.findings).toMatchObject([{ finding: 'fight' }]);
  });

  it('finds a spin whose write is at another version than the controller reads', async () => {
    const w = await world();
    const Gadget = newKind();
    const Old = await w.installWithVersion(Gadget, 'v1beta1');
    await w.create(Gadget, 'a');
    let n = 0;
    await w.run((_, ctx) => n++ < 60 && ctx.patch(Old, 'a', { status: { n } }, { subresource: 'status' }), {
      for: Gadget,
    });
    await w.pass(1000);
    expect(n).toBeLessThan(30);
  });
});
