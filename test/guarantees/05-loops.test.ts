import { createTrigger } from 'evenkeel';
import { ConfigMap, Secret } from 'evenkeel/kinds';
import { describe, expect, it } from 'vitest';
import { times } from '../support/admin.ts';
import { lacksServer, Widget, world } from '../support/world.ts';

const sleep = (w, duration) => new Promise((resolve) => w.clock.after(duration, resolve));
const named = (w) => w.findings.map(({ finding, name }) => `${finding} ${name}`).toSorted();

/** Ends a loop that nothing paces, so that its test fails and does not hang. */
function atMost(limit, reconcile) {
  let runs = 0;
  return (object, ctx) => runs++ < limit && reconcile(object, ctx);
}

describe.skipIf(lacksServer())('5. No spin, on a cluster that is never quiet', () => {
  it('paces keys that write the time while their input changes each second, and gives each change its run', async () => {
    const w = await world();
    await times(4, (i) => w.aside.create(Widget, `w${i}`));
    await w.create(ConfigMap, 'input', { data: { v: '0' } });
    const seen = new Set();
    await w.run(async ({ metadata }, ctx) => {
      seen.add(`${metadata.name} ${(await ctx.need(ConfigMap, 'input')).data.v}`);
      await sleep(w, 120);
      await ctx.status({ checkedAt: ctx.now() });
    });
    let before = 0;
    for (let second = 1; second <= 10; second++) {
      if (second === 6) before = w.runs.length;
      await w.patch(ConfigMap, 'input', { data: { v: `${second}` } });
      await w.pass(1000);
    }
    expect(named(w)).toEqual(['spin w0', 'spin w1', 'spin w2', 'spin w3']);
    expect(seen.size).toBe(4 * 11);
    // Unpaced, each key would run 40 times in those five seconds.
    expect(w.runs.length - before).toBeLessThanOrEqual(4 * (5 + 2));
  });

  it('clears the finding once the key only copies its input', async () => {
    const w = await world();
    await Promise.all([w.create(Widget, 'a'), w.create(ConfigMap, 'input', { data: { v: '0' } })]);
    await w.run(async ({ status }, ctx) => {
      const { v } = (await ctx.need(ConfigMap, 'input')).data;
      await ctx.status({ v, ...(v === '0' && { turn: (status?.turn ?? 0) + 1 }) });
    });
    await w.pass(60_000);
    expect(named(w)).toEqual(['spin a']);
    await w.patch(ConfigMap, 'input', { data: { v: '1' } });
    await w.within(1000, () => w.findings.length === 0);
  });

  it('does not slow a key whose steps begin again with each edit, though it never comes to rest', async () => {
    const w = await world();
    await w.create(Widget, 'a');
    await w.run(async ({ metadata, status }, ctx) => {
      await sleep(w, 100);
      const next = status?.edit === metadata.generation ? { a: 'b', b: 'c', c: 'd', d: 'd' }[status.phase] : 'a';
      await ctx.status({ edit: metadata.generation, phase: next });
    });
    for (let edit = 0; edit < 20; edit++) {
      await w.pass(300);
      await w.patch(Widget, 'a', { spec: { edit: `${edit}` } });
    }
    await w.pass(600);
    expect([(await w.get(Widget, 'a')).status, w.complaints]).toEqual([{ edit: 21, phase: 'd' }, []]);
  });

  it('names the key that spins, and not one that only copies from it', async () => {
    const w = await world();
    await Promise.all([w.create(Widget, 'source'), w.create(Widget, 'copy')]);
    await w.run(async ({ metadata, status }, ctx) => {
      if (metadata.name === 'source') return ctx.status({ turn: (status?.turn ?? 0) + 1 });
      return ctx.status({ turn: (await ctx.need(Widget, 'source')).status?.turn ?? 0 });
    });
    await w.pass(300_000);
    expect(named(w)).toEqual(['spin source']);
  });
});

describe.skipIf(lacksServer())('5. No spin, through creates and deletes', () => {
  it.each([
    ['generated', () => ({ generateName: 'job-' })],
    ['generated but digitless', (n) => ({ name: `job-bcd${'fghjklmn'[n >> 3]}${'fghjklmn'[n % 8]}` })],
    ['made-up', (n) => ({ name: `job-${(n * 7919) % 10_007}` })],
  ])('paces a key that makes a child with a %s name in each run, and never looks at one', async (_, metadata) => {
    const w = await world();
    await w.create(Widget, 'a');
    await w.run(
      atMost(60, async (_widget, ctx) => {
        const child = await ctx.create(ConfigMap, { metadata: metadata(w.runs.length) });
        await ctx.status({ child: child.metadata.name });
      }),
    );
    expect(await w.names(ConfigMap)).toHaveLength(11);
    expect(w.findings).toMatchObject([{ finding: 'spin', message: expect.stringContaining('ConfigMap') }]);
  });

  it('paces such a key when a short timer of its own keeps it going', async () => {
    const w = await world();
    await w.create(Widget, 'a');
    await w.run(async (_, ctx) => {
      await ctx.create(ConfigMap, { metadata: { generateName: 'job-' } });
      ctx.wakeAfter(100);
    });
    await w.pass(10_000);
    expect((await w.names(ConfigMap)).length).toBeLessThan(20);
    expect(named(w)).toEqual(['spin a']);
  });

  it('does not slow a chain that builds 100 children, one in each run, and counts them', async () => {
    const w = await world();
    await w.create(Widget, 'a');
    await w.run(async (_, ctx) => {
      const { length } = await ctx.list(ConfigMap, { owned: true });
      if (length < 100) await ctx.create(ConfigMap, { metadata: { generateName: 'x-' } });
      await ctx.status({ children: length });
    });
    expect([(await w.get(Widget, 'a')).status, w.complaints]).toEqual([{ children: 100 }, []]);
  });

  it.each(['Orphan', 'Foreground'])(
    'takes a child that is deleted as %s and remade for a spin',
    async (propagation) => {
      const w = await world();
      await w.create(Widget, 'a');
      await w.run(async (_, ctx) => {
        const old = await ctx.get(Secret, 'x');
        if (!old) await ctx.apply(Secret, { metadata: { name: 'x' } });
        else if (!old.metadata.deletionTimestamp) await ctx.delete(Secret, 'x', { propagation });
      });
      for (let round = 0; round < 14; round++) {
        // As the garbage collector would.
        if ((await w.get(Secret, 'x'))?.metadata.finalizers)
          await w.patch(Secret, 'x', { metadata: { finalizers: [] } });
        await w.pass(300);
      }
      expect(named(w)).toEqual(['spin a']);
      expect(w.complaints).toHaveLength(1);
    },
  );
});

