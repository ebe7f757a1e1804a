import {
  type Context,
  defineController,
  defineIndex,
  defineResource,
  defineWebhook,
  type Environment,
  type Frozen,
  kind,
  type ObjectOf,
  type ScaleObject,
  setCondition,
} from 'evenkeel';
import { ConfigMap, Deployment, Pod } from 'evenkeel/kinds';
import { expectTypeOf } from 'vitest';
import { z } from 'zod';

const Site = defineResource({
  apiVersion: 'example.com/v1',
  kind: 'Site',
  spec: z.object({ hosts: z.array(z.string()) }),
  status: z.object({ replicas: z.int() }),
});
const byNode = defineIndex(Pod, (pod) => [pod.spec?.nodeName ?? '']);

defineController({
  name: 'site',
  for: Site,
  async reconcile(site, ctx) {
    // @ts-expect-error What is read is read-only at every depth.
    site.spec.hosts[0] = 'a';
    expectTypeOf(await ctx.get(ConfigMap, 'a')).toEqualTypeOf<Frozen<ConfigMap> | undefined>();
    expectTypeOf(await ctx.need(Deployment, 'a', { select: ({ spec }) => spec?.replicas })).toEqualTypeOf<
      number | undefined
    >();
    expectTypeOf(
      await ctx.list(Pod, { index: byNode, value: 'n', select: ({ metadata }) => metadata.name }),
    ).toEqualTypeOf<string[]>();
    expectTypeOf(await ctx.need(ConfigMap, 'a', { metadataOnly: true })).not.toHaveProperty('data');
    expectTypeOf((await ctx.need(kind<{ spec: { a: number } }>('x.io/v1', 'X'), 'a')).spec.a).toBeNumber();
    expectTypeOf(await ctx.create(ConfigMap, { metadata: { name: 'a' } })).toEqualTypeOf<Frozen<ConfigMap>>();
    expectTypeOf((await ctx.status({ replicas: null })).spec.hosts).toEqualTypeOf<readonly string[]>();
    expectTypeOf(() => ctx.wait('later')).returns.toBeNever();

    const deployment = await ctx.need(Deployment, 'a');
    await ctx.apply(Deployment, { metadata: { name: 'b' }, spec: deployment.spec });
    await ctx.list(Pod, { labels: deployment.spec?.selector });
    await ctx.update(Site, site, (draft) => setCondition(draft, { type: 'A', status: true, reason: 'B' }, ctx.now()), {
      subresource: 'status',
    });
    await ctx.create(Pod, { metadata: { name: 'a' } }, { subresource: 'eviction' });
    // @ts-expect-error A manifest has only the fields of its kind.
    await ctx.apply(ConfigMap, { metadata: { name: 'a' }, dtaa: {} });
    // @ts-expect-error A status has only the fields of its schema.
    await ctx.status({ ready: true });
    // @ts-expect-error Conditions have a call of their own.
    await ctx.status({ conditions: [] });
  },
  // @ts-expect-error An early return must not release the object.
  async finalize(site) {
    if (site.spec.hosts.length === 0) return;
    return 'done';
  },
});

defineController({ name: 'site', for: Site, reconcile() {}, finalize: async () => 'done' });

type Site = ObjectOf<typeof Site>;
const count = (site: Site, ctx: Context<Site>) => ctx.status({ replicas: site.spec.hosts.length });

defineController({
  name: 'helped',
  for: Site,
  async reconcile(site, ctx) {
    await count(site, ctx);
    expectTypeOf(await ctx.need(Deployment, 'a', { subresource: 'scale' })).toEqualTypeOf<Frozen<ScaleObject>>();
    await ctx.apply(Deployment, {}, { initial: { spec: { replicas: 1 } }, replace: { propagation: 'Orphan' } });
    // @ts-expect-error The initial fields are those of the kind.
    await ctx.apply(Deployment, {}, { initial: { spec: { replica: 1 } } });
    // @ts-expect-error A command is a list.
    await ctx.exec({ pod: 'a', command: 'ls -l' });
  },
});

defineWebhook({
  for: Site,
  async validate(site, { get }) {
    expectTypeOf(await get(ConfigMap, site.metadata.name)).toEqualTypeOf<Frozen<ConfigMap> | undefined>();
  },
  validateSubresource: { scale: ({ spec }, { old }) => (spec?.replicas === old?.spec?.replicas ? [] : ['no']) },
});

export function measure({ metrics }: Environment): void {
  const total = metrics.counter({ name: 'a_total', help: 'A', labelNames: ['result'] });
  total.inc({ result: 'ok' });
  // @ts-expect-error There is no such label.
  total.inc({ outcome: 'ok' });
}
