import {
  type Context,
  defineController,
  defineOperator,
  defineResource,
  type Labels,
  type Manifest,
  type Reads,
  Waiting,
} from 'evenkeel';
import { ConfigMap, Secret } from 'evenkeel/kinds';
import { z } from 'zod';

/** Has a ConfigMap copied to other clusters, into the namespace `default` and under this object's name. */
export const Distribution = defineResource({
  apiVersion: 'example.com/v1',
  kind: 'Distribution',
  spec: z.object({
    configMap: z.string(),
    /** The labels of the Secrets that hold the clusters' kubeconfigs. */
    clusters: z.record(z.string(), z.string()),
  }),
  status: z.object({
    copied: z.string(),
    clusters: z.array(z.object({ name: z.string(), copied: z.boolean(), message: z.string().optional() })),
  }),
  columns: [{ name: 'Copied', jsonPath: '.status.copied' }],
});

const distribution = defineController({
  name: 'distribution',
  for: Distribution,
  async reconcile({ metadata, spec }, ctx) {
    ctx.condition({ type: 'Ready', status: false, reason: 'WaitingForConfigMap' });
    const { data, binaryData } = await ctx.need(ConfigMap, spec.configMap);
    const secrets = await matching(ctx, spec.clusters);

    // All at once, so that a slow cluster delays no other's copy.
    const copy = { metadata: { name: metadata.name }, data, binaryData };
    const clusters = await Promise.all(secrets.map((secret) => copyTo(ctx, secret, copy)));

    const lacking = clusters.filter(({ copied }) => !copied).map(({ name }) => name);
    ctx.condition(
      lacking.length === 0
        ? { type: 'Ready', status: true, reason: 'Copied' }
        : {
            type: 'Ready',
            status: false,
            reason: 'Incomplete',
            message: `not copied to ${lacking.slice(0, 10).join(', ')}`,
          },
    );
    await ctx.status({ copied: `${clusters.length - lacking.length}/${clusters.length}`, clusters });
  },
  async finalize({ metadata, spec }, ctx) {
    // This waits for a cluster that is down, until it answers or its Secret is deleted.
    const secrets = await matching(ctx, spec.clusters);
    await Promise.all(secrets.map((secret) => ctx.cluster({ secret }).delete(ConfigMap, metadata.name)));
    return 'done';
  },
});

export default defineOperator({ name: 'fleet', controllers: [distribution] });

function matching(ctx: Reads, labels: Labels): Promise<string[]> {
  return ctx.list(Secret, { labels, metadataOnly: true, select: ({ metadata }) => metadata.name });
}

async function copyTo(ctx: Pick<Context, 'cluster'>, secret: string, copy: Manifest<ConfigMap>) {
  const cluster = ctx.cluster({ secret });
  const health = await cluster.health();
  if (health.state === 'down') return { name: secret, copied: false, message: health.message };
  try {
    await cluster.apply(ConfigMap, copy);
    return { name: secret, copied: true };
  } catch (error) {
    // What it waits for stays tracked, so this runs again when that is over.
    if (error instanceof Waiting) return { name: secret, copied: false, message: error.message };
    throw error;
  }
}
