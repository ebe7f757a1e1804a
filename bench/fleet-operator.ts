import { readdirSync } from 'node:fs';
import { defineController, defineOperator } from 'evenkeel';
import { ConfigMap, Node, Secret } from 'evenkeel/kinds';

/** What the operator's own process holds, and has used so far. */
export interface Holdings {
  readonly cpuSeconds: number;
  readonly rssMiB: number;
  readonly heapMiB: number;
  /** Open files, of which sockets are the only ones that come and go. */
  readonly files: number;
  readonly timers: number;
}

process.on('message', (collect: boolean) => {
  const { user, system } = process.cpuUsage();
  if (collect) gc?.();
  const { rss, heapUsed } = process.memoryUsage();
  process.send?.({
    cpuSeconds: (user + system) / 1e6,
    rssMiB: rss / 2 ** 20,
    heapMiB: heapUsed / 2 ** 20,
    files: readdirSync('/dev/fd').length,
    timers: process.getActiveResourcesInfo().filter((type) => type === 'Timeout').length,
  } satisfies Holdings);
});

/** For each kubeconfig, follow that cluster's health and Nodes, and write their versions into a ConfigMap there. */
const census = defineController({
  name: 'census',
  for: Secret,
  async reconcile({ metadata }, ctx) {
    const cluster = ctx.cluster({ secret: metadata.name });
    await cluster.health();
    const versions = await cluster.list(Node, { select: (node) => node.metadata.resourceVersion });
    await cluster.apply(ConfigMap, { metadata: { name: 'census' }, data: { versions: versions.join() } });
  },
});

export default defineOperator({ name: 'bench', controllers: [census] });
