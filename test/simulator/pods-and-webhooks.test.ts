import { defineController, defineOperator, defineResource, defineWebhook } from 'evenkeel';
import { ConfigMap, Deployment, Job, Pod, Secret } from 'evenkeel/kinds';
import { check, defineScenario, startTestCluster } from 'evenkeel/testing';
import { describe, expect, it, onTestFinished } from 'vitest';
import { z } from 'zod';

const configMap = (name, data = {}) => ({ apiVersion: 'v1', kind: 'ConfigMap', metadata: { name }, data });
const pod = {
  apiVersion: 'v1',
  kind: 'Pod',
  metadata: { name: 'db' },
  spec: { containers: [{ name: 'main', image: 'x' }] },
};
const operatorOf = (reconcile, more = {}) =>
  defineOperator({
    name: 'test',
    controllers: [defineController({ name: 'test', for: ConfigMap, reconcile })],
    ...more,
  });

async function started(options) {
  const cluster = await startTestCluster(options);
  onTestFinished(() => cluster.stop());
  return cluster;
}

describe("Calls into a Pod are answered by the scenario's outside", () => {
  it('for exec, logs and port-forward', async () => {
    let seen;
    const reconcile = async (_, ctx) => {
      await ctx.need(Pod, 'db');
      seen = [
        await ctx.exec({ pod: 'db', command: ['psql', '-f', '-'], stdin: 'ü'.repeat(40_000) }),
        await ctx.exec({ pod: 'db', command: ['false'], allowFailure: true }),
        await ctx.logs({ pod: 'db', tailLines: 2, previous: false }),
        await ctx.portForward({ pod: 'db', port: 5432 }, async (tunnel) => {
          await tunnel.write(Buffer.from('ping'));
          for await (const bytes of tunnel) return Buffer.from(bytes).toString();
        }),
      ];
    };
    const outside = () => ({
      exec: ({ container, command, stdin }) =>
        stdin ? `${container} ${command.join()} ${stdin.length}` : { exitCode: 1, stderr: 'no' },
      logs: ({ previous }) => (previous ? '' : 'a\nb\nc\n'),
      async portForward({ port }, connection) {
        for await (const bytes of connection)
          await connection.write(Buffer.from(`${Buffer.from(bytes).toString()} ${port}`));
      },
    });
    await (await started({ operator: operatorOf(reconcile), objects: [pod, configMap('a')], outside })).settle();
    expect(seen).toEqual([
      { stdout: 'main psql,-f,- 40000', stderr: '', exitCode: 0 },
      { stdout: '', stderr: 'no', exitCode: 1 },
      'b\nc\n',
      'ping 5432',
    ]);
  });

  it('but not for a container that keeps crashing', async () => {
    let result;
    const reconcile = async (_, ctx) => (result = await ctx.exec({ pod: 'db', command: ['true'] }).catch(String));
    const cluster = await started({ operator: operatorOf(reconcile), objects: [pod], outside: () => ({ exec() {} }) });
    await cluster.setPodHealth('db', 'failing');
    await cluster.apply(ConfigMap, configMap('a'));
    await cluster.settle();
    expect(result).toContain('container not found');
  });

  it('in a further cluster too', async () => {
    const seen = [];
    const reconcile = (_, ctx) => ctx.cluster({ secret: 'east-kubeconfig' }).exec({ pod: 'db', command: ['true'] });
    const outside = () => ({ exec: ({ cluster, namespace }) => void seen.push([cluster, namespace]) });
    const clusters = { east: { objects: [pod] } };
    await (await started({ operator: operatorOf(reconcile), objects: [configMap('a')], clusters, outside })).settle();
    expect(seen).toEqual([['east', 'default']]);
  });

  const scenarioWith = (command, outside) =>
    defineScenario({
      operator: operatorOf(async ({ data }, ctx) => {
        if (data?.done) return;
        await ctx.exec({ pod: 'db', command: [command] });
        await ctx.patch(ConfigMap, 'a', { data: { done: 'yes' } });
      }),
      objects: [pod, configMap('a')],
      outside,
      without: ['delete', 'recreate', 'stale-cache'],
    });
  const database = () => {
    let rows = 0;
    return { exec: ({ command }) => void (rows = command[0] === 'insert' ? rows + 1 : 1), state: () => ({ rows }) };
  };

  it('with faults, which find a command that must not run twice', async () => {
    const { findings, trace } = await check(scenarioWith('insert', database));
    expect(findings).toMatchObject([{ finding: 'diverged' }]);
    expect(trace[trace.findIndex(({ type }) => type === 'fault') - 1]).toMatchObject({ type: 'call', isHit: true });
    expect((await check(scenarioWith('upsert', database), { runs: 80 })).findings).toEqual([]);
  });

  it('or else are a finding that says what to add', async () => {
    const { findings } = await check(scenarioWith('insert'), { runs: 1 });
    expect(findings).toMatchObject([{ finding: 'nondeterministic', remedy: expect.stringContaining('a method exec') }]);
  });
});

