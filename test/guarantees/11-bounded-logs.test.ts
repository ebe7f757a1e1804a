import { ConfigMap, Event, Secret } from 'evenkeel/kinds';
import { describe, expect, it } from 'vitest';
import { times } from '../support/admin.ts';
import { lacksControlPlane } from '../support/assets.ts';
import { gapsOf, Widget, world } from '../support/world.ts';

const PASSWORD = 'correct-horse-battery';

describe.skipIf(lacksControlPlane())('11. Logs are bounded', () => {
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

  it('bounds even errors that all differ, and says that it drops some', async () => {
    const w = await world();
    const word = (n) => n.toString(26).replaceAll(/\d/g, (digit) => 'qrstuvwxyz'[digit]);
    await times(300, (i) => w.aside.create(Widget, `w${i}`));
    await w.run(() => Promise.reject(new Error(`fault ${word(w.runs.length)} ${'long '.repeat(5000)}`)));
    await w.pass(60_000);
    expect(w.runs.length).toBeGreaterThan(3000);
    expect(w.logs.length).toBeLessThan(250);
    expect(Math.max(...w.logs.map((line) => JSON.stringify(line).length))).toBeLessThan(8000);
    expect(w.logs.map(({ msg }) => msg)).toContain('too many different error lines; some are dropped');
  });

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
});

describe.skipIf(lacksControlPlane())('The resync', () => {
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
});
