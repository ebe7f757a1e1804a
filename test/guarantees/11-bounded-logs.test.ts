import { ConfigMap, Event, PersistentVolumeClaim, Pod, Secret } from 'evenkeel/kinds';
import { describe, expect, it } from 'vitest';
import { times } from '../support/admin.ts';
import { sampled } from '../support/sampled.ts';
import { gapsOf, gate, lacksServer, Widget, world } from '../support/world.ts';

const PASSWORD = 'correct-horse-battery';

describe.skipIf(lacksServer())('11. Logs are bounded', () => {
  it('logs a repeated message once, and then as a count at growing intervals', async () => {
    const w = await world();
    await w.create(Widget, 'a');
    await w.run((_, ctx) => {
      ctx.log.info('polling', { target: 'x' });
      ctx.wakeAfter('1s');
    });
    await w.pass(320_000);
    const lines = w.logs.filter(({ msg }) => msg === 'polling');
    expect(lines[0]).toMatchObject({
      level: 'info',
      controller: 'test',
      namespace: w.namespace,
      name: 'a',
      target: 'x',
      reconcileID: expect.any(String),
    });
    expect(lines.map(({ repeated }) => repeated && Math.round(repeated / 10))).toEqual([undefined, 1, 2, 4, 8, 16]);
    const gaps = gapsOf(lines.map(({ time }) => ({ at: Date.parse(time) })));
    expect(gaps).toEqual(gaps.toSorted((a, b) => a - b));
  });

  it('logs one fault on 300 objects in a few lines, and sends a few Events', async () => {
    const w = await world();
    await times(300, (i) => w.aside.create(Widget, `w${i}`));
    await w.run(({ metadata }, ctx) => {
      ctx.log.warn(`no luck with ${metadata.name}`);
      throw new Error(`request ${w.runs.length} for ${metadata.namespace}/${metadata.name} failed`);
    });
    await w.pass(120_000);
    expect(w.findings).toHaveLength(300);
    expect(w.logs.length).toBeLessThan(15);
    expect((await w.list(Event)).length).toBeLessThan(30);
  });

  sampled([50], [300])(
    'bounds even errors that all differ, of %i objects, and says that it drops some',
    async (count) => {
      const w = await world();
      const word = (n) => n.toString(26).replaceAll(/\d/g, (digit) => 'qrstuvwxyz'[digit]);
      await times(count, (i) => w.aside.create(Widget, `w${i}`));
      await w.run(() => Promise.reject(new Error(`fault ${word(w.runs.length)} ${'long '.repeat(5000)}`)));
      await w.pass(60_000);
      expect(w.runs.length).toBeGreaterThan(count * 10);
      expect(w.logs.length).toBeLessThan(250);
      expect(Math.max(...w.logs.map((line) => JSON.stringify(line).length))).toBeLessThan(8000);
      expect(w.logs.map(({ msg }) => msg)).toContain('too many different error lines; some are dropped');
    },
  );

  it.each([
    [
      'the server refuses a value',
      (ctx) => ctx.apply(ConfigMap, { metadata: { name: 'y', labels: { a: `${PASSWORD} ` } } }),
      'metadata.labels',
    ],
    [
      'the server refuses a Secret',
      (ctx) => ctx.apply(Secret, { metadata: { name: 'y' }, data: { a: [PASSWORD] } }),
      'cannot apply Secret',
    ],
    [
      'an error quotes a Secret',
      async (ctx) => Promise.reject(new Error(`denied: ${atob((await ctx.need(Secret, 'x')).data.a)}`)),
      'denied: [redacted]',
    ],
    ['a Secret is no JSON', async (ctx) => JSON.parse(atob((await ctx.need(Secret, 'x')).data.a)), 'not valid JSON'],
    [
      'a reconciler logs a Secret',
      async (ctx) => {
        const secret = await ctx.need(Secret, 'x');
        ctx.log.info(`using ${secret.data.a}`, { secret, nested: { plain: atob(secret.data.a) } });
        ctx.event({ reason: 'Used', message: atob(secret.data.a) });
      },
      'using [redacted]',
    ],
    [
      'a Secret spins',
      (ctx) => ctx.apply(Secret, { metadata: { name: 'y' }, stringData: { a: PASSWORD + Math.random() } }),
      'data.a of Secret',
    ],
  ])('shows paths and never values when %s', async (_, reconcile, expected) => {
    const w = await world();
    await Promise.all([w.create(Widget, 'a'), w.create(Secret, 'x', { stringData: { a: PASSWORD } })]);
    await w.start([w.controller((_widget, ctx) => reconcile(ctx))], { logLevel: 'debug' });
    await w.pass(10_000);
    const said = JSON.stringify([w.logs, w.findings, await w.list(Event)]);
    expect(said).toContain(expected);
    for (const secret of [PASSWORD.slice(0, 9), btoa(PASSWORD).slice(0, 12), w.server.token])
      expect(said).not.toContain(secret);
  });

  it.each(['Pod', 'PersistentVolumeClaim'])(
    'shows no value when the server refuses to change a %s',
    { tags: ['real-only'] },
    async (which) => {
      const w = await world();
      await w.create(Widget, 'a', { spec: { v: 'hunter-one' } });
      await w.run(({ spec: { v } }, ctx) =>
        which === 'Pod'
          ? ctx.apply(Pod, {
              metadata: { name: 'p' },
              spec: { containers: [{ name: 'c', image: 'i', env: [{ name: 'PASSWORD', value: v }] }] },
            })
          : ctx.apply(PersistentVolumeClaim, {
              metadata: { name: 'p' },
              spec: {
                accessModes: ['ReadWriteOnce'],
                storageClassName: v,
                resources: { requests: { storage: '1Gi' } },
              },
            }),
      );
      await w.patch(Widget, 'a', { spec: { v: 'hunter-two' } });
      await w.pass(10_000);
      expect(w.findings).toHaveLength(1);
      expect(w.findings[0].message).not.toContain('hunter');
    },
  );
});

