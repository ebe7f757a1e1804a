import { ConfigMap, Lease, Namespace, Secret } from 'evenkeel/kinds';
import { describe, expect, it } from 'vitest';
import { shardOf } from '../../src/manager/leader-election/shards.ts';
import { Admin } from '../support/admin.ts';
import { FLEET, kubeconfigSecret, servedEmbedded } from '../support/remote.ts';
import { replica } from '../support/replica.ts';
import { kubeconfigFor } from '../support/server.ts';
import { gate, Widget, world } from '../support/world.ts';

const SHARDS = 6;

/** A whole server, with one namespace for each shard, and a Widget in each. */
async function sharded() {
  const w = await world(await servedEmbedded());
  const names = Array.from({ length: 100 }, (_, i) => `n${i}`);
  const spaces = Array.from(
    { length: SHARDS },
    (_, shard) =>
      new Admin(
        w.server,
        names.find((name) => shardOf(name, SHARDS) === shard),
      ),
  );
  for (const space of spaces) {
    await w.aside.create(Namespace, space.namespace);
    await space.create(Widget, space.namespace);
  }
  const add = async (name, reconcile = () => undefined, options = {}) => {
    const added = await replica(w, name, reconcile, { shards: SHARDS, namespace: '', ...options });
    await w.pass(3000);
    return added;
  };
  return { w, spaces, add };
}

const heldBy = ({ manager }) => manager.leases().flatMap(({ held }, shard) => (held ? [shard] : []));
const cachedBy = ({ manager }, kind) => manager.objectCounts().find((entry) => entry.kind.kind === kind)?.objects;

describe('Shards', () => {
  it('are shared evenly as replicas come, stop and die, and each caches only its own', async () => {
    const { w, add } = await sharded();
    const one = await add('one');
    expect(heldBy(one)).toHaveLength(6);
    const [two, three] = [await add('two'), await add('three')];
    await w.pass(5000);
    const all = [one, two, three];
    expect(all.map((each) => [heldBy(each).length, cachedBy(each, 'Widget'), each.manager.keys().length])).toEqual(
      Array.from({ length: 3 }, () => [2, 2, 2]),
    );
    expect(new Set(all.flatMap(heldBy)).size).toBe(6);
    expect(all.map(({ proxy }) => proxy.watchesOf('widgets').map(({ seen }) => seen.namespace))).toEqual([
      [''],
      [''],
      [''],
    ]);

    await three.manager.stop();
    await w.pass(1000);
    expect([one, two].map(({ manager }) => manager.keys().length)).toEqual([3, 3]);
    await two.proxy.close();
    await w.within(17_000, () => one.manager.keys().length === 6);
    await w.pass(3000);
    expect(await w.names(Lease)).toHaveLength(7);
  });

  it('are handed over only when their runs have ended', async () => {
    const { w, add } = await sharded();
    const held = gate();
    const one = await add('one', (_, ctx) => held.then(() => ctx.status({ by: 'one' })));
    const seen = [];
    await add('two', ({ status }) => seen.push(status));
    expect([heldBy(one).length, seen]).toEqual([6, []]);
    held.open();
    await w.pass(3000);
    expect(seen).toEqual([{ by: 'one' }, { by: 'one' }, { by: 'one' }]);
  });

  it.each([
    ['by name', (ctx, namespace) => ctx.get(ConfigMap, 'shared', { namespace }).then((page) => page?.data.color)],
    ['as a list', (ctx, namespace) => ctx.list(ConfigMap, { namespace }).then(([page]) => page?.data.color)],
    ['in all namespaces', (ctx) => ctx.list(ConfigMap, { allNamespaces: true }).then(([page]) => page?.data.color)],
  ])("do not hide another shard's object that is read %s, as it comes and goes", async (_, read) => {
    const { w, spaces, add } = await sharded();
    const colors = {};
    // Each key reads its neighbour's namespace, and whether that is in its replica's shards changes.
    const reconcile = async ({ metadata: { name } }, ctx) => {
      await ctx.list(ConfigMap);
      const next = spaces[(spaces.findIndex(({ namespace }) => namespace === name) + 3) % SHARDS];
      colors[name] = await read(ctx, next.namespace);
    };
    const paint = async (color) => {
      for (const space of spaces)
        await (color ? space.create(ConfigMap, 'shared', { data: { color } }) : space.delete(ConfigMap, 'shared'));
      await expect.poll(() => w.pass(100).then(() => Object.values(colors))).toEqual(Array(SHARDS).fill(color));
    };
    await add('one', reconcile);
    await paint('red');
    const two = await add('two', reconcile);
    await w.pass(10_000);
    await paint('green');
    await paint(undefined);
    await two.manager.stop();
    await w.pass(10_000);
    await paint('blue');
    expect(w.complaints).toEqual([]);
  });

  it('give cluster-scoped objects one owner', async () => {
    const { w, add } = await sharded();
    const all = [await add('one', undefined, { for: Namespace }), await add('two', undefined, { for: Namespace })];
    const count = (await w.names(Namespace)).length;
    expect(new Set(all.map(({ manager }) => manager.keys().length))).toEqual(new Set([0, count]));
  });

  it('share out a fleet by the namespaces of its Secrets', async () => {
    const { w, spaces, add } = await sharded();
    const remote = await w.cluster('remote', await servedEmbedded(), { joined: false });
    await remote.create(ConfigMap, 'page');
    for (const space of spaces) await space.create(Secret, 'c', kubeconfigSecret(kubeconfigFor(remote.proxy.endpoint)));
    const options = { for: ConfigMap, clusters: { labels: FLEET } };
    const all = [await add('one', undefined, options), await add('two', undefined, options)];
    await w.pass(6000);
    expect(all.map(({ manager }) => [manager.keys().length, manager.clusters().length])).toEqual([
      [3, 3],
      [3, 3],
    ]);
  });

  it('are not held beside the one Lease of a standby that took over in the same moment', async () => {
    const { w, add } = await sharded();
    const leader = await add('leader', undefined, { shards: undefined });
    const rivals = [await add('standby', undefined, { shards: undefined }), await add('next')];
    await leader.manager.stop();
    await w.pass(60_000);
    expect(rivals.map(({ runs }) => runs.length).toSorted((a, b) => a - b)).toEqual([0, 6]);
  });

  it('keep to one watch when many namespaces of other shards are read', async () => {
    const { w, add } = await sharded();
    for (let i = 0; i < 30; i++) await w.aside.create(Namespace, `team-${i}`);
    const read = ({ metadata }, ctx) => ctx.get(ConfigMap, 'page', { namespace: metadata.name });
    const all = [await add('one', read, { for: Namespace }), await add('two', read, { for: Namespace })];
    await w.pass(20_000);
    await expect.poll(() => all.flatMap(({ proxy }) => proxy.watchesOf('configmaps'))).toHaveLength(1);
  });

  it.each([4, undefined])('wait for the replicas that have %s shards to stop', async (shards) => {
    const { w, add } = await sharded();
    const old = await add('old', undefined, { shards });
    const next = await add('next');
    await w.pass(60_000);
    expect([old.manager.keys().length, next.runs]).toEqual([6, []]);
    await old.manager.stop();
    await w.within(3000, () => next.runs.length === 6);
  });
});