describe.skipIf(lacksServer())('5. No spin, among many keys', () => {
  it.each([5, 12])('paces and names %i keys that each apply their own entry to one ConfigMap', async (keys) => {
    const w = await world();
    await times(keys, (i) => w.aside.create(Widget, `w${i}`));
    await w.run(
      atMost(keys * 60, ({ metadata }, ctx) =>
        ctx.apply(ConfigMap, { metadata: { name: 'all' }, data: { [metadata.name]: 'here' } }, { owner: false }),
      ),
    );
    await w.pass(10_000);
    expect(w.proxy.writes().length).toBeLessThan(keys * 20);
    expect(w.findings.filter(({ finding }) => finding === 'fight')).toHaveLength(keys);
    expect(w.findings[0].remedy).toContain("owner: 'shared'");
  });

  it('finds a loop that passes through 70 keys', { tags: ['long'] }, async () => {
    const w = await world();
    await times(70, (i) => w.aside.create(Widget, `w${i}`));
    await w.run(
      atMost(5000, async ({ metadata }, ctx) => {
        const index = Number(metadata.name.slice(1));
        const { status } = await ctx.need(Widget, `w${(index + 69) % 70}`);
        if (index === 0 || status) await ctx.status({ turn: (status?.turn ?? 0) + 1 });
      }),
    );
    expect(w.proxy.writes().length).toBeLessThan(70 * 12);
    expect(new Set(w.findings.map(({ finding }) => finding))).toEqual(new Set(['spin']));
  });
});

describe.skipIf(lacksServer())('5. No spin, with another process', () => {
  const answer = (w, mine, theirs) =>
    w.controller(
      atMost(1500, async (widget, ctx) => {
        await sleep(w, 60);
        await ctx.status({ [mine]: (widget.status?.[theirs] ?? 0) + 1 });
      }),
      { name: mine },
    );

  it('paces and names two processes that answer each other, and clears when one stops', async () => {
    const w = await world();
    await w.create(Widget, 'a', { spec: { size: 1 } });
    const left = await w.start([answer(w, 'left', 'right')], { proxy: await w.replicaProxy() });
    const right = await w.start([answer(w, 'right', 'left')], { proxy: await w.replicaProxy() });
    const findings = () => [...left.findings(), ...right.findings()];
    await w.within(20_000, () => findings().length > 0);
    expect(findings()[0]).toMatchObject({ finding: 'spin', message: expect.stringMatching(/(left|right) answers/) });
    await w.pass(60_000);
    const runs = w.runs.length;
    await w.pass(60_000);
    expect(w.runs.length - runs).toBeLessThan(15);
    expect(findings()).not.toEqual([]);

    void right.stop();
    await w.within(120_000, () => findings().length === 0);
  });

  it('keeps up with an input that changes five times a second for 20 s', async () => {
    const w = await world();
    await Promise.all([w.create(Widget, 'a'), w.create(ConfigMap, 'input', { data: { v: '' } })]);
    await w.run(async (_, ctx) => ctx.status({ v: (await ctx.need(ConfigMap, 'input')).data.v }));
    for (let v = 0; v < 100; v++) {
      await w.patch(ConfigMap, 'input', { data: { v: `${v}` } });
      await w.pass(200);
    }
    // One answer may wait for the next change, which shows that the input does not wait for the answer.
    expect(w.proxy.writes().length).toBeGreaterThanOrEqual(100);
    expect([(await w.get(Widget, 'a')).status.v, w.complaints]).toEqual(['99', []]);
  });

  it('paces and names a key that notifies its own trigger', async () => {
    const w = await world();
    await w.create(Widget, 'a');
    const trigger = createTrigger();
    await w.run(
      atMost(2000, (_, ctx) => {
        ctx.track(trigger, 'again');
        trigger.notify('again');
      }),
    );
    await w.pass(5000);
    expect(w.runs.length).toBeLessThan(600);
    expect(w.findings).toMatchObject([{ finding: 'spin', message: expect.stringContaining('trigger') }]);
  });
});
