import { writeFileSync } from 'node:fs';
import { ConfigMap, Secret } from 'evenkeel/kinds';
import { describe, expect, it } from 'vitest';
import { findProfile } from '../../src/client/node/find-profile.ts';
import { times } from '../support/admin.ts';
import { servedEmbedded } from '../support/remote.ts';
import { scratchFolder } from '../support/scratch-folder.ts';
import { kubeconfigFor } from '../support/server.ts';
import { gate, lacksServer, newKind, Widget, world } from '../support/world.ts';

describe.skipIf(lacksServer())('ctx.cluster', () => {
  it('has the same reads and writes, in the namespace default and with no owner', async () => {
    const w = await world();
    const prod = await w.cluster('prod', await servedEmbedded(), { namespace: 'default' });
    const result = await w.once(async (ctx) => {
      const { apply, create, update, patch, get, need, list, kinds, delete: remove } = ctx.cluster(prod.ref);
      const made = await apply(ConfigMap, { metadata: { name: 'a' }, data: { a: '1' } });
      await update(ConfigMap, made, (draft) => void (draft.data.b = '2'));
      await patch(ConfigMap, 'a', { data: { c: '3' } });
      await create(ConfigMap, { metadata: { name: 'b' } });
      await create(ConfigMap, { metadata: { name: 'c', namespace: 'kube-system' } });
      const select = ({ metadata }) => metadata.name;
      return [
        (await need(ConfigMap, 'a')).data,
        await list(ConfigMap, { select }),
        await list(ConfigMap, { select, allNamespaces: true }),
        await remove(ConfigMap, 'b'),
        await get(ConfigMap, 'b'),
        (await kinds()).some(({ kind }) => kind === 'Widget'),
        await ctx.list(ConfigMap),
      ];
    });
    expect(result).toEqual([
      { a: '1', b: '2', c: '3' },
      ['a', 'b'],
      ['a', 'b', 'c'],
      { gone: true },
      undefined,
      false,
      [],
    ]);
    expect((await prod.get(ConfigMap, 'a')).metadata.ownerReferences).toBeUndefined();
  });

  it('finds the Secret in another namespace', async () => {
    const w = await world();
    const prod = await w.cluster('prod');
    const other = await w.elsewhere();
    await other.create(Secret, 'moved', { data: (await w.get(Secret, 'prod')).data });
    const health = await w.once((ctx) => ctx.cluster({ secret: 'moved', namespace: other.namespace }).health());
    expect([health.state, w.dials]).toEqual(['up', [prod.proxy.endpoint.url]]);
  });

  it.each([
    [(ctx) => ctx.cluster(), 'takes an object of options'],
    [(ctx) => ctx.cluster({}), 'the name of a Secret as "secret"'],
    [(ctx) => ctx.cluster({ name: 'prod' }), 'has no option "name"'],
    [(ctx) => ctx.cluster({ secret: 'prod', context: 'prod' }), 'has no option "secret"'],
    [(ctx) => ctx.cluster({ secret: undefined }), 'name of the Secret'],
    [(ctx) => ctx.cluster({ secret: '../prod' }), 'name of the Secret'],
    [(ctx) => ctx.cluster({ secret: 'prod', key: '' }), 'must be a key of a Secret'],
    [(ctx) => ctx.cluster({ secret: 'prod' }).list(ConfigMap, { owned: true }), '"owned" has no meaning in another'],
    [
      (ctx) => ctx.cluster({ secret: 'prod' }).apply(ConfigMap, { metadata: { name: 'a' } }, { owner: 'shared' }),
      '"owner" has no meaning in another',
    ],
  ])('refuses %s', async (use, message) => {
    const w = await world();
    await w.cluster('prod');
    await expect(w.once(use)).rejects.toThrow(message);
  });

  it("tries a context's files again when they were broken at its first use", async () => {
    const w = await world();
    const prod = await w.cluster('prod');
    const path = scratchFolder({ config: kubeconfigFor(prod.proxy.endpoint, { tokenFile: 'token' }) });
    const contexts = new Map([['test', await findProfile({ kubeconfig: path('config'), warn() {} }, {})]]);
    await w.create(Widget, 'a');
    await w.start([w.controller((_, ctx) => ctx.cluster({ context: 'test' }).kinds())], { fleet: { contexts } });
    await expect.poll(() => w.findings).toMatchObject([{ finding: 'invalid' }]);
    writeFileSync(path('token'), prod.server.token);
    await w.within(5000, () => w.findings.length === 0);
  });

  it('parks with a finding for a context that is not allowed', async () => {
    const w = await world();
    await w.create(Widget, 'a');
    await w.run((_, ctx) => ctx.cluster({ context: 'prod' }).list(ConfigMap));
    expect(w.findings).toMatchObject([{ finding: 'forbidden', remedy: expect.stringContaining('--allow-context') }]);
    expect(w.dials).toEqual([]);
  });
});

