import { ConfigMap, Secret } from 'evenkeel/kinds';
import { describe, expect, it } from 'vitest';
import { lacksServer, Widget, world } from '../support/world.ts';

/** Twelve keys list live by a label of their own, half a second apart, while the server takes 10 s over each list. */
async function storm(kind) {
  const w = await world();
  const found = {};
  const keys = Array.from({ length: 12 }, (_, index) => `key-${index}`);
  await Promise.all(keys.map((key) => w.aside.create(kind, key, { metadata: { labels: { key } } })));
  await w.run(async ({ metadata: { name } }, ctx) => {
    found[name] = await ctx.list(kind, { labels: { key: name }, live: true, select: ({ metadata }) => metadata.name });
  });
  await w.create(Widget, 'first');
  await w.settle();
  const plural = `${kind.kind.toLowerCase()}s`;
  const before = w.proxy.requests({ verb: 'list', plural }).length;
  w.proxy.inject({ verb: 'list', plural }, ({ stall, pass }) => {
    stall();
    w.clock.after(10_000, () => void w.during(pass()));
  });
  for (const key of keys) {
    await w.create(Widget, key);
    await w.pass(500);
  }
  await w.settle();
  expect(found).toMatchObject(Object.fromEntries(keys.map((key) => [key, [key]])));
  return w.proxy
    .requests({ verb: 'list', plural })
    .slice(before)
    .map(({ query }) => query.has('labelSelector'));
}

describe.skipIf(lacksServer())('While the server is slow to list', () => {
  it('further readers share whole lists, and each still gets its own objects', async () => {
    expect(await storm(ConfigMap)).toEqual([true, true, true, true, false, false]);
  });

  it('Secrets are still listed by label, so that no others are fetched', async () => {
    expect(await storm(Secret)).toEqual(Array(12).fill(true));
  });
});
