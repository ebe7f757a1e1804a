import type { ClusterHandle, Context } from 'evenkeel';
import { Cluster } from '../../api/cluster.ts';
import { TOPOLOGY } from '../../api/names.ts';
import { withV } from '../../api/version.ts';
import { kubeconfigSecretName } from '../../provider/secrets.ts';
import { trueSince } from './conditions.ts';
import { isDeleting, referenceTo } from './metadata.ts';

export type ClusterFacts = Readonly<ReturnType<typeof factsOf>>;

/**
 * The fields of a Cluster that its Machines and sets need. The counters are left out, so that their frequent changes
 * wake no key.
 */
export function factsOf(cluster: Cluster) {
  const { topology } = cluster.spec;
  return {
    name: cluster.metadata.name,
    owner: referenceTo(cluster),
    labels: cluster.metadata.labels,
    paused: cluster.spec.paused ?? false,
    deleting: isDeleting(cluster),
    /** The versions that its topology lets the control plane have now. */
    topologyVersions: topology && [withV(topology.version), cluster.metadata.annotations?.[TOPOLOGY.upgradeStep]],
    controlPlaneRef: cluster.spec.controlPlaneRef,
    infrastructureReadyAt: trueSince(cluster, 'InfrastructureReady'),
    initializedAt: trueSince(cluster, 'ControlPlaneInitialized'),
    /** When RemoteConnectionProbe last became true. */
    reachableAt: trueSince(cluster, 'RemoteConnectionProbe'),
  };
}

/** Why no Machine should be made now: it would be replaced as soon as the control plane has its new version. */
export function awaitedVersion(
  { topologyVersions }: Pick<ClusterFacts, 'topologyVersions'>,
  version: string,
): string | undefined {
  if (!topologyVersions || topologyVersions.includes(withV(version))) return undefined;
  return `the control plane has yet to be given the topology's version ${topologyVersions[1] ?? topologyVersions[0]}`;
}

export function findCluster(ctx: Context, name: string): Promise<ClusterFacts | undefined> {
  return ctx.get(Cluster, name, { select: factsOf });
}

/** Returns a handle on a Cluster's workload cluster. */
export function workloadOf(ctx: Context, cluster: string): ClusterHandle {
  return ctx.cluster({ secret: kubeconfigSecretName(cluster) });
}
