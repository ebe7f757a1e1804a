import { ConfigMap, Event, Secret } from 'evenkeel/kinds';
import { describe, expect, it } from 'vitest';
import { times } from '../support/admin.ts';
import { FLEET, kubeconfigSecret, servedEmbedded } from '../support/remote.ts';
import { kubeconfigFor } from '../support/server.ts';
import { gate, lacksServer, Widget, world } from '../support/world.ts';

const clusters = { labels: FLEET };

/** A world with two more clusters, in which Widgets are served. */
async function fleet() {
  const w = await world();
  const add = async (name) => {
    const cluster = await w.cluster(name, await servedEmbedded(), { namespace: 'shop' });
    await cluster.aside.install(Widget);
    return cluster;
  };
  return { w, east: await add('east'), west: await add('west') };
}

describe.skipIf(lacksServer())('A controller with clusters', () => {
  it('works on the cluster of its object, and on ours through ctx.home', async () => {
    const { w, east, west } = await fleet();
    await Promise.all([w, east, west].map((cluster) => cluster.create(Widget, 'a')));
    await w.run(
      async ({ metadata }, ctx) => {
        const { data } = await ctx.home.need(ConfigMap, 'settings');
        await ctx.apply(ConfigMap, { metadata: { name: metadata.name }, data });
        await ctx.home.apply(ConfigMap, { metadata: { name: `${ctx.clusterRef.secret}-${metadata.name}` } });
        await ctx.status({ state: (await ctx.cluster(ctx.clusterRef).health()).state });
        ctx.condition({ type: 'Ready', status: true, reason: 'Copied' });
        ctx.event({ reason: 'Copied', message: 'done' });
      },
      { clusters },
    );
    expect(w.parked).toMatchObject([{ cluster: east.title, namespace: 'shop', name: 'a' }, { cluster: west.title }]);
    await w.create(ConfigMap, 'settings', { data: { color: 'red' } });
    await w.settle(0);
    for (const cluster of [east, west]) {
      const { metadata, status } = await cluster.get(Widget, 'a');
      expect(status).toMatchObject({ state: 'up', conditions: [{ type: 'Ready' }] });
      expect(await cluster.get(ConfigMap, 'a')).toMatchObject({
        data: { color: 'red' },
        metadata: { ownerReferences: [{ uid: metadata.uid }] },
      });
      expect(await cluster.list(Event)).toMatchObject([{ involvedObject: { uid: metadata.uid } }]);
    }
    const ours = (await w.list(ConfigMap)).map(({ metadata }) => [metadata.name, metadata.ownerReferences]);
    expect(ours).toEqual([
      ['east-a', undefined],
      ['settings', undefined],
      ['west-a', undefined],
    ]);
    expect([(await w.get(Widget, 'a')).status, await w.list(Event), w.dials.length]).toEqual([undefined, [], 2]);
  });

  it('gives an ordinary controller its own reads and writes as ctx.home', async () => {
    const w = await world();
    const [ref, page] = await w.once(async (ctx) => [
      ctx.clusterRef,
      await ctx.home.apply(ConfigMap, { metadata: { name: 'page' } }),
    ]);
    expect([ref, page.metadata.ownerReferences.length]).toEqual([undefined, 1]);
  });

  it('follows the Secrets as they match, stop matching and are deleted', async () => {
    const { w, east, west } = await fleet();
    await Promise.all([east, west].map((cluster) => cluster.create(Widget, 'a')));
    await w.patch(Secret, 'west', { metadata: { labels: null } });
    const finalized = [];
    await w.run(() => undefined, { clusters, finalizer: false, finalize: () => (finalized.push(1), 'done') });
    const covered = () => w.operator.keys().map(({ cluster }) => cluster);
    expect([covered(), w.proxy.requests({ verb: 'get', name: 'west' })]).toEqual([[east.title], []]);
    await w.patch(Secret, 'west', { metadata: { labels: FLEET } });
    expect(covered()).toEqual([east.title, west.title]);

    await w.patch(Secret, 'west', { metadata: { labels: null } });
    await east.leave();
    await w.pass(5000);
    await expect.poll(() => east.proxy.sockets.size + west.proxy.sockets.size).toBe(0);
    expect([covered(), finalized, w.runs.length, w.complaints]).toEqual([[], [], 2, []]);
  });

  it('takes the kubeconfig from another key', async () => {
    const { w, east } = await fleet();
    await east.create(Widget, 'a');
    await w.create(Secret, 'other', kubeconfigSecret(kubeconfigFor(east.proxy.endpoint), 'config', { other: 'yes' }));
    await w.run(() => undefined, { clusters: { labels: 'other=yes', key: 'config' } });
    expect(w.operator.keys()).toMatchObject([{ cluster: `${w.namespace}/other/config`, state: 'resting' }]);
  });

  it('holds an object with its finalizer, and finalizes what was deleted during an outage', async () => {
    const { w, east } = await fleet();
    await east.create(Widget, 'a');
    const finalized = [];
    await w.run(() => undefined, { clusters, finalize: ({ metadata }) => (finalized.push(metadata.name), 'done') });
    await east.proxy.close();
    await w.pass(10_000);
    await east.aside.delete(Widget, 'a');
    await w.settle(0);
    await east.proxy.listen();
    await w.within(5000, () => w.operator.keys().length === 0);
    expect([finalized, await east.names(Widget)]).toEqual([['a'], []]);
  });

  it.each([
    ['its credentials are rotated', (east) => east.join({ token: east.server.token, extensions: [] })],
    ['its cluster leaves and comes back', (east) => east.leave().then(() => east.join())],
  ])('gives a key one run at a time when %s', async (_, disturb) => {
    const { w, east } = await fleet();
    await east.create(Widget, 'a');
    const held = gate();
    await w.run((_, ctx) => held.then(() => ctx.status({ done: true })), { clusters });
    await disturb(east);
    expect(w.runs).toHaveLength(1);
    held.open();
    await w.settle(0);
    expect([(await east.get(Widget, 'a')).status, w.complaints]).toEqual([{ done: true }, []]);
  });

  it('finalizes, with no finalizer, what was deleted before a rotation ended an outage', async () => {
    const { w, east } = await fleet();
    await east.create(Widget, 'a');
    const finalized = [];
    const finalize = ({ metadata }) => (finalized.push(metadata.name), 'done');
    await w.run(() => undefined, { clusters, finalizer: false, finalize });
    await east.join({ token: 'expired' });
    await east.aside.delete(Widget, 'a');
    await east.join();
    expect([w.operator.keys(), finalized]).toEqual([[], ['a']]);
  });

  it('runs a failing key at once when a rotation shows that its object is being deleted', async () => {
    const { w, east } = await fleet();
    await east.create(Widget, 'a');
    await w.run(() => Promise.reject(new Error('no')), { clusters, finalize: () => 'done' });
    await w.within(600_000, () => w.runs.length === 13);
    await east.join({ token: 'expired' });
    await east.aside.delete(Widget, 'a');
    await east.join();
    expect(await east.names(Widget)).toEqual([]);
  });

  it.each(['reconcile', 'finalize'])('aborts %s when its cluster leaves, and leaves the finalizer', async (mode) => {
    const { w, east } = await fleet();
    await east.create(Widget, 'a');
    const held = gate();
    let signal;
    const hold = (_, ctx) => ((signal = ctx.signal), held.then(() => 'done'));
    await w.run(mode === 'reconcile' ? hold : () => undefined, { clusters, finalize: hold });
    if (mode === 'finalize') await east.delete(Widget, 'a');
    await w.patch(Secret, 'east', { metadata: { labels: null } });
    expect(signal.reason.message).toContain('no longer matches');
    held.open();
    await w.settle(0);
    expect([(await east.get(Widget, 'a')).metadata.finalizers, w.operator.keys()]).toEqual([['evenkeel/test'], []]);
  });

  it('serves the other clusters, and settles, while more keys than workers are stuck on a frozen one', async () => {
    const { w, east, west } = await fleet();
    await times(20, (i) => east.aside.create(Widget, `w${i}`));
    let thaw;
    east.proxy.inject({ verb: 'patch' }, ({ stall }) => (stall(), (thaw = east.freeze())), 1);
    await w.run((_, ctx) => ctx.status({ done: true }), { clusters, concurrency: 1 });
    await west.create(Widget, 'a');
    expect((await west.get(Widget, 'a')).status).toEqual({ done: true });
    await w.settle(10_000);
    expect(w.parked.length).toBeGreaterThan(0);
    thaw();
    await w.within(5000, () => w.parked.length === 0);
    await w.settle();
    expect((await east.list(Widget)).filter(({ status }) => !status?.done)).toEqual([]);
  });

  it('settles beside a cluster that is down from the start, and names one whose kubeconfig is invalid or lacks the kind', async () => {
    const { w, east } = await fleet();
    await east.proxy.close();
    await w.create(Secret, 'broken', kubeconfigSecret('users: 3'));
    const bare = await w.cluster('bare', await servedEmbedded());
    await w.run(() => undefined, { clusters });
    await w.settle(0);
    expect(w.findings.toSorted((a, b) => a.cluster.localeCompare(b.cluster))).toMatchObject([
      { finding: 'unknown-kind', cluster: bare.title },
      { finding: 'invalid', cluster: `${w.namespace}/broken`, kind: 'Widget' },
    ]);
    await w.delete(Secret, 'broken');
    await bare.leave();
    expect(w.findings).toEqual([]);
  });

  it('names the cluster in findings and log lines, and sends the Event there', async () => {
    const { w, east } = await fleet();
    await east.create(Widget, 'a', { spec: { size: 13 } });
    await w.run(() => undefined, { clusters });
    expect(w.findings).toMatchObject([{ finding: 'invalid', cluster: east.title, name: 'a' }]);
    expect(w.complaints).toMatchObject([
      { cluster: east.title, msg: expect.stringContaining(`Widget shop/a in cluster ${east.title}`) },
    ]);
    expect(await east.list(Event)).toMatchObject([{ reason: 'Invalid' }]);
  });

  it('follows the kinds of each cluster', async () => {
    const { w, east, west } = await fleet();
    await east.create(Widget, 'a');
    await west.create(ConfigMap, 'b');
    await w.run(() => undefined, { clusters, for: { kinds: ({ kind }) => ['Widget', 'ConfigMap'].includes(kind) } });
    expect(w.operator.keys()).toMatchObject([
      { cluster: east.title, kind: 'Widget' },
      { cluster: west.title, kind: 'ConfigMap' },
    ]);
    await east.leave();
    expect(w.operator.keys()).toHaveLength(1);
  });
});
