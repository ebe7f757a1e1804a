import { defineController, defineOperator, defineResource, type Labels, type Reads, Waiting } from 'evenkeel';
import { ConfigMap, Secret } from 'evenkeel/kinds';
import { z } from 'zod';

/** Has a ConfigMap copied to other clusters, into the namespace `default` and under this object's name. One that stops matching keeps its copy. */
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
    const results = await Promise.allSettled(secrets.map((secret) => ctx.cluster({ secret }).apply(ConfigMap, copy)));
    const errors = results.map((result) => (result.status === 'rejected' ? (result.reason as Error) : undefined));
    const clusters = secrets.map((name, i) => ({ name, copied: !errors[i], message: errors[i]?.message }));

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

    // A wait stays tracked though it was caught. A failure has to be thrown, to be retried.
    const failures = errors.filter((error) => error && !(error instanceof Waiting));
    if (failures.length > 0) throw new AggregateError(failures);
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
