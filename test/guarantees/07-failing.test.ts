import { TerminalError } from 'evenkeel';
import { ConfigMap } from 'evenkeel/kinds';
import { describe, expect, it } from 'vitest';
import { gate, lacksServer, Widget, world } from '../support/world.ts';

function fail() {
  throw new Error('the service is down');
}

/** A world whose one key has failed for long enough to wait a whole minute, and has just run. */
async function failingWorld(reconcile, options = {}) {
  const w = await world();
  await w.create(Widget, 'a');
  await w.run(reconcile, options);
  await w.within(300_000, () => w.gaps.at(-1) > 45_000);
  return w;
}

describe.skipIf(lacksServer())('7. Failing is paced and never given up', () => {
  it('retries after 50 ms, doubling to 60 s, with jitter, for ever', async () => {
    const w = await world();
    await w.create(Widget, 'a');
    await w.run(fail);
    await w.pass(1_200_000);
    expect(w.gaps.length).toBeGreaterThan(28);
    for (const [index, gap] of w.gaps.entries()) {
      const full = Math.min(60_000, 50 * 2 ** index);
      expect(gap).toBeLessThanOrEqual(full);
      expect(gap).toBeGreaterThanOrEqual(full * 0.8);
    }
    expect(new Set(w.gaps.slice(-10)).size).toBeGreaterThan(5);
    expect(w.findings).toMatchObject([
      { finding: 'failing', name: 'a', message: expect.stringContaining('the service is down') },
    ]);
  });

  it('is ready within one capped retry when an outside service returns after 2 min with no event', async () => {
    const w = await world();
    const back = w.clock.now() + 120_000;
    await w.create(Widget, 'a');
    await w.run((_, ctx) => (ctx.now() < back ? fail() : ctx.status({ ready: true })));
    await w.pass(120_000);
    await w.within(60_000, () => w.proxy.writes().length === 1);
    expect(w.findings).toEqual([]);
  });

  it('runs at once when the spec changes', async () => {
    const w = await failingWorld(fail);
    const before = w.runs.length;
    await w.patch(Widget, 'a', { spec: { size: 1 } });
    expect(w.runs).toHaveLength(before + 1);
  });

  it('takes the data of a kind without generations for its spec', async () => {
    const w = await world();
    await w.create(ConfigMap, 'x');
    await w.run(fail, { for: ConfigMap });
    await w.pass(120_000);
    const before = w.runs.length;
    await w.patch(ConfigMap, 'x', { metadata: { labels: { a: 'b' } } });
    expect(w.runs).toHaveLength(before);
    await w.patch(ConfigMap, 'x', { data: { a: 'b' } });
    expect(w.runs).toHaveLength(before + 1);
  });

  it('finalizes at once when the object is deleted', async () => {
    const w = await failingWorld(fail, { finalize: () => 'done' });
    await w.delete(Widget, 'a');
    expect([await w.names(Widget), w.findings]).toEqual([[], []]);
  });

  it('runs within 1 s of another outside change, and a stream of those does not make a hot loop', async () => {
    const w = await failingWorld((_, ctx) => ctx.get(ConfigMap, 'x').then(fail));
    const before = w.runs.length;
    await w.create(ConfigMap, 'x');
    await w.within(1000, () => w.runs.length === before + 1);
    for (let i = 0; i < 20; i++) {
      await w.patch(Widget, 'a/status', { status: { i } });
      await w.pass(50);
    }
    expect(w.runs.length - before).toBeLessThanOrEqual(4);
  });

  it('is not hurried by its own writes, not even to its spec', async () => {
    let n = 0;
    const w = await failingWorld(async (_, ctx) => {
      await ctx.status({ n: ++n });
      await ctx.patch(Widget, 'a', { spec: { n } });
      fail();
    });
    const before = w.runs.length;
    await w.pass(45_000);
    expect([w.runs.length, w.gaps.filter((gap, index) => gap < Math.min(48_000, 40 * 2 ** index))]).toEqual([
      before,
      [],
    ]);
  });

  it('is hurried by an outside change that comes while a write of its own is under way', async () => {
    let n = 0;
    const w = await failingWorld((_, ctx) =>
      ctx.patch(Widget, 'a', { metadata: { labels: { n: `${++n}` } } }).then(fail),
    );
    const sent = gate();
    w.proxy.inject({ verb: 'patch' }, ({ stall, pass }) => (stall(), sent.then(() => w.during(pass()))), 1);
    const before = w.runs.length;
    await w.within(60_000, () => w.runs.length === before + 1);
    await w.patch(Widget, 'a', { spec: { size: 1 } });
    sent.open();
    await w.within(0, () => w.runs.length === before + 2);
  });

  it('reruns quietly on fresh data after a stale resourceVersion, though the watch lags', async () => {
    const w = await world();
    await Promise.all([w.create(Widget, 'a'), w.create(ConfigMap, 'x', { data: { list: 'a' } })]);
    await w.run(async ({ spec }, ctx) => {
      const map = await ctx.need(ConfigMap, 'x');
      if (spec.size && !map.data.list.endsWith('c'))
        await ctx.update(ConfigMap, map, (draft) => void (draft.data.list += 'c'));
    });
    w.proxy.lag('configmaps');
    await w.patch(ConfigMap, 'x', { data: { list: 'ab' } });
    await w.patch(Widget, 'a', { spec: { size: 1 } });
    expect(w.proxy.writes().map(({ status }) => status)).toEqual([409, 200]);
    expect([(await w.get(ConfigMap, 'x')).data.list, w.complaints]).toEqual(['abc', []]);
  });

  it('paces stale runs after three in a row', async () => {
    const w = await world();
    await Promise.all([w.create(Widget, 'a'), w.create(ConfigMap, 'x')]);
    await w.run((_, ctx) =>
      ctx.patch(ConfigMap, 'x', { data: { a: 'b' } }, { preconditions: { resourceVersion: '1' } }),
    );
    await w.pass(400);
    expect(w.gaps.map((gap) => Math.ceil(gap / 50) * 50)).toEqual([0, 0, 0, 50, 100, 200]);
    expect(w.complaints).toEqual([]);
  });

  it.each([
    ['AlreadyExists', (_, ctx) => ctx.create(ConfigMap, { metadata: { name: 'x' } }), 'already exists'],
    [
      'a conflict of field managers',
      (_, ctx) =>
        ctx.apply(ConfigMap, { metadata: { name: 'x' }, data: { a: 'ours' } }, { owner: false, force: false }),
      'conflict with "admin"',
    ],
  ])('takes any other 409 for a failure: %s', async (_, reconcile, message) => {
    const w = await world();
    await Promise.all([w.create(Widget, 'a'), w.create(ConfigMap, 'x', { data: { a: 'theirs' } })]);
    await w.run(reconcile);
    expect(w.runs).toHaveLength(1);
    expect(w.complaints).toMatchObject([{ level: 'error', msg: expect.stringContaining(message) }]);
    await w.within(50, () => w.runs.length === 2);
  });

  it('takes a request that always breaks, on a cluster that answers, for a failure', async () => {
    const w = await world();
    w.proxy.inject({ verb: 'patch' }, ({ response }) => response.destroy());
    await w.create(Widget, 'a');
    await w.run((_, ctx) => ctx.status({ a: 1 }));
    await w.pass(30_000);
    expect(w.runs.length).toBeLessThan(12);
    expect(w.findings).toMatchObject([{ finding: 'failing' }]);
  });

  it("keeps a write's Retry-After", async () => {
    const w = await world();
    w.proxy.inject({ verb: 'patch' }, ({ reply }) => reply(429, undefined, { 'retry-after': '7' }), 1);
    await w.create(Widget, 'a');
    await w.run((_, ctx) => ctx.status({ a: 1 }));
    await w.settle();
    expect(w.gaps[0]).toBe(7000);
  });

  it('waits for a change after a TerminalError', async () => {
    const w = await world();
    await w.create(Widget, 'a');
    await w.run(({ spec }) => {
      if (!spec.size) throw new TerminalError('a size is required');
    });
    await w.settle(0);
    await w.pass(600_000);
    expect(w.runs).toHaveLength(1);
    expect(w.findings).toMatchObject([{ finding: 'failing', message: 'a size is required' }]);
    await w.patch(Widget, 'a', { spec: { size: 1 } });
    expect([w.runs.length, w.findings]).toEqual([2, []]);
  });
});