describe.skipIf(lacksServer())('The resync', () => {
  it('runs each key about once an hour, spread out, and is no finding while it writes nothing', async () => {
    const w = await world();
    await times(10, (i) => w.aside.create(Widget, `w${i}`));
    await w.run(() => {});
    await w.pass(3_600_000);
    expect([w.runs.length, new Set(w.runs.map(({ at }) => at)).size, w.findings]).toEqual([20, 11, []]);
  });

  it('reports a stall when it has to write, until one finds nothing to do', async () => {
    const w = await world();
    let untracked = 1;
    await w.create(Widget, 'a');
    await w.run((_, ctx) => ctx.status({ untracked }), { resync: '1m' });
    untracked = 2;
    await w.within(60_000, () => w.findings.length > 0);
    await w.settle();
    expect(w.findings).toMatchObject([{ finding: 'stall', message: expect.stringContaining('status.untracked') }]);
    await w.within(60_000, () => w.findings.length === 0);
  });

  it('reports no stall when a resync fails, and writes that failure to a condition', async () => {
    const w = await world();
    let isDown = false;
    await w.create(Widget, 'a');
    const call = () => (isDown ? Promise.reject(new Error('the cloud is down')) : undefined);
    await w.run((_, ctx) => ctx.step('CloudReady', call), { resync: '1m' });
    await w.settle();
    isDown = true;
    const before = w.runs.length;
    await w.within(70_000, () => w.runs.length > before);
    await w.pass(100);
    expect(JSON.stringify((await w.get(Widget, 'a')).status)).toContain('the cloud is down');
    expect(w.findings).toEqual([]);
    isDown = false;
    await w.settle();
    expect(w.findings).toEqual([]);
  });

  it('reports a resync that has to write, though the key has a timer a year away', async () => {
    const w = await world();
    await w.create(Widget, 'a');
    let untracked = 'a';
    await w.run(
      async (_, ctx) => {
        ctx.passed('2031-01-01T00:00:00Z');
        await ctx.status({ untracked });
      },
      { resync: '20s' },
    );
    untracked = 'b';
    await w.pass(21_000);
    expect((await w.get(Widget, 'a')).status.untracked).toBe('b');
    expect(w.findings).toMatchObject([{ finding: 'stall' }]);
  });

  it('reports no stall when a tracked input changes while the resync runs', async () => {
    const w = await world();
    await w.create(Widget, 'a');
    await w.create(ConfigMap, 'in', { data: { v: '1' } });
    let slow;
    await w.run(
      async (_, ctx) => {
        await slow;
        await ctx.status({ v: (await ctx.need(ConfigMap, 'in')).data.v });
      },
      { resync: '20s' },
    );
    slow = gate();
    await w.pass(21_000);
    await w.patch(ConfigMap, 'in', { data: { v: '2' } });
    slow.open();
    await w.pass(1000);
    expect(w.findings).toEqual([]);
  });
});
