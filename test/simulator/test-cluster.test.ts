import { ConfigMap } from 'evenkeel/kinds';
import { startTestCluster } from 'evenkeel/testing';
import { describe, expect, inject, it, onTestFinished } from 'vitest';
import { lacksControlPlane } from '../support/assets.ts';
import { uniqueName } from '../support/world.ts';
import { App, app, cloud, cloudClient, configMap, operatorOf } from './corpus/case.ts';

describe.each([
  ['in a simulation', false, () => ({})],
  ['on a real server', lacksControlPlane(), () => ({ kubeconfig: inject('server').kubeconfig })],
])('A test cluster %s', (_, isAbsent, where) => {
  async function started(operator, more = {}) {
    const cluster = await startTestCluster({ operator, namespace: uniqueName('unit'), ...where(), ...more });
    onTestFinished(() => cluster.stop());
    return cluster;
  }
  const test = it.skipIf(isAbsent);

  test('settles after each change, to the object or to what it read', async () => {
    async function reconcile(_, ctx) {
      await ctx.status({ phase: (await ctx.get(ConfigMap, 'settings'))?.data.phase ?? 'Unset' });
    }
    const cluster = await started(operatorOf({ reconcile }), { objects: [configMap('settings', { phase: 'One' })] });
    const phases = [];
    for (const change of [
      () => cluster.apply(App, { metadata: { name: 'shop', labels: { tier: 'gold' } }, spec: {} }),
      () => cluster.patch(ConfigMap, 'settings', { data: { phase: 'Two' } }),
      () => cluster.delete(ConfigMap, 'settings'),
      () => cluster.delete(ConfigMap, 'settings'),
    ]) {
      await change();
      await cluster.settle();
      phases.push((await cluster.get(App, 'shop')).status.phase);
    }
    expect(phases).toEqual(['One', 'Two', 'Unset', 'Unset']);
    expect(await cluster.list(App, { labels: { tier: 'gold' } })).toMatchObject([{ kind: 'App', spec: { size: 1 } }]);
    expect([await cluster.list(App, { labels: 'tier=lead' }), await cluster.get(App, 'blog')]).toEqual([[], undefined]);
  });

  test('writes the status in a patch or a manifest, which the server takes only at the subresource', async () => {
    const cluster = await started(operatorOf({ reconcile: () => undefined }));
    const applied = await cluster.apply(App, { metadata: { name: 'shop' }, spec: {}, status: { phase: 'One' } });
    const patched = await cluster.patch(App, 'shop', { spec: { size: 2 }, status: { count: 1 } });
    expect([applied.status, patched.spec.size, patched.status]).toEqual([
      { phase: 'One' },
      2,
      { phase: 'One', count: 1 },
    ]);
    await expect(cluster.patch(App, 'shop', { status: { count: 'many' } })).rejects.toThrow('status.count');
  });

  test('runs what comes due as the clock advances, and nothing sooner', async () => {
    const DAY = 86_400_000;
    async function reconcile({ status }, ctx) {
      if (status?.note && !ctx.passed(status.note)) return;
      await ctx.status({ count: (status?.count ?? 0) + 1, note: new Date(ctx.now() + 30 * DAY).toISOString() });
    }
    const cluster = await started(operatorOf({ reconcile }), { objects: [app()] });
    const counts = [];
    for (const days of [29, 2, 60]) {
      await cluster.advance(days * DAY);
      counts.push((await cluster.get(App, 'shop')).status.count);
    }
    expect(counts).toEqual([1, 2, 4]);
  });

  test('stands in for the outside world, on the same clock', async () => {
    const operator = ({ fetch }) =>
      operatorOf({
        async reconcile(_, ctx) {
          const { state } = await cloudClient(fetch, ctx.signal).ensure('shop');
          await ctx.status({ phase: state });
          if (state !== 'running') ctx.wakeAfter('1m');
        },
      });
    const cluster = await started(operator, { objects: [app()], outside: cloud });
    await cluster.settle();
    expect([(await cluster.get(App, 'shop')).status.phase, cluster.outside.machines.size]).toEqual(['starting', 1]);
    await cluster.advance('3m');
    expect((await cluster.get(App, 'shop')).status.phase).toBe('running');
  });

  test('restarts the operator with nothing in memory', async () => {
    let lives = 0;
    const operator = () => {
      const life = ++lives;
      return operatorOf({ reconcile: (_, ctx) => ctx.status({ count: life }) });
    };
    const cluster = await started(operator, { objects: [app()] });
    await cluster.settle();
    const { count } = (await cluster.get(App, 'shop')).status;
    await cluster.restart();
    await cluster.settle();
    expect((await cluster.get(App, 'shop')).status.count).toBe(count + 1);
  });

  test('gives the findings of an operator that keeps failing, and refuses to call it settled', async () => {
    const cluster = await started(operatorOf({ reconcile: () => Promise.reject(new Error('no luck')) }), {
      objects: [app()],
    });
    await cluster.advance('1m');
    expect(cluster.findings()).toMatchObject([{ finding: 'failing', name: 'shop' }]);
    await expect(cluster.settle()).rejects.toThrow(/^failing: App .*\/shop: it keeps failing: no luck/);
  });

  test('refuses to call a spin settled', async () => {
    const reconcile = ({ status }, ctx) => ctx.status({ count: (status?.count ?? 0) + 1 });
    const cluster = await started(operatorOf({ reconcile }), { objects: [app()] });
    await expect(cluster.settle()).rejects.toThrow(/^spin: .*status\.count/);
  });

  test("answers exec from the outside's stand-in", async () => {
    const reconcile = async (_, ctx) =>
      ctx.status({ phase: (await ctx.exec({ pod: 'db', command: ['a', 'b'], stdin: 'c' })).stdout });
    const pod = {
      apiVersion: 'v1',
      kind: 'Pod',
      metadata: { name: 'db' },
      spec: { containers: [{ name: 'main', image: 'x' }] },
      status: { phase: 'Running' },
    };
    const outside = () => ({ exec: ({ command, stdin }) => [...command, stdin].join('') });
    const cluster = await started(operatorOf({ reconcile }), { objects: [pod, app()], outside });
    await cluster.settle();
    expect((await cluster.list(App))[0].status.phase).toBe('abc');
  });

  test("passes on the server's refusal", async () => {
    const cluster = await started(operatorOf({ reconcile: () => undefined }));
    await expect(cluster.patch(App, 'absent', { spec: {} })).rejects.toMatchObject({ name: 'ApiError', code: 404 });
    await expect(cluster.list({ apiVersion: 'v1', kind: 'Nothing' })).rejects.toThrow('does not serve Nothing');
  });
});

describe('A test cluster', () => {
  const operator = operatorOf({
    reconcile: (_, ctx) => ctx.cluster({ secret: 'east-kubeconfig' }).apply(ConfigMap, { metadata: { name: 'copy' } }),
  });

  it('has further clusters', async () => {
    const cluster = await startTestCluster({ operator, objects: [app()], clusters: { east: {} } });
    await cluster.settle();
    expect([await cluster.cluster('east').list(ConfigMap), await cluster.list(ConfigMap)]).toMatchObject([
      [{ metadata: { name: 'copy' } }],
      [],
    ]);
    await cluster.stop();
    await expect(cluster.settle()).rejects.toThrow('has been stopped');
  });

  it.each([
    [{ goal: () => true }, 'has no option "goal"'],
    [{ context: 'prod' }, '"context" is for a real server'],
    [{ kubeconfig: 'unread', clusters: { east: {} } }, 'a real server takes no "clusters"'],
  ])('refuses %j', async (wrong, message) => {
    await expect(startTestCluster({ operator, ...wrong })).rejects.toThrow(message);
  });
});
