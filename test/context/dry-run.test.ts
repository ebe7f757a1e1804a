import { ConfigMap, Service } from 'evenkeel/kinds';
import { describe, expect, it } from 'vitest';
import { lacksServer, Widget, world } from '../support/world.ts';

const DRY = { owner: false, dryRun: true };
const page = (data) => ({ metadata: { name: 'page' }, data });

describe.skipIf(lacksServer())('apply with dryRun', () => {
  it("gives the server's defaults or its refusal, and stores nothing", async () => {
    const w = await world();
    const [service, read, refusal, misuse] = await w.once(async (ctx) => [
      await ctx.apply(Service, { metadata: { name: 'web' }, spec: { ports: [{ port: 80 }] } }, DRY),
      await ctx.get(Service, 'web'),
      await ctx.apply(ConfigMap, { metadata: { name: 'Not_A_Name' } }, DRY).catch(({ code }) => code),
      await ctx.apply(ConfigMap, page({}), { ...DRY, replace: true }).catch(String),
    ]);
    expect(service.spec.ports).toMatchObject([{ port: 80, protocol: 'TCP' }]);
    expect([read, refusal, misuse]).toEqual([undefined, 422, expect.stringContaining('cannot be combined')]);
    expect([await w.names(Service), await w.names(ConfigMap)]).toEqual([[], []]);
  });

  it('spares the real apply of an empty map that somebody has filled', async () => {
    const w = await world();
    const empty = { metadata: { name: 'other' }, spec: {} };
    await w.create(Widget, 'other', empty, 'ours');
    await w.patch(Widget, 'other', { spec: { size: 1 } }, 'editor');
    await w.once(async (ctx) => {
      await ctx.apply(Widget, empty, { ...DRY, fieldManager: 'ours' });
      await ctx.apply(Widget, empty, { owner: false, fieldManager: 'ours' });
    });
    expect(w.proxy.requests({ verb: 'apply', name: 'other' })).toHaveLength(1);
  });

  it('merges with the stored object, runs again when that changes, and does not stand for the real apply', async () => {
    const w = await world();
    await w.create(ConfigMap, 'page', { data: { theirs: '1' } }, 'editor');
    await w.create(Widget, 'a', { spec: {} });
    let seen;
    await w.run(async ({ spec }, ctx) => {
      seen = await ctx.apply(ConfigMap, page({ ours: '1' }), { ...DRY, select: ({ data }) => data });
      if (spec.real) await ctx.apply(ConfigMap, page({ ours: '1' }), { owner: false });
    });
    await w.settle();
    expect([seen, (await w.get(ConfigMap, 'page')).data]).toEqual([{ theirs: '1', ours: '1' }, { theirs: '1' }]);

    await w.patch(ConfigMap, 'page', { data: { theirs: '2' } }, 'editor');
    await w.settle();
    expect(seen).toEqual({ theirs: '2', ours: '1' });

    await w.patch(Widget, 'a', { spec: { real: true } });
    await w.settle();
    expect((await w.get(ConfigMap, 'page')).data).toEqual({ theirs: '2', ours: '1' });
  });
});
