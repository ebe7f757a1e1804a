import { type Frozen, defineController, defineOperator, defineResource, type Manifest, type ObjectOf } from 'evenkeel';
import { ConfigMap, Deployment, Service } from 'evenkeel/kinds';
import { z } from 'zod';

export const Website = defineResource({
  apiVersion: 'example.com/v1',
  kind: 'Website',
  spec: z.object({
    image: z.string(),
    /** The name of the ConfigMap that holds the pages. */
    page: z.string(),
    replicas: z.int().min(0).default(1),
  }),
  status: z.object({ replicas: z.int() }),
  columns: [{ name: 'Replicas', jsonPath: '.status.replicas' }],
});

const website = defineController({
  name: 'website',
  for: Website,
  async reconcile(site, ctx) {
    // Only the last value of a run is written, so this one stands only if the next line parks.
    ctx.condition({ type: 'Ready', status: false, reason: 'WaitingForPage' });
    const page = await ctx.need(ConfigMap, site.spec.page);

    const server = await ctx.apply(Deployment, deploymentFor(site, page));
    await ctx.apply(Service, {
      metadata: { name: site.metadata.name },
      spec: { selector: labelsFor(site), ports: [{ port: 80 }] },
    });

    const replicas = server.status?.readyReplicas ?? 0;
    ctx.condition({ type: 'Ready', status: replicas > 0, reason: replicas > 0 ? 'Serving' : 'Starting' });
    await ctx.status({ replicas });
  },
});

export default defineOperator({ name: 'website', controllers: [website] });

type Site = Frozen<ObjectOf<typeof Website>>;

function labelsFor(site: Site): Record<string, string> {
  return { 'example.com/website': site.metadata.name };
}

function deploymentFor(site: Site, page: Frozen<ConfigMap>): Manifest<Deployment> {
  return {
    metadata: { name: site.metadata.name },
    spec: {
      replicas: site.spec.replicas,
      selector: { matchLabels: labelsFor(site) },
      template: {
        // A new version of the page changes the template, and so rolls the Pods.
        metadata: { labels: labelsFor(site), annotations: { 'example.com/page': page.metadata.resourceVersion } },
        spec: {
          containers: [
            {
              name: 'web',
              image: site.spec.image,
              volumeMounts: [{ name: 'page', mountPath: '/usr/share/nginx/html' }],
            },
          ],
          volumes: [{ name: 'page', configMap: { name: page.metadata.name } }],
        },
      },
    },
  };
}