describe('An async webhook in the simulator', () => {
  /** Its webhook reads the cluster, sleeps, and calls the outside. */
  const operator = ({ fetch }) =>
    operatorOf(() => {}, {
      webhooks: [
        defineWebhook({
          for: ConfigMap,
          async default(draft) {
            await new Promise((resolve) => setTimeout(resolve, 500));
            draft.data = { ...draft.data, zone: await (await fetch('https://zones.example.com')).text() };
          },
          validate: async ({ data }, { get }) =>
            data.login && !(await get(Secret, data.login)) ? ['no such login'] : [],
          validateDelete: ({ data }) => (data.keep ? ['it is protected'] : []),
        }),
      ],
    });
  const outside = () => ({ fetch: () => new Response('east') });
  const secret = { apiVersion: 'v1', kind: 'Secret', metadata: { name: 'login' } };
  const scenarioWith = (steps, objects = [secret, configMap('a', { login: 'login', keep: 'yes' })]) =>
    defineScenario({
      operator,
      outside,
      objects,
      steps,
      without: ['delete', 'recreate', 'stale-cache'],
      goal: (world) =>
        world
          .list(ConfigMap)
          .map(({ data }) => data.zone + (data.n ?? ''))
          .join() === 'east,east2',
    });
  const twoWrites = (world) => {
    world.apply(ConfigMap, configMap('b', { n: '1' }));
    return world.patch(ConfigMap, 'b', { data: { n: '2' } });
  };

  it('admits the first objects and the writes of a step, in order', async () => {
    expect(await check(scenarioWith([twoWrites]), { runs: 30 })).toMatchObject({ runs: 30, findings: [] });
  });

  it('denies them, which is an error in the scenario', async () => {
    await expect(check(scenarioWith([], [configMap('a', { login: 'x' })]), { runs: 1 })).rejects.toThrow(
      'no such login',
    );
    const step = (world) => world.patch(ConfigMap, 'a', { data: { login: 'x' } });
    await expect(check(scenarioWith([step]), { runs: 1 })).rejects.toThrow('no such login');
  });

  it('may deny an object until a late CRD is there, and the user then writes it again', async () => {
    const Plan = defineResource({ apiVersion: 'example.com/v1', kind: 'Plan', spec: z.object({}) });
    const validate = async (_, { get }) => ((await get(Plan, 'gold')) ? [] : ['no such plan']);
    const scenario = defineScenario({
      operator: operatorOf((_, ctx) => ctx.get(Plan, 'gold').then(() => {}), {
        resources: [Plan],
        webhooks: [defineWebhook({ for: ConfigMap, validate })],
      }),
      objects: [{ apiVersion: Plan.apiVersion, kind: 'Plan', metadata: { name: 'gold' }, spec: {} }, configMap('a')],
      without: ['delete', 'recreate', 'stale-cache'],
      goal: (world) => world.list(ConfigMap).length === 1,
    });
    expect(await check(scenario)).toMatchObject({ findings: [] });
  });

  it('keeps a step from reading what it has written, and says so', async () => {
    await expect(check(scenarioWith([(world) => twoWrites(world).data]), { runs: 1 })).rejects.toThrow(
      'read in the next step',
    );
  });

  it('is awaited by a test cluster', async () => {
    const cluster = await started({ operator, outside, objects: [configMap('a', { keep: 'yes' })] });
    expect((await cluster.get(ConfigMap, 'a')).data.zone).toBe('east');
    await expect(cluster.patch(ConfigMap, 'a', { data: { login: 'x' } })).rejects.toThrow('no such login');
    await expect(cluster.delete(ConfigMap, 'a')).rejects.toThrow('it is protected');
  });

  it("admits the Pods that the cluster's own controllers make", async () => {
    const inject = async (draft, { get, userInfo }) => {
      draft.metadata.annotations = { by: userInfo.username, ...(await get(ConfigMap, 'a')).data };
    };
    const labels = { app: 'web' };
    const spec = { replicas: 2, selector: { matchLabels: labels }, template: { metadata: { labels }, spec: pod.spec } };
    const cluster = await started({
      operator: operatorOf(() => {}, { webhooks: [defineWebhook({ for: Pod, default: inject })] }),
      objects: [configMap('a', { zone: 'east' }), { ...Deployment, metadata: { name: 'first' }, spec }],
    });
    await cluster.apply(Deployment, { metadata: { name: 'second' }, spec });
    await cluster.settle();
    const annotations = { by: 'system:kube-controller-manager', zone: 'east' };
    expect(await cluster.list(Pod)).toMatchObject(Array.from({ length: 4 }, () => ({ metadata: { annotations } })));
  });

  it('that hangs denies the write after 8 s', async () => {
    const webhooks = [defineWebhook({ for: ConfigMap, validate: () => new Promise(() => {}) })];
    const cluster = await started({ operator: operatorOf(() => {}, { webhooks }) });
    const began = cluster.now();
    await expect(cluster.apply(ConfigMap, configMap('a'))).rejects.toThrow('did not end within 8 s');
    expect(cluster.now() - began).toBe(8000);
  });

  it("that denies the garbage collector's deletion causes a leak", async () => {
    const webhooks = [defineWebhook({ for: Secret, validateDelete: async () => ['never'] })];
    const operator = operatorOf((_, ctx) => ctx.apply(Secret, secret), { webhooks });
    const { findings } = await check(defineScenario({ operator, objects: [configMap('a')] }), { runs: 1 });
    expect(findings).toMatchObject([{ finding: 'leak', object: 'Secret default/login' }]);
  });
});

