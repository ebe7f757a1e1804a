import { ConfigMap } from 'evenkeel/kinds';
import { describe, expect, it } from 'vitest';
import { times } from '../support/admin.ts';
import { lacksServer, Widget, world } from '../support/world.ts';

const OWNERS = 150;

describe.skipIf(lacksServer())('Many owners that list their children in finalize', () => {
  it.each([false, true])('share a few lists of metadata, and none misses a child (live: %s)', async (live) => {
    const w = await world();
    await times(OWNERS, (i) => w.aside.create(Widget, `w${i}`));
    await times(OWNERS, (i) => w.aside.create(ConfigMap, `unrelated${i}`));
    await w.run((_, ctx) => ctx.list(ConfigMap, { owned: true }), {
      concurrency: 4,
      finalize: async (_, ctx) =>
        (await ctx.list(ConfigMap, { owned: true, live })).length > 0 ? ctx.wait('its children') : 'done',
    });
    await w.settle();
    const before = w.proxy.seen.length;
    w.proxy.lag('configmaps');
    const {
      apiVersion,
      kind,
      metadata: { name, uid },
    } = await w.get(Widget, 'w99');
    await w.create(ConfigMap, 'late', { metadata: { ownerReferences: [{ apiVersion, kind, name, uid }] } });
    const catchUp = w.proxy.lag('widgets');
    await times(OWNERS, (i) => w.aside.delete(Widget, `w${i}`));
    const deletions = () => w.proxy.watchesOf('widgets')[0].held.filter((line) => line.includes('"deletionTimestamp"'));
    await expect.poll(deletions).toHaveLength(OWNERS);
    catchUp();
    await w.quiet();
    await w.settle();
    const lists = w.proxy.seen.slice(before).filter(({ verb, plural }) => verb === 'list' && plural === 'configmaps');
    expect(await w.names(Widget)).toEqual(['w99']);
    expect(lists.length).toBeLessThan(12);
    expect(lists.filter(({ headers }) => !headers.accept.includes('PartialObjectMetadata'))).toEqual([]);
  });

  it('share them too if they are deleted one after another', async () => {
    const w = await world();
    await times(20, (i) => w.aside.create(Widget, `w${i}`));
    await times(OWNERS, (i) => w.aside.create(ConfigMap, `unrelated${i}`));
    await w.run((_, ctx) => ctx.list(ConfigMap, { owned: true }), {
      finalize: async (_, ctx) => ((await ctx.list(ConfigMap, { owned: true })).length > 0 ? ctx.wait('them') : 'done'),
    });
    await w.settle();
    const lists = () => w.proxy.requests({ verb: 'list', plural: 'configmaps' }).length;
    const before = lists();
    for (let i = 0; i < 20; i++) {
      await w.delete(Widget, `w${i}`);
      await w.pass(10);
    }
    await w.pass(OWNERS * 2);
    expect(await w.names(Widget)).toEqual([]);
    expect(lists() - before).toBeLessThanOrEqual(4);
  });
});
