import { readdirSync } from 'node:fs';
import { defineController, defineOperator } from 'evenkeel';
import { Node, Secret } from 'evenkeel/kinds';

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

/** For each kubeconfig, follow that cluster's Nodes, and copy a label of each into an annotation. */
const objectCounts = defineController({
  name: 'census',
  for: Secret,
  async reconcile({ metadata }, ctx) {
    const cluster = ctx.cluster({ secret: metadata.name });
    if (metadata.labels?.health) await cluster.health();
    for (const node of await cluster.list(Node)) {
      const { name, labels: { at } = {} } = node.metadata;
      if (at) await cluster.patch(Node, name, { metadata: { annotations: { at } } });
    }
  },
});

export default defineOperator({ name: 'bench', controllers: [objectCounts] });
