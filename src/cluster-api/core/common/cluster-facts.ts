import type { ClusterHandle, Context } from 'evenkeel';
import { Cluster } from '../../api/cluster.ts';
import { kubeconfigSecretName } from '../../provider/secrets.ts';
import { trueSince } from './conditions.ts';
import { isDeleting, referenceTo } from './metadata.ts';

export type ClusterFacts = Readonly<ReturnType<typeof factsOf>>;

/**
 * The fields of a Cluster that its Machines and sets need. The counters are left out, so that their frequent changes
 * wake no key.
 */
export function factsOf(cluster: Cluster) {
  return {
    name: cluster.metadata.name,
    owner: referenceTo(cluster),
    labels: cluster.metadata.labels,
    paused: cluster.spec.paused ?? false,
    deleting: isDeleting(cluster),
    hasTopology: cluster.spec.topology !== undefined,
    controlPlaneRef: cluster.spec.controlPlaneRef,
    infrastructureReadyAt: trueSince(cluster, 'InfrastructureReady'),
    initializedAt: trueSince(cluster, 'ControlPlaneInitialized'),
    /** When RemoteConnectionProbe last became true. */
    reachableAt: trueSince(cluster, 'RemoteConnectionProbe'),
  };
}

export function findCluster(ctx: Context, name: string): Promise<ClusterFacts | undefined> {
  return ctx.get(Cluster, name, { select: factsOf });
}

/** Returns a handle on a Cluster's workload cluster. */
export function workloadOf(ctx: Context, cluster: string): ClusterHandle {
  return ctx.cluster({ secret: kubeconfigSecretName(cluster) });
}