describe.skipIf(lacksServer())('The guarantees, through ctx.cluster', () => {
  it('1, 6: a missing object and a missing kind park the key, which runs when they come', async () => {
    const w = await world();
    const prod = await w.cluster('prod');
    const Gadget = newKind();
    await w.create(Widget, 'a');
    await w.run((_, ctx) => ctx.cluster(prod.ref).need(Gadget, 'g', prod.here));
    expect(w.findings).toMatchObject([
      { finding: 'unknown-kind', message: expect.stringContaining(`cluster ${prod.title} does not serve Gadget`) },
    ]);
    await prod.install(Gadget);
    await w.within(2000, () => w.findings.length === 0);
    expect(w.parked[0].waitsFor).toBe(`Gadget ${prod.namespace}/g does not exist in cluster ${prod.title}`);
    // The server refuses to watch a new kind until its own cache of it is ready.
    await w.within(60_000, () => prod.proxy.watchesOf('gadgets').length > 0);
    await prod.create(Gadget, 'g');
    expect(w.parked).toEqual([]);
  });

  it('6: a missing permission parks the key, and names the cluster', { tags: 'real-only' }, async () => {
    const w = await world();
    const prod = await w.cluster('prod');
    await prod.join(w.restricted);
    await w.create(Widget, 'a');
    await w.run((_, ctx) => ctx.cluster(prod.ref).list(ConfigMap, { namespace: w.namespace }));
    expect(w.findings).toMatchObject([
      {
        finding: 'forbidden',
        message: expect.stringContaining(`in cluster ${prod.title}`),
        remedy: expect.stringContaining("that cluster's kubeconfig"),
      },
    ]);
    await w.grant(['list', 'watch'], ConfigMap);
    await w.within(5000, () => w.parked.length === 0);
  });

  it('3: makes one child while the watch lags, and after a reply was lost', async () => {
    const w = await world();
    const prod = await w.cluster('prod');
    prod.proxy.lag('configmaps');
    prod.proxy.inject({ verb: 'create' }, ({ ask, response }) => ask().then(() => response.destroy()), 1);
    await w.create(Widget, 'a');
    await w.run(async (_, ctx) => {
      const cluster = ctx.cluster(prod.ref);
      if ((await cluster.list(ConfigMap, prod.here)).length > 0) return;
      await cluster.create(ConfigMap, { metadata: { generateName: 'child-', ...prod.here } });
    });
    for (let size = 1; size < 4; size++) await w.patch(Widget, 'a', { spec: { size } });
    await w.settle();
    expect([(await prod.names(ConfigMap)).length, w.runs.length > 3]).toEqual([1, true]);
  });

  it('3: confirms with each server the absences that let a finalizer go', async () => {
    const w = await world();
    const prod = await w.cluster('prod', undefined, { joined: false });
    await w.create(Widget, 'a');
    const look = async (ctx) => {
      const cluster = ctx.cluster(prod.ref);
      return (await cluster.health()).cause === 'no-secret' ? [] : cluster.list(ConfigMap, prod.here);
    };
    await w.run((_, ctx) => look(ctx), {
      finalize: async (_, ctx) => ((await look(ctx)).length > 0 ? ctx.wait('a page is left') : 'done'),
    });
    await prod.create(ConfigMap, 'first');
    w.proxy.lag('secrets');
    await prod.join();
    await w.delete(Widget, 'a');
    expect(w.parked).toMatchObject([{ waitsFor: 'a page is left' }]);

    prod.proxy.lag('configmaps');
    await prod.delete(ConfigMap, 'first');
    await prod.create(ConfigMap, 'second');
    while (prod.proxy.watchesOf('configmaps')[0].held.some((line) => line.includes('DELETED')))
      prod.proxy.drip('configmaps');
    await w.settle(0);
    expect([w.runs.length, w.parked]).toMatchObject([2, [{ waitsFor: 'a page is left' }]]);
  });

  it('3: guards a delete by the UID that the run read in that cluster, and in no other', async () => {
    const w = await world();
    const one = await w.cluster('one', await servedEmbedded(), { namespace: 'default' });
    const two = await w.cluster('two', await servedEmbedded(), { namespace: 'default' });
    await Promise.all([one, two].map((cluster) => cluster.create(ConfigMap, 'page')));
    await w.once(async (ctx) => {
      for (const { ref } of [one, two]) await ctx.cluster(ref).get(ConfigMap, 'page');
      for (const { ref } of [one, two]) await ctx.cluster(ref).delete(ConfigMap, 'page');
    });
    expect([await one.names(ConfigMap), await two.names(ConfigMap)]).toEqual([[], []]);
  });

  it('4: sends nothing that would change nothing, after a restart or a rotation either', async () => {
    const w = await world();
    const prod = await w.cluster('prod');
    await w.create(Widget, 'a');
    const reconcile = (_, ctx) => ctx.cluster(prod.ref).apply(ConfigMap, prod.page('page', { a: 'b' }));
    await w.run(reconcile);
    await w.stop();
    await w.run(reconcile);
    await prod.join({ token: prod.server.token, extensions: [] });
    expect([w.dials.length, prod.proxy.writes().length]).toEqual([3, 1]);
  });

  it('5: paces a spin, and names the field and its cluster', async () => {
    const w = await world();
    const prod = await w.cluster('prod');
    await w.create(Widget, 'a');
    await w.run((_, ctx) => ctx.cluster(prod.ref).apply(ConfigMap, prod.page('page', { run: `${w.runs.length}` })));
    const field = `data.run of ConfigMap ${prod.namespace}/page in cluster ${prod.title}`;
    expect(w.findings).toMatchObject([{ finding: 'spin', message: expect.stringContaining(field) }]);
  });

  it('5: never slows a rollout that writes the same field in one cluster after another', async () => {
    const w = await world();
    const clusters = [];
    for (let i = 0; i < 14; i++) {
      clusters.push(await w.cluster(`c${i}`, await servedEmbedded(), { namespace: 'default' }));
      await clusters[i].create(ConfigMap, 'page');
    }
    await w.create(Widget, 'a');
    await w.run(async (_, ctx) => {
      for (const { ref } of clusters) {
        if ((await ctx.cluster(ref).need(ConfigMap, 'page')).data) continue;
        return ctx.cluster(ref).patch(ConfigMap, 'page', { data: { version: '2' } });
      }
    });
    await w.settle(0);
    expect([w.runs.length, w.findings]).toEqual([15, []]);
  });

  it('7: gives a request 10 s, and fails it, paced, if the rest of the cluster answers', async () => {
    const w = await world();
    const prod = await w.cluster('prod');
    prod.proxy.inject({ verb: 'apply' }, ({ stall }) => stall(), 1);
    await w.create(Widget, 'a');
    await w.run((_, ctx) => ctx.cluster(prod.ref).apply(ConfigMap, prod.page('page')));
    await w.settle();
    expect(w.gaps[0]).toBeGreaterThan(10_000);
    expect(w.gaps[0]).toBeLessThanOrEqual(10_050);
    expect(prod.proxy.writes().map(({ query }) => query.get('timeout'))).toEqual(['8s', '18s']);
    expect(w.complaints).toMatchObject([
      { level: 'error', msg: expect.stringContaining(`in cluster ${prod.title}: the server was silent for 10s`) },
    ]);
  });

  it.each([
    ['at once', 0],
    ['after the deadline has passed', 2000],
  ])('8: a deletion aborts a write %s, and finalize sees that it landed', async (_, wait) => {
    const w = await world();
    const prod = await w.cluster('prod');
    let closed = false;
    prod.proxy.lag('configmaps');
    prod.proxy.inject({ verb: 'apply' }, async ({ ask, stall, response }) => {
      response.on('close', () => (closed = true));
      await ask();
      stall();
    });
    await w.create(Widget, 'a');
    let found;
    await w.run((_, ctx) => ctx.cluster(prod.ref).apply(ConfigMap, prod.page('page')), {
      timeout: 1000,
      async finalize(_, ctx) {
        found = await ctx.cluster(prod.ref).get(ConfigMap, 'page', prod.here);
        return 'done';
      },
    });
    await w.pass(wait);
    expect([closed, w.runs.length]).toEqual([false, 1]);
    await w.delete(Widget, 'a');
    // The lagging watch covers all namespaces, so it may never catch up with what other tests write.
    await w.within(2000, () => found !== undefined);
    await w.quiet();
    expect([found?.metadata.name, await w.get(Widget, 'a')]).toEqual(['page', undefined]);
    await expect.poll(() => closed).toBe(true);
  });

  it('8: does not send a write whose run was aborted while it waited for its turn', async () => {
    const w = await world();
    const prod = await w.cluster('prod');
    const held = gate();
    prod.proxy.inject({ verb: 'apply' }, async ({ stall, pass }) => (stall(), await held, pass()));
    await w.create(Widget, 'a');
    const applyAll = (ctx) =>
      Array.from({ length: 20 }, (_, i) => ctx.cluster(prod.ref).apply(ConfigMap, prod.page(`p${i}`)));
    await w.run((_, ctx) => w.runs.length === 1 && Promise.allSettled(applyAll(ctx)), { timeout: 1000 });
    await w.pass(1000);
    held.open();
    await expect.poll(() => w.complaints).toHaveLength(1);
    expect(prod.proxy.writes()).toHaveLength(16);
  });

  it('9: sends a cluster 16 requests at once, and parks the keys whose turn does not come, with no failure', async () => {
    const w = await world();
    const prod = await w.cluster('prod');
    let [open, most] = [0, 0];
    const slow = prod.proxy.inject({ verb: 'apply' }, ({ stall, ask, reply }) => {
      most = Math.max(most, ++open);
      stall();
      w.clock.after(6000, () => {
        const answered = ask().then(({ status, body }) => (open--, reply(status, body)));
        void w.during(answered.then(() => new Promise((done) => setTimeout(done, 50))));
      });
    });
    await times(60, (i) => w.aside.create(Widget, `w${i}`));
    await w.run(({ metadata }, ctx) => ctx.cluster(prod.ref).apply(ConfigMap, prod.page(metadata.name)));
    await w.pass(10_000);
    expect([most, w.parked.length]).toEqual([16, 28]);
    slow();
    await w.settle();
    expect([(await prod.names(ConfigMap)).length, w.parked, w.complaints]).toEqual([60, [], []]);
  });

  it('9: a controller whose writes hang does not hold up another in the same cluster', async () => {
    const w = await world();
    const prod = await w.cluster('prod');
    await times(20, (i) => w.aside.create(Widget, `w${i}`, { metadata: { labels: { stuck: 'yes' } } }));
    prod.proxy.inject(
      ({ verb, name }) => verb === 'apply' && name !== 'fine',
      ({ stall }) => stall(),
    );
    const copy = ({ metadata }, ctx) => ctx.cluster(prod.ref).apply(ConfigMap, prod.page(metadata.name));
    await w.start([w.controller(copy, { name: 'stuck', labels: 'stuck' }), w.controller(copy, { labels: '!stuck' })]);
    await w.create(Widget, 'fine');
    expect(await prod.names(ConfigMap)).toEqual(['fine']);
  });

  it('9: sends the request of a fresh change ahead of the backlog', async () => {
    const w = await world();
    const prod = await w.cluster('prod');
    const held = [];
    await w.create(Widget, 'warm');
    const copy = ({ metadata }, ctx) => ctx.cluster(prod.ref).apply(ConfigMap, prod.page(metadata.name));
    await times(40, (i) => w.aside.create(Widget, `w${i}`, { metadata: { labels: { late: 'yes' } } }));
    prod.proxy.inject({ verb: 'apply' }, ({ stall, pass }) => (stall(), held.push(pass)));
    // Reading for a while first leaves the writes as the backlog's first requests.
    const listed = gate();
    await w.start([
      w.controller((_, ctx) => ctx.cluster(prod.ref).list(ConfigMap, prod.here), { name: 'warm', labels: '!late' }),
      w.controller((widget, ctx) => listed.then(() => copy(widget, ctx)), { labels: 'late' }),
    ]);
    listed.open();
    await w.create(Widget, 'fresh', { metadata: { labels: { late: 'yes' } } });
    await Promise.all(held.slice(0, 2).map((pass) => pass()));
    await expect.poll(() => held).toHaveLength(18);
    expect(
      prod.proxy
        .writes()
        .slice(16)
        .map(({ name }) => name),
    ).toContain('fresh');
  });

  it('9: lets no more runs go on at once than there are workers, when they come back from a cluster', async () => {
    const w = await world();
    const prod = await w.cluster('prod');
    let [running, most] = [0, 0];
    await times(20, (i) => w.aside.create(Widget, `w${i}`));
    await w.run(
      async ({ metadata }, ctx) => {
        await ctx.cluster(prod.ref).apply(ConfigMap, prod.page(metadata.name));
        most = Math.max(most, ++running);
        await ctx.status({ done: true });
        running--;
      },
      { concurrency: 2 },
    );
    await w.settle(0);
    expect(most).toBe(2);
  });

  it('11: logs one line and a count for many clusters that are down', async () => {
    const w = await world();
    const prod = await w.cluster('prod');
    await prod.proxy.close();
    const { data } = await w.get(Secret, 'prod');
    await times(30, (i) => Promise.all([w.aside.create(Secret, `c${i}`, { data }), w.aside.create(Widget, `c${i}`)]));
    await w.run(({ metadata }, ctx) => ctx.cluster({ secret: metadata.name }).list(ConfigMap));
    await w.pass(30_000);
    expect(w.complaints).toMatchObject([{ level: 'warn' }, { repeated: 29 }]);
  });
});
