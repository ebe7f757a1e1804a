import { type Context, type Frozen, Waiting } from 'evenkeel';
import { Cluster, ClusterResourceSet, Machine, MachineDeployment, MachineSet } from 'evenkeel/cluster-api';
import { Deployment, Node } from 'evenkeel/kinds';
import { MemoryControlPlane } from 'evenkeel/memory-provider';

export const NAMESPACE = { namespace: 'default' };

/** How things stand in the management cluster, and in the cluster that it makes. */
export interface View {
  readonly cluster: Cluster | undefined;
  readonly controlPlanes: readonly MemoryControlPlane[];
  readonly deployments: readonly MachineDeployment[];
  readonly sets: readonly MachineSet[];
  readonly machines: readonly Machine[];
  readonly resourceSets: readonly ClusterResourceSet[];
  readonly nodes: readonly Frozen<Node>[];
  readonly addOns: readonly Frozen<Deployment>[];
}

/** These reads are tracked like any reconciler's, so the tour moves on, and the tree is drawn again, with no polling. */
export async function look(ctx: Context): Promise<View> {
  const cluster = await ctx.get(Cluster, 'demo', NAMESPACE);
  const isUp = cluster?.status?.initialization?.controlPlaneInitialized && !cluster.metadata.deletionTimestamp;
  const workload = ctx.cluster({ secret: 'demo-kubeconfig', ...NAMESPACE });
  return {
    cluster,
    controlPlanes: await ctx.list(MemoryControlPlane),
    deployments: await ctx.list(MachineDeployment),
    sets: await ctx.list(MachineSet),
    machines: await ctx.list(Machine),
    resourceSets: await ctx.list(ClusterResourceSet),
    nodes: isUp ? await workload.list(Node).catch(noneIfUnreachable) : [],
    addOns: isUp ? await workload.list(Deployment, { allNamespaces: true }).catch(noneIfUnreachable) : [],
  };
}

function noneIfUnreachable(error: unknown): [] {
  if (error instanceof Waiting) return [];
  throw error;
}
