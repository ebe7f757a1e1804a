import { defineController, defineOperator } from 'evenkeel';
import { ConfigMap, Deployment, Pod } from 'evenkeel/kinds';
import { App, app, cloud, cloudClient, configMap, operatorOf, OUTSIDE, pod, podObject, SHOP, sweeper } from './case.ts';

const phaseIs = (phase) => (world) => world.get(App, 'shop')?.status?.phase === phase;

/** An operator of machines that does everything right, but for what `changes` replaces. */
const machines =
  (changes) =>
  ({ fetch }) => {
    const { reconcile, finalize } = {
      reconcile: async (_, ctx, api) => ctx.status({ id: (await api.ensure('shop')).id }),
      finalize: (_, ctx, api) => api.release('shop', ctx),
      ...changes,
    };
    return operatorOf({
      reconcile: (object, ctx) => reconcile(object, ctx, cloudClient(fetch, ctx.signal), fetch),
      finalize: (object, ctx) => finalize(object, ctx, cloudClient(fetch, ctx.signal), fetch),
    });
  };

/** Faulty operators that need a scenario, which is all here but `expected`. The rest is as for those that need none. */
export const STAGED = {
  'Pending, one error, and an early return on Pending': {
    expected: { finding: 'goal', object: SHOP, says: 'all is quiet, and the goal is not reached' },
    goal: phaseIs('Ready'),
    operator: (bug) =>
      operatorOf({
        async reconcile({ status }, ctx) {
          if (bug && status?.phase) return;
          if (!status?.phase) await ctx.status({ phase: 'Pending' });
          await ctx.apply(ConfigMap, { metadata: { name: 'shop' } });
          await ctx.status({ phase: 'Ready' });
        },
      }),
  },

  'a child that is made, and never updated': {
    expected: { finding: 'goal', object: SHOP, says: 'the goal is not reached' },
    steps: [(world) => world.patch(App, 'shop', { spec: { image: 'web:2' } })],
    goal: (world) => world.get(ConfigMap, 'shop')?.data.image === 'web:2',
    operator: (bug) =>
      operatorOf({
        async reconcile({ spec }, ctx) {
          if (bug && (await ctx.get(ConfigMap, 'shop'))) return;
          await ctx.apply(ConfigMap, { metadata: { name: 'shop' }, data: { image: spec.image } });
        },
      }),
  },

  'a generation that is marked as seen though it came during the run': {
    expected: { finding: 'diverged', object: 'ConfigMap default/shop', says: 'data.image differs' },
    steps: [(world) => world.patch(App, 'shop', { spec: { image: 'web:2' } })],
    operator: (bug) =>
      operatorOf({
        async reconcile({ metadata, spec, status }, ctx) {
          if (status?.count === metadata.generation) return;
          await ctx.apply(ConfigMap, { metadata: { name: 'shop' }, data: { image: spec.image } });
          await ctx.status({
            count: (bug ? (await ctx.need(App, 'shop', { live: true })).metadata : metadata).generation,
          });
        },
      }),
  },

  'Ready before the child exists': {
    expected: { finding: 'invariant', object: SHOP, says: 'a ready App has its Pod' },
    without: ['delete'],
    invariants: { 'a ready App has its Pod': (world) => !phaseIs('Ready')(world) || world.list(Pod).length > 0 },
    operator: (bug) =>
      operatorOf({
        async reconcile(_, ctx) {
          const writes = [() => ctx.apply(Pod, pod({ name: 'shop' })), () => ctx.status({ phase: 'Ready' })];
          if (bug) await Promise.all(writes.map((write) => write()));
          else for (const write of writes) await write();
        },
      }),
  },

  'two keys that take the same free port': {
    expected: { finding: 'invariant', object: /^App default\/(?:shop|blog)$/, says: 'no two Apps share a port' },
    objects: [configMap('ports'), app('shop'), app('blog')],
    exempt: [{ kind: ConfigMap }, { kind: App, field: 'status.port' }],
    without: ['recreate'],
    invariants: {
      'no two Apps share a port'(world) {
        const ports = world.list(App).flatMap(({ status }) => status?.port ?? []);
        return new Set(ports).size === ports.length;
      },
    },
    operator: (bug) =>
      operatorOf({
        async reconcile({ metadata, status }, ctx) {
          if (status?.port) return;
          const ledger = await ctx.need(ConfigMap, 'ports');
          const port = ledger.data?.[metadata.name] ?? String(8000 + Object.keys(ledger.data ?? {}).length);
          const preconditions = bug ? {} : { resourceVersion: ledger.metadata.resourceVersion };
          await ctx.patch(ConfigMap, 'ports', { data: { [metadata.name]: port } }, { preconditions });
          await ctx.status({ port: Number(port) });
        },
      }),
  },

  'replicas that are put back against an autoscaler': {
    expected: { finding: 'fight', object: SHOP, says: 'against autoscaler' },
    neighbours: [
      defineOperator({
        name: 'autoscaler',
        controllers: [
          defineController({
            name: 'autoscaler',
            for: Deployment,
            reconcile: ({ metadata }, ctx) => ctx.patch(Deployment, metadata.name, { spec: { replicas: 5 } }),
          }),
        ],
      }),
    ],
    operator: (bug) =>
      operatorOf({
        reconcile: (_, ctx) =>
          ctx.apply(Deployment, {
            metadata: { name: 'shop' },
            spec: {
              replicas: bug ? 1 : undefined,
              selector: { matchLabels: { app: 'shop' } },
              template: pod({ labels: { app: 'shop' } }),
            },
          }),
      }),
  },

  'a machine that is made again because its id was never saved': {
    expected: { finding: 'diverged', object: OUTSIDE, says: 'there are 2 of machines[shop] in place of 1' },
    outside: cloud,
    operator: (bug) =>
      machines(
        bug && {
          reconcile: async ({ status }, ctx, api) => status?.id ?? ctx.status({ id: (await api.create('shop')).id }),
        },
      ),
  },

  'a clean-up that knows only the saved id': {
    expected: { finding: 'leak', object: OUTSIDE, says: 'machines[shop]' },
    outside: cloud,
    operator: (bug) =>
      machines(bug && { finalize: ({ status }, ctx, api) => (status?.id ? api.release('shop', ctx) : 'done') }),
  },

  'a refusal that is taken for success': {
    expected: { finding: 'leak', object: OUTSIDE, says: 'machines[shop]' },
    outside: cloud,
    without: ['recreate'],
    operator: (bug) =>
      machines({
        async finalize(_, ctx, api, fetch) {
          const machine = await api.find('shop');
          const response =
            machine &&
            (await fetch(`https://cloud.example/machines/${machine.id}`, { method: 'DELETE', signal: ctx.signal }));
          if (!bug && response?.ok === false) throw new Error('the machine was not deleted');
          return 'done';
        },
      }),
  },

  'a machine whose start nobody waits for': {
    expected: { finding: 'stall', object: SHOP, says: 'status.phase' },
    outside: cloud,
    goal: phaseIs('running'),
    operator: (bug) =>
      machines({
        async reconcile(_, ctx, api) {
          const { state } = await api.ensure('shop');
          await ctx.status({ phase: state });
          if (!bug && state !== 'running') ctx.wakeAfter('30s');
        },
      }),
  },

  'a ConfigMap that is deleted as unused just after its next user was created': {
    expected: { finding: 'diverged', object: 'ConfigMap default/data', says: 'not yet in its cache' },
    objects: [configMap('data'), podObject('first')],
    steps: [(world) => world.delete(Pod, 'first'), (world) => world.apply(Pod, pod({ name: 'second' }))],
    operator: (bug) => sweeper({ confirms: !bug }),
  },

  'a call that is not given the signal': {
    expected: { finding: 'hang', object: SHOP, says: 'still going' },
    outside: cloud,
    operator: (bug) =>
      machines(bug && { reconcile: (_, __, ___, fetch) => cloudClient(fetch, undefined).ensure('shop') }),
  },
};
