import { type Context, defineController, defineOperator } from 'evenkeel';
import { ConfigMap, PodTemplate, Secret } from 'evenkeel/kinds';
import { Item } from '../operator.ts';

/** How often one run repeats its skipped apply, so that the applies outweigh the rest of the run. */
const SKIPS = 20;

type Reconciler = (ctx: Context, name: string, size: number) => Promise<unknown>;

const RECONCILERS = {
  finalize: (ctx, name) => ctx.apply(ConfigMap, { metadata: { name } }),
  'owned-secrets': async (ctx) => {
    const { length } = await ctx.list(Secret, { owned: true });
    if (length !== 5) throw new Error(`it got ${length} Secrets of 5`);
  },
  'fan-out': (ctx, name, size) =>
    Promise.all(Array.from({ length: size }, (_, i) => ctx.apply(ConfigMap, { metadata: { name: `${name}-${i}` } }))),
  'skipped-apply': async (ctx, name, size) => {
    const env = Array.from({ length: size }, (_, i) => ({ name: `VARIABLE_${i}`, value: `${i}` }));
    const template = { spec: { containers: [{ name: 'main', image: 'example', env }] } };
    for (let i = 0; i < SKIPS; i++) await ctx.apply(PodTemplate, { metadata: { name }, template });
  },
  'shared-secrets': async (ctx, _, size) => {
    const { length } = await ctx.list(Secret);
    if (length !== size) throw new Error(`it got ${length} Secrets of ${size}`);
  },
} satisfies Record<string, Reconciler>;

export type WorkName = keyof typeof RECONCILERS;

async function deleteChildren(ctx: Context): Promise<'done'> {
  for (const child of await ctx.list(ConfigMap, { owned: true })) await ctx.delete(ConfigMap, child.metadata.name);
  return 'done';
}

/**
 * Does one work for each Item whose value is not `idle`, and then copies the value to its status. It answers a message
 * with its CPU seconds.
 */
export default () => {
  const work = process.env.WORK as WorkName;
  const size = Number(process.env.SIZE);
  process.on('message', () => {
    const { user, system } = process.cpuUsage();
    process.send?.((user + system) / 1e6);
  });

  const items = defineController({
    name: 'items',
    for: Item,
    async reconcile({ metadata, spec }, ctx) {
      if (spec.value !== 'idle') await RECONCILERS[work](ctx, metadata.name, size);
      await ctx.status({ value: spec.value });
    },
    finalize: work === 'finalize' ? (_, ctx) => deleteChildren(ctx) : undefined,
  });
  return defineOperator({ name: 'bench', controllers: [items] });
};
