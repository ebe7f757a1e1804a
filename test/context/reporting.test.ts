import { Secret } from 'evenkeel/kinds';
import { describe, expect, it } from 'vitest';
import { lacksServer, Widget, world } from '../support/world.ts';

const ready = { type: 'Ready', status: true, reason: 'Fine' };

describe.skipIf(lacksServer())('Reporting', () => {
  it.each([
    ['returns', () => {}],
    ['throws', () => Promise.reject(new Error('no'))],
    ['parks', (ctx) => ctx.wait('later')],
  ])('writes all reports and conditions in one request when the run %s', async (_, end) => {
    const w = await world();
    await w.create(Widget, 'a');
    await w.patch(Widget, 'a/status', { status: { theirs: 1, old: 1, parts: { gone: 1 } } });
    await w.run((_widget, ctx) => {
      ctx.report({ phase: 'First', old: null, parts: { one: 1, gone: null } });
      ctx.condition(ready);
      ctx.report({ phase: 'Last', parts: { two: 2 } });
      return end(ctx);
    });
    await w.pass(1000);
    expect(w.proxy.writes()).toHaveLength(1);
    const { conditions, ...rest } = (await w.get(Widget, 'a')).status;
    expect(rest).toEqual({ theirs: 1, phase: 'Last', parts: { one: 1, two: 2 } });
    expect(conditions).toMatchObject([{ type: 'Ready' }]);
  });

  it('writes a report without conditions, and nothing for an empty one', async () => {
    const w = await world();
    await Promise.all([w.create(Widget, 'a'), w.create(Widget, 'empty')]);
    await w.run(({ metadata }, ctx) => ctx.report(metadata.name === 'a' ? { phase: 'On' } : { phase: undefined }));
    await w.settle();
    expect([(await w.get(Widget, 'a')).status, w.proxy.writes().length]).toEqual([{ phase: 'On' }, 1]);
  });

  it('adds what deriveStatus makes of the result to each write, and writes nothing more', async () => {
    const w = await world();
    await w.create(Widget, 'a');
    await w.patch(Widget, 'a/status', { status: { theirs: 1 } });
    const deriveStatus = ({ status }) => ({ summary: `${status.theirs} ${status.phase} ${status.conditions?.length}` });
    const summaries = [];
    await w.run(
      async (_widget, ctx) => {
        summaries.push((await ctx.status({ phase: 'On' })).status.summary);
        ctx.condition(ready);
      },
      { deriveStatus },
    );
    await w.settle();
    expect([summaries[0], (await w.get(Widget, 'a')).status.summary]).toEqual(['1 On undefined', '1 On 1']);
    expect(w.proxy.writes()).toHaveLength(2);
  });

  it('refuses conditions in a report', async () => {
    const w = await world();
    await expect(w.once((ctx) => ctx.report({ conditions: [] }))).rejects.toThrow('use ctx.condition');
  });

  it("gives conditions the generation of the run's own update, which it has seen", async () => {
    const w = await world();
    await w.create(Widget, 'a');
    await w.run(async (widget, ctx) => {
      await ctx.update(Widget, widget, ({ spec }) => void (spec.size = 2));
      ctx.condition(ready);
    });
    await w.settle();
    expect((await w.get(Widget, 'a')).status.conditions).toMatchObject([{ observedGeneration: 2 }]);
    expect(w.proxy.writes()).toHaveLength(2);
  });

  it("drops a Secret's old keys when an update replaces its data by stringData", async () => {
    const w = await world();
    await w.create(Secret, 's', { stringData: { old: 'a' } });
    await w.once(async (ctx) =>
      ctx.update(Secret, await ctx.need(Secret, 's'), (draft) => {
        delete draft.data;
        draft.stringData = { fresh: 'b' };
      }),
    );
    expect((await w.get(Secret, 's')).data).toEqual({ fresh: 'Yg==' });
  });
});
