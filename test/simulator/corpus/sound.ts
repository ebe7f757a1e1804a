import { createHash, randomBytes } from 'node:crypto';
import { createTrigger, defineController, defineOperator, defineResource } from 'evenkeel';
import { ConfigMap, Lease, Namespace, Pod, Secret } from 'evenkeel/kinds';
import { z } from 'zod';
import { App, app, cloud, cloudClient, configMap, operatorOf, pod } from './case.ts';

const Part = defineResource({
  apiVersion: App.apiVersion,
  kind: 'Part',
  spec: z.object({}),
  status: z.object({ ready: z.boolean() }),
});

/** Correct operators of many styles, as the options of a scenario. An App named shop is implied. */
export const SOUND = {
  'rolls Pods one at a time, with a password and its digest': {
    objects: [app('shop', { size: 2 })],
    steps: [(world) => world.patch(App, 'shop', { spec: { image: 'web:2' } })],
    goal: (world) =>
      world
        .list(Pod)
        .map(({ spec }) => spec.containers[0].image)
        .join() === 'web:2,web:2',
    operator: operatorOf({
      async reconcile({ spec }, ctx) {
        const kept = (await ctx.get(Secret, 'shop'))?.data.password;
        const { data } = await ctx.apply(Secret, {
          metadata: { name: 'shop' },
          data: { password: kept ?? randomBytes(12).toString('base64') },
        });
        const labels = {
          digest: createHash('sha256')
            .update(data.password + spec.image)
            .digest('hex')
            .slice(0, 9),
        };
        const pods = await ctx.list(Pod, { owned: true });
        const old = pods.find(({ metadata }) => metadata.labels.digest !== labels.digest);
        ctx.condition({ type: 'Ready', status: !old && pods.length === spec.size, reason: 'Counted' });
        await ctx.status({ note: pods.map(({ metadata }) => metadata.name).join() });
        if (pods.length > spec.size) await ctx.delete(Pod, (old ?? pods[0]).metadata.name);
        else if (old || pods.length < spec.size) {
          await ctx.create(Pod, {
            metadata: { generateName: 'shop-', labels },
            spec: { containers: [{ name: 'main', image: spec.image }] },
          });
          ctx.event({ reason: 'Created', message: 'a Pod was made' });
        }
      },
    }),
  },

  'runs a task once, removes it, and expires': {
    operator: operatorOf({
      async reconcile({ status }, ctx) {
        if (!status?.note) {
          await ctx.apply(Pod, pod({ name: 'task' }));
          return ctx.status({ note: new Date(ctx.now() + 1_200_000).toISOString() });
        }
        if (await ctx.get(Pod, 'task')) await ctx.delete(Pod, 'task');
        if (ctx.passed(status.note)) await ctx.delete(App, 'shop');
      },
    }),
  },

  'renews a Lease every 30 s': {
    operator: operatorOf({
      async reconcile(_, ctx) {
        const renewed = (await ctx.get(Lease, 'shop'))?.spec.renewTime;
        if (renewed && !ctx.passed(Date.parse(renewed) + 30_000)) return;
        await ctx.apply(Lease, {
          metadata: { name: 'shop' },
          spec: { renewTime: new Date().toISOString().replace('Z', '000Z') },
        });
      },
    }),
  },

  'copies a ConfigMap into every namespace': {
    objects: [
      { apiVersion: 'v1', kind: 'Namespace', metadata: { name: 'team', labels: { copy: 'yes' } } },
      configMap('source', { a: 'b' }),
    ],
    operator: defineOperator({
      name: 'copies',
      controllers: [
        defineController({
          name: 'copies',
          for: Namespace,
          async reconcile({ metadata }, ctx) {
            const { data } = await ctx.need(ConfigMap, 'source', { namespace: 'default' });
            await ctx.apply(ConfigMap, { metadata: { name: 'copy', namespace: metadata.name }, data });
          },
        }),
      ],
    }),
  },

  'has a second controller, with a finalizer, for its children': {
    outside: cloud,
    operator: ({ fetch }) =>
      defineOperator({
        name: 'parts',
        controllers: [
          defineController({
            name: 'app',
            for: App,
            async reconcile(_, ctx) {
              const { status } = await ctx.apply(Part, { metadata: { name: 'shop' }, spec: {} });
              ctx.condition({ type: 'Ready', status: status?.ready ?? false, reason: 'Part' });
            },
          }),
          defineController({
            name: 'part',
            for: Part,
            async reconcile({ metadata }, ctx) {
              const { state } = await cloudClient(fetch, ctx.signal).ensure(metadata.uid);
              await ctx.status({ ready: state === 'running' });
              if (state !== 'running') ctx.wait('its machine to start');
            },
            finalize: ({ metadata }, ctx) => cloudClient(fetch, ctx.signal).release(metadata.uid, ctx),
          }),
        ],
      }),
  },

  'logs in at its start, and follows the outside world with a timer and a trigger': {
    outside: ({ clock }) => {
      let phase = 'Dawn';
      clock.after(600_000, () => (phase = 'Day'));
      return { fetch: () => new Response(phase) };
    },
    goal: (world) => world.get(App, 'shop').status.phase === 'Day',
    async operator({ fetch }) {
      async function ask() {
        const response = await fetch('https://sky.example', { signal: AbortSignal.timeout(10_000) });
        if (!response.ok) throw new Error('the sky does not answer');
        return response.text();
      }
      const trigger = createTrigger();
      let phase = await ask();
      const note = (latest) => latest !== phase && trigger.notify('sky', (phase = latest));
      setInterval(() => void ask().then(note, () => undefined), 120_000);
      return operatorOf({
        reconcile(_, ctx) {
          ctx.track(trigger, 'sky');
          return ctx.status({ phase });
        },
      });
    },
  },

  'reconciles in every cluster of a fleet': {
    objects: [configMap('source', { a: 'b' })],
    clusters: { east: { labels: { fleet: 'yes' }, objects: [app()] } },
    goal: (world) => world.cluster('east').get(ConfigMap, 'shop')?.data.a === 'b',
    operator: operatorOf({
      clusters: { labels: { fleet: 'yes' } },
      async reconcile(_, ctx) {
        const { data } = await ctx.home.need(ConfigMap, 'source', { namespace: 'default' });
        await ctx.apply(ConfigMap, { metadata: { name: 'shop' }, data });
      },
      finalize: () => 'done',
    }),
  },
};
