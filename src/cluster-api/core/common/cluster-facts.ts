import type { ClusterHandle, Context, OwnerReference } from 'evenkeel';
import { Cluster } from '../../api/cluster.ts';
import type { Reference } from '../../api/parts.ts';
import { isDeleting, trueSince } from './conditions.ts';
import { referenceTo } from './owners.ts';

/**
 * The fields of a Cluster that its Machines and sets need. The counters are left out, so that their frequent changes
 * wake no key.
 */
export interface ClusterFacts {
  readonly name: string;
  readonly owner: OwnerReference;
  readonly labels: Readonly<Record<string, string>> | undefined;
  readonly paused: boolean;
  readonly deleting: boolean;
  readonly hasTopology: boolean;
  readonly controlPlaneRef: Reference | undefined;
  readonly infrastructureReadyAt: number | undefined;
  readonly initializedAt: number | undefined;
  /** When RemoteConnectionProbe last became true. */
  readonly reachableAt: number | undefined;
}

export function factsOf(cluster: Cluster): ClusterFacts {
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
    reachableAt: trueSince(cluster, 'RemoteConnectionProbe'),
  };
}

export function findCluster(ctx: Context, name: string): Promise<ClusterFacts | undefined> {
  return ctx.get(Cluster, name, { select: factsOf });
}

export function kubeconfigOf(cluster: string): string {
  return `${cluster}-kubeconfig`;
}

/** Returns a handle on a Cluster's workload cluster. */
export function workloadOf(ctx: Context, cluster: string): ClusterHandle {
  return ctx.cluster({ secret: kubeconfigOf(cluster) });
}
