import { defineController } from 'evenkeel';
import { obstacleTo, readiness, release } from './behaviour.ts';
import { activeCluster, isManagedElsewhere } from '../../cluster-api/provider/contract.ts';
import { MemoryCluster } from './kinds.ts';

export const cluster = defineController({
  name: 'memory-cluster',
  for: MemoryCluster,
  async reconcile(infrastructure, ctx) {
    if (isManagedElsewhere(infrastructure) || !(await activeCluster(infrastructure, ctx, 'Cluster'))) return;

    const obstacle = !infrastructure.status?.initialization?.provisioned && obstacleTo(infrastructure, ctx);
    if (obstacle) return ctx.condition(obstacle);

    const { failureDomains } = infrastructure.spec;
    ctx.report({
      initialization: { provisioned: true },
      failureDomains: failureDomains?.length ? failureDomains : null,
    });
    ctx.condition(readiness(infrastructure));
  },
  finalize: async (infrastructure, ctx) => (isManagedElsewhere(infrastructure) ? 'done' : release(infrastructure, ctx)),
});
