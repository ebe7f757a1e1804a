import { createTrigger } from 'evenkeel';
import { ConfigMap } from 'evenkeel/kinds';
import { describe, expect, it } from 'vitest';
import { times } from '../support/admin.ts';
import { gate, lacksServer, Widget, world } from '../support/world.ts';

describe.skipIf(lacksServer())('9. No starvation', () => {
  it('runs one new object within a few turns, ahead of 5,000 from the start', async () => {
    const w = await world();
    const begin = gate();
    await times(5000, (i) => w.aside.create(ConfigMap, `old${i}`));
    await w.run(() => begin, { for: ConfigMap, concurrency: 4 });
    await w.create(ConfigMap, 'new');
    begin.open();
    await w.settle();
    expect(w.runs).toHaveLength(5001);
    expect(w.runs.findIndex(({ name }) => name === 'new')).toBeLessThan(8);
  });

  it('moves a key up from the backlog when its object changes', async () => {
    const w = await world();
    const begin = gate();
    await times(50, (i) => w.aside.create(Widget, `w${i + 10}`));
    await w.run(() => begin, { concurrency: 1 });
    await w.patch(Widget, 'w59', { spec: { size: 1 } });
    begin.open();
    await w.settle();
    expect([w.runs[1].name, w.runs.length]).toEqual(['w59', 50]);
  });

  it('runs every object of the start-up list while fresh events saturate the workers', async () => {
    const w = await world();
    const busy = createTrigger();
    const waiting = new Set(Array.from({ length: 100 }, (_, i) => `old${i}`));
    await times(100, (i) => w.aside.create(Widget, `old${i}`));
    await times(8, (i) => w.aside.create(Widget, `busy${i}`));
    await w.run(
      ({ metadata: { name } }, ctx) => {
        ctx.track(busy, name);
        if (!waiting.delete(name) && waiting.size > 0 && w.runs.length < 5000) busy.notify(name);
      },
      { concurrency: 2 },
    );
    expect(waiting.size).toBe(0);
    expect(w.runs.length).toBeGreaterThan(300);
    expect(w.runs.length).toBeLessThan(500);
  });

  it('converges the others when one object does not fit its schema, names it, keeps it, and recovers when it is mended', async () => {
    const w = await world();
    const finalized = [];
    await times(3, (i) => w.aside.create(Widget, `w${i}`));
    await w.run((_, ctx) => ctx.status({ done: true }), {
      finalize: ({ metadata }) => (finalized.push(metadata.name), 'done'),
    });
    await w.patch(Widget, 'w1', { spec: { size: 13 }, status: null });
    await w.create(Widget, 'bad', { spec: { size: 13 } });
    await w.create(Widget, 'good');
    await w.settle(0);
    expect(w.findings).toMatchObject([
      { finding: 'invalid', name: 'w1', message: expect.stringMatching(/spec\.size.*unlucky/) },
      { name: 'bad' },
    ]);
    expect([w.runsOf('bad'), finalized, (await w.get(Widget, 'good')).status]).toEqual([0, [], { done: true }]);

    await w.patch(Widget, 'bad', { spec: { size: 12 } });
    await w.delete(Widget, 'w1');
    expect([(await w.get(Widget, 'bad')).status, finalized, w.findings]).toEqual([{ done: true }, ['w1'], []]);
  });

  it('lets no failing or stuck controller hold up another', async () => {
    const w = await world();
    const done = [];
    await times(40, (i) => w.aside.create(Widget, `w${i}`));
    await w.start([
      w.controller(() => new Promise(() => {}), { name: 'stuck' }),
      w.controller(() => Promise.reject(new Error('no')), { name: 'failing' }),
      w.controller(({ metadata }) => done.push(metadata.name), { name: 'fine' }),
    ]);
    expect(done).toHaveLength(40);
  });

  it('lets no reconciler harm another key by what it throws, or by mutating what it read', async () => {
    const w = await world();
    const { proxy: revoked, revoke } = Proxy.revocable({}, {});
    revoke();
    const cyclic = new AggregateError([]);
    cyclic.errors.push(cyclic);
    const thrown = [
      undefined,
      null,
      'text',
      Symbol('s'),
      Object.create(null),
      revoked,
      cyclic,
      Object.assign(new Error(), { message: 7n }),
    ];
    await times(thrown.length, (i) => w.aside.create(Widget, `thrower${i}`, { spec: { index: i } }));
    await Promise.all([w.create(Widget, 'mutator'), w.create(ConfigMap, 'x', { data: { a: 'b' } })]);
    let seen;
    await w.run(async (widget, ctx) => {
      const [map] = await ctx.list(ConfigMap);
      if (widget.metadata.name === 'mutator') map.data.a = 'mutated';
      if (widget.metadata.name.startsWith('thrower')) throw thrown[widget.spec.index];
      seen = map.data;
    });
    await w.pass(10_000);
    await w.create(Widget, 'innocent');
    expect(seen).toEqual({ a: 'b' });
    expect(w.findings.map(({ finding }) => finding)).toEqual(Array(thrown.length + 1).fill('failing'));
  });

  it('runs other keys while many wait for a kind whose API hangs', async () => {
    const w = await world();
    for (let i = 0; i < 70; i++) await w.aside.create(Widget, `w${i}`);
    w.proxy.inject({ plural: 'configmaps' }, ({ stall }) => stall());
    await w.run(({ metadata }, ctx) => metadata.name !== 'healthy' && ctx.get(ConfigMap, 'x'));
    const began = w.clock.now();
    await w.create(Widget, 'healthy');
    await w.within(200_000, () => w.runsOf('healthy') > 0);
    expect(w.clock.now() - began).toBeLessThan(10_000);
  });
});
