import { defineController } from 'evenkeel';
import { provisioningDelay, readiness, release } from './behaviour.ts';
import { MemoryCluster } from './kinds.ts';
import { isExternallyManaged, activeCluster } from 'evenkeel/cluster-api/provider';

export const cluster = defineController({
  name: 'memory-cluster',
  for: MemoryCluster,
  async reconcile(infrastructure, ctx) {
    if (isExternallyManaged(infrastructure) || !(await activeCluster(infrastructure, ctx, 'Cluster'))) return;

    const pending = !infrastructure.status?.initialization?.provisioned && provisioningDelay(infrastructure, ctx);
    if (pending) return ctx.condition(pending);

    const { failureDomains } = infrastructure.spec;
    ctx.report({
      initialization: { provisioned: true },
      failureDomains: failureDomains?.length ? failureDomains : null,
    });
    ctx.condition(readiness(infrastructure));
  },
  finalize: async (infrastructure, ctx) =>
    isExternallyManaged(infrastructure) ? 'done' : release(infrastructure, ctx),
});
