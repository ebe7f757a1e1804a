import { ConfigMap } from 'evenkeel/kinds';
import { describe, expect, it } from 'vitest';
import { lacksServer, Widget, world } from '../support/world.ts';

describe.skipIf(lacksServer())('apply with formerManagers', () => {
  it("removes those managers' fields that the manifest lacks, once, and keeps all others", async () => {
    const w = await world();
    await w.create(ConfigMap, 'page', { data: { kept: 'old', applied: 'old' } }, 'installer');
    await w.patch(ConfigMap, 'page', { data: { patched: 'old' } }, 'upgrader');
    await w.patch(ConfigMap, 'page', { data: { theirs: 'yes' } }, 'editor');
    await w.create(Widget, 'a', { spec: {} });
    const options = { owner: false, formerManagers: ['installer', 'upgrader'] };
    await w.run((_, ctx) =>
      ctx.apply(ConfigMap, { metadata: { name: 'page', labels: { ours: 'yes' } }, data: { kept: 'new' } }, options),
    );
    await w.settle();
    expect((await w.get(ConfigMap, 'page')).data).toEqual({ kept: 'new', theirs: 'yes' });

    const { length } = w.proxy.requests({ plural: 'configmaps' });
    await w.patch(Widget, 'a', { spec: { again: true } });
    await w.settle();
    expect(w.proxy.requests({ plural: 'configmaps' })).toHaveLength(length);

    await w.patch(ConfigMap, 'page', { data: { kept: 'edited', later: 'yes' } }, 'upgrader');
    await w.settle();
    expect((await w.get(ConfigMap, 'page')).data).toEqual({ kept: 'new', theirs: 'yes', later: 'yes' });
  });

  it('refuses anything but a list of names', async () => {
    const w = await world();
    await w.create(Widget, 'a', { spec: {} });
    let refusal;
    await w.run(async (_, ctx) => {
      refusal = await ctx
        .apply(ConfigMap, { metadata: { name: 'page' } }, { formerManagers: 'installer' })
        .catch(String);
    });
    await w.settle();
    expect([refusal, await w.names(ConfigMap)]).toEqual([expect.stringContaining('must be a list'), []]);
  });
});
