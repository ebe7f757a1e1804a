import { type Context, type Controller, defineController } from 'evenkeel';
import {
  activeCluster,
  type ActiveCluster,
  Cluster,
  CLUSTER_NAME_LABEL,
  CONTROL_PLANE_LABEL,
  isExternallyManaged,
  kubeconfigSecretName,
  Machine,
} from 'evenkeel/cluster-api/provider';
import { Secret } from 'evenkeel/kinds';
import { provisioningDelay, readiness, release } from './behaviour.ts';
import { MemoryCluster } from './kinds.ts';
import type { Servers } from './servers.ts';
import { secretOwner, serve, stopServing } from './serving.ts';

export function cluster(servers: Servers): Controller {
  return defineController({
    name: 'memory-cluster',
    for: MemoryCluster,
    async reconcile(infrastructure, ctx) {
      const cluster = !isExternallyManaged(infrastructure) && (await activeCluster(infrastructure, ctx, 'Cluster'));
      if (!cluster) return;

      const pending = !infrastructure.status?.initialization?.provisioned && provisioningDelay(infrastructure, ctx);
      if (pending) return ctx.condition(pending);

      // This comes before the report, since a control plane would then write a kubeconfig of its own.
      const kubeconfig = await secretOwner(ctx, infrastructure, kubeconfigSecretName(cluster.name));
      if (kubeconfig === 'ours' || (!kubeconfig && (await needsServer(ctx, infrastructure, cluster))))
        await serve(ctx, servers, infrastructure, cluster, (problem) => ctx.condition(problem));

      const { failureDomains } = infrastructure.spec;
      ctx.report({
        initialization: { provisioned: true },
        failureDomains: failureDomains?.length ? failureDomains : null,
      });
      ctx.condition(readiness(infrastructure));
    },
    async finalize(infrastructure, ctx) {
      if (isExternallyManaged(infrastructure)) return 'done';
      await release(infrastructure, ctx);
      return stopServing(ctx, servers, infrastructure);
    },
  });
}

/** Whether the API server would run on the cluster's Machines. Ours run nothing, so the MemoryCluster has the server. */
async function needsServer(ctx: Context, infrastructure: MemoryCluster, { name }: ActiveCluster): Promise<boolean> {
  // An endpoint together with an authority is a server of the user's.
  if (infrastructure.spec.controlPlaneEndpoint && (await ctx.exists(Secret, `${name}-ca`))) return false;
  const kind = await ctx.get(Cluster, name, { select: ({ spec }) => spec.controlPlaneRef?.kind });
  if (kind) return kind === 'KubeadmControlPlane';
  const labels = `${CLUSTER_NAME_LABEL}=${name},${CONTROL_PLANE_LABEL}`;
  return (await ctx.list(Machine, { labels, select: () => true })).length > 0;
}