it("The simulator's garbage collector deletes a Job's Pods with it", async () => {
  const spec = { template: { spec: { ...pod.spec, restartPolicy: 'Never' } } };
  const operator = operatorOf((_, ctx) => ctx.apply(Job, { metadata: { name: 'j' }, spec }));
  const cluster = await started({ operator, objects: [configMap('a')] });
  await cluster.settle();
  expect(await cluster.list(Pod)).toHaveLength(1);
  await cluster.delete(ConfigMap, 'a');
  await cluster.settle();
  expect(await cluster.list(Pod)).toEqual([]);
});

it('The rules of the current version hold at an older one in the simulator too', async () => {
  const Shop = defineResource({
    apiVersion: 'example.com/v1',
    kind: 'Shop',
    spec: z.object({ size: z.int() }),
    rules: [{ path: '.spec.size', rule: 'self >= oldSelf', message: 'may not shrink' }],
    versions: {
      v1alpha1: {
        spec: z.object({ count: z.int() }),
        toCurrent: ({ spec }) => ({ spec: { size: spec.count } }),
        fromCurrent: ({ spec }) => ({ spec: { count: spec.size } }),
      },
    },
  });
  const Old = { apiVersion: 'example.com/v1alpha1', kind: 'Shop' };
  const cluster = await started({ operator: operatorOf(() => {}, { resources: [Shop] }) });
  await cluster.apply(Old, { metadata: { name: 'a' }, spec: { count: 2 } });
  await expect(cluster.patch(Old, 'a', { spec: { count: 1 } })).rejects.toThrow('may not shrink');
  expect((await cluster.patch(Old, 'a', { spec: { count: 3 } })).spec).toEqual({ count: 3 });
});
