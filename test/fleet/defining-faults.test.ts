import { setTimeout as delay } from 'node:timers/promises';
import { defineController, defineOperator, start, Waiting } from 'evenkeel';
import { ConfigMap, Node, Secret, ServiceAccount } from 'evenkeel/kinds';
import { afterAll, beforeAll, describe, expect, inject, it, onTestFinished } from 'vitest';
import { systemClock } from '../../src/client/node/system-clock.ts';
import { times } from '../support/admin.ts';
import { lacksControlPlane } from '../support/assets.ts';
import { type ControlPlane, startControlPlane } from '../support/control-plane.ts';
import { FaultProxy } from '../support/fault-proxy.ts';
import { kubeconfigSecret } from '../support/remote.ts';
import { call, kubeconfigFor } from '../support/server.ts';
import { uniqueName, Widget, world } from '../support/world.ts';

describe.skipIf(lacksControlPlane())('Between two real clusters', () => {
  let workload: ControlPlane;
  beforeAll(async () => void (workload = await startControlPlane()));
  afterAll(() => workload?.stop());

  it('Duplicate watch: 50 keys under two controllers share one Node watch, and are silent while nothing changes', async () => {
    const w = await world();
    const prod = await w.cluster('prod', workload);
    await times(50, (i) => w.aside.create(Widget, `check${i}`));
    const seen = [];
    const check = async (_, ctx) => seen.push((await ctx.cluster(prod.ref).list(Node)).length);
    await w.start([w.controller(check), w.controller(check, { name: 'other' })]);
    await w.settle();
    expect([w.runs.length, w.dials.length, prod.proxy.watchesOf('nodes').length]).toEqual([100, 1, 1]);

    // One list, whether it is streamed or falls back to pages.
    expect(prod.proxy.requests({ plural: 'nodes' }).length).toBeLessThanOrEqual(3);

    const [requests, lines] = [prod.proxy.seen.length, w.logs.length];
    await w.pass(600_000);
    expect([w.runs.length, w.logs.length, prod.proxy.watches.size]).toEqual([100, lines, 1]);
    const renewals = prod.proxy.seen.slice(requests);
    expect(new Set(renewals.map(({ verb, plural }) => `${verb} ${plural}`))).toEqual(new Set(['watch nodes']));
    expect(renewals.length).toBeLessThanOrEqual(20);

    await prod.create(Node, 'first');
    await w.settle();
    expect([seen.slice(100), prod.proxy.watches.size]).toEqual([Array(100).fill(1), 1]);
  });

  it('Back-off build-up: the add-on is applied within 5 s of the server answering, after an hour', async () => {
    const w = await world();
    const prod = await w.cluster('prod', workload);
    await prod.proxy.close();
    await times(10, (i) => w.aside.create(Widget, `addon${i}`));
    await w.run(({ metadata }, ctx) => ctx.cluster(prod.ref).apply(ConfigMap, prod.page(metadata.name)), {
      resync: '24h',
    });
    await w.settle(0);
    await w.pass(3_600_000);
    expect([w.runs.length, w.parked.length, w.findings]).toEqual([10, 10, []]);
    expect(w.parked[0].waitsFor).toContain(`cluster ${prod.title} is unreachable`);
    expect(w.complaints).toMatchObject([{ level: 'warn', cluster: prod.title }]);

    await prod.proxy.listen();
    await w.within(5000, () => prod.proxy.writes({ status: 201 }).length === 10);
    expect(await prod.names(ConfigMap)).toHaveLength(10);
  });

  it('Back-off build-up: after 30 s of real outage, the write follows the first probe that is answered', async () => {
    const w = await world();
    const proxy = new FaultProxy(workload, systemClock);
    await proxy.listen();
    onTestFinished(() => proxy.close());
    await w.create(Secret, 'prod', kubeconfigSecret(kubeconfigFor(proxy.endpoint)));
    await w.create(Widget, 'addon', { spec: { size: 1 } });
    const name = uniqueName('addon');
    const reconcile = ({ spec }, ctx) =>
      ctx.cluster({ secret: 'prod' }).apply(ConfigMap, { metadata: { name }, data: { size: String(spec.size) } });
    const levels = [];
    const operator = await start(
      defineOperator({ name: 'test', controllers: [defineController({ name: 'test', for: Widget, reconcile })] }),
      {
        kubeconfig: inject('server').kubeconfig,
        namespace: w.namespace,
        logDestination: { write: (line) => levels.push(JSON.parse(line).level) },
      },
    );
    onTestFinished(() => operator.stop());
    const size = async () => (await call(workload, 'GET', `/api/v1/namespaces/default/configmaps/${name}`)).body.data;
    await expect.poll(size).toEqual({ size: '1' });

    await proxy.close();
    await w.patch(Widget, 'addon', { spec: { size: 2 } });
    await delay(30_000);
    await operator.settled();
    const before = proxy.seen.length;
    await proxy.listen();
    await expect.poll(size).toEqual({ size: '2' });
    expect(proxy.seen[before].path).toBe('/api/v1/namespaces/default');
    expect([levels, operator.findings()]).toEqual([['info', 'warn', 'info'], []]);
  });

  it.each([
    ['reads', (cluster, prod, name) => cluster.get(ConfigMap, name, { ...prod.here, live: true })],
    ['first lists', (cluster, prod) => cluster.list(ServiceAccount, prod.here)],
    ['writes', (cluster, prod, name) => cluster.apply(ConfigMap, prod.page(name))],
  ])('Hung worker: 40 keys stuck in %s hold no worker, and one is deleted at once', async (_, stick) => {
    const w = await world();
    const prod = await w.cluster('prod', workload);
    const well = await w.cluster('well', workload);
    await w.create(Widget, 'warm');
    const ended = new Set();
    await w.run(
      async ({ metadata: { name } }, ctx) => {
        if (name === 'warm') return ctx.cluster(prod.ref).list(ConfigMap, prod.here);
        if (name === 'free') return ctx.cluster(well.ref).apply(ConfigMap, well.page(name));
        await stick(ctx.cluster(prod.ref), prod, name).finally(() => ended.add(name));
      },
      { concurrency: 4, finalize: () => 'done' },
    );
    const thaw = prod.freeze();
    const frozenAt = w.clock.now();
    await times(39, (i) => w.aside.create(Widget, `stuck${i + 1}`));
    await w.create(Widget, 'stuck0');
    expect([new Set(w.runs.map(({ name }) => name)).size, ended.size]).toEqual([41, 0]);

    await w.create(Widget, 'free');
    expect(await well.names(ConfigMap)).toEqual(['free']);
    // The first has its request on the wire, and the last waits for its turn.
    for (const name of [w.runs.find((run) => run.name.startsWith('stuck')).name, 'stuck0']) {
      await w.delete(Widget, name);
      expect(await w.get(Widget, name)).toBeUndefined();
    }
    expect(w.clock.now()).toBe(frozenAt);

    await w.settle(10_000);
    expect([w.parked.length, w.findings, w.logs.filter(({ level }) => level === 'error')]).toEqual([38, [], []]);
    await w.pass(5000);
    thaw();
    await w.within(5000, () => w.parked.length === 0);
    await w.settle(0);
  });

  it('picks up rotated credentials without a restart', async () => {
    const w = await world();
    const prod = await w.cluster('prod', workload, { joined: false });
    const tokenOf = async (name) => {
      await prod.aside.create(ServiceAccount, name);
      await prod.aside.create(
        { apiVersion: 'rbac.authorization.k8s.io/v1', kind: 'ClusterRoleBinding' },
        uniqueName(name),
        {
          roleRef: { apiGroup: 'rbac.authorization.k8s.io', kind: 'ClusterRole', name: 'cluster-admin' },
          subjects: [{ kind: 'ServiceAccount', name, namespace: prod.namespace }],
        },
      );
      const { token } = (await call(workload, 'POST', prod.path(ServiceAccount, `${name}/token`), { spec: {} })).body
        .status;
      await expect.poll(async () => (await call({ ...workload, token }, 'GET', '/api/v1/nodes')).status).toBe(200);
      return token;
    };
    const [old, fresh] = [await tokenOf('old'), await tokenOf('new')];
    await prod.join({ token: old });
    await w.create(Widget, 'a');
    let names;
    await w.run(async (_, ctx) => {
      names = await ctx.cluster(prod.ref).list(ConfigMap, { ...prod.here, select: (page) => page.metadata.name });
    });
    const sockets = [...prod.proxy.sockets];
    const before = prod.proxy.seen.length;

    await prod.join({ token: fresh });
    await prod.aside.delete(ServiceAccount, 'old');
    await prod.create(ConfigMap, 'later');
    await w.pass(120_000);
    expect([names, w.runs.length, w.complaints, prod.proxy.watches.size]).toEqual([['later'], 3, [], 1]);
    const tokens = prod.proxy.seen.slice(before).map(({ headers }) => headers.authorization);
    expect(new Set(tokens)).toEqual(new Set([`Bearer ${fresh}`]));
    expect(sockets.filter((socket) => prod.proxy.sockets.has(socket))).toEqual([]);
  });

  it.each(['refuses', 'is frozen'])('sees what changed while the cluster %s', async (how) => {
    const w = await world();
    const prod = await w.cluster('prod', workload);
    await Promise.all(['kept', 'edited', 'deleted'].map((name) => prod.aside.create(ConfigMap, name)));
    await Promise.all(['kept', 'edited', 'deleted', 'made'].map((name) => w.aside.create(Widget, name)));
    const seen = {};
    await w.run(async ({ metadata: { name } }, ctx) => {
      const page = await ctx.cluster(prod.ref).get(ConfigMap, name, prod.here);
      seen[name] = page && (page.data ?? 'empty');
    });
    const thaw = how === 'is frozen' && prod.freeze();
    if (!thaw) await prod.proxy.close();
    await w.pass(45_000);
    expect(w.complaints).toMatchObject([{ msg: expect.stringContaining('unreachable') }]);
    await prod.aside.patch(ConfigMap, 'edited', { data: { a: 'b' } });
    await prod.aside.delete(ConfigMap, 'deleted');
    await prod.aside.create(ConfigMap, 'made');
    if (thaw) thaw();
    else await prod.proxy.listen();
    await w.within(5000, () => prod.proxy.watchesOf('configmaps').some(({ silent }) => !silent));
    await expect.poll(() => w.runs.length).toBe(7);
    await w.settle(0);
    expect(seen).toEqual({ kept: 'empty', edited: { a: 'b' }, deleted: undefined, made: 'empty' });
    expect(w.runsOf('kept')).toBe(1);
  });

  it('is back at no socket, timer or watch after 100 clusters were added and removed, some unreachable', async () => {
    const w = await world();
    const [well, dead, frozen] = [
      await w.cluster('well', workload, { joined: false }),
      await w.cluster('dead', workload, { joined: false }),
      await w.cluster('frozen', workload, { joined: false }),
    ];
    await dead.proxy.close();
    frozen.freeze();
    await w.create(Widget, 'all');
    let states;
    await w.run(async (_, ctx) => {
      const secrets = await ctx.list(Secret, { metadataOnly: true });
      const nodesOf = ({ metadata }) =>
        ctx
          .cluster({ secret: metadata.name })
          .list(Node)
          .then(
            () => 'up',
            (error) => (error instanceof Waiting ? 'down' : error),
          );
      states = await Promise.all(secrets.map(nodesOf));
    });
    await w.pass(20_000);
    const [timers, watches] = [w.clock.pending, w.proxy.watches.size];

    const proxyOf = (i) => (i % 10 === 0 ? dead : i % 10 === 1 ? frozen : well).proxy;
    const secretOf = (i) => kubeconfigSecret(kubeconfigFor(proxyOf(i).endpoint));
    await times(99, (i) => w.aside.create(Secret, `c${i}`, secretOf(i)));
    await w.create(Secret, 'c99', secretOf(99));
    await w.settle();
    expect(states.toSorted()).toEqual([...Array(20).fill('down'), ...Array(80).fill('up')]);
    expect(well.proxy.watches.size).toBe(80);

    await times(99, (i) => w.aside.delete(Secret, `c${i}`));
    await w.delete(Secret, 'c99');
    // The server may have ended the watch of Secrets by now, in real time. It resumes only when the clock moves.
    await w.pass(4000);
    await expect.poll(() => well.proxy.sockets.size + frozen.proxy.sockets.size).toBe(0);
    // The counts of repeated log lines are the last timers to go.
    await w.pass(60_000);
    expect([states, w.clock.pending, w.proxy.watches.size, w.operator.clusters()]).toEqual([[], timers, watches, []]);
  });
});
