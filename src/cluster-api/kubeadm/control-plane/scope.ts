import type { Context } from 'evenkeel';
import { Cluster, endpointOf } from '../../api/cluster.ts';
import type { KubeadmControlPlane } from '../../api/control-plane.ts';
import { LABEL } from '../../api/names.ts';
import { CORE } from '../../api/parts.ts';
import { factsOf } from '../../core/common/cluster-facts.ts';
import { groupOf } from '../../core/common/metadata.ts';
import type { Settings } from '../../core/common/settings.ts';

function ownerClusterOf(cluster: Cluster) {
  const { initialization, failureDomains = [] } = cluster.status ?? {};
  return {
    ...factsOf(cluster),
    isProvisioned: initialization?.infrastructureProvisioned === true,
    endpoint: endpointOf(cluster),
    domains: failureDomains.filter(({ controlPlane }) => controlPlane).map(({ name }) => name),
  };
}

/** The fields of a Cluster that its control plane reads. */
export type OwnerCluster = ReturnType<typeof ownerClusterOf>;

/** The context, the control plane and the Cluster of one run, and the operator's dependencies. */
export interface ControlPlaneScope extends Pick<Settings, 'cryptography' | 'random'> {
  readonly ctx: Context<KubeadmControlPlane>;
  readonly controlPlane: KubeadmControlPlane;
  readonly cluster: OwnerCluster;
}

export function ownerOf({ metadata }: KubeadmControlPlane): string | undefined {
  return metadata.ownerReferences?.find((owner) => owner.kind === 'Cluster' && groupOf(owner) === groupOf(CORE))?.name;
}

export async function findOwnerCluster(ctx: Context, controlPlane: KubeadmControlPlane) {
  const name = ownerOf(controlPlane);
  return name === undefined ? undefined : ctx.get(Cluster, name, { select: ownerClusterOf });
}

/** Selects a Cluster's control-plane Machines. */
export function selectorOf(cluster: string): string {
  return `${LABEL.clusterName}=${cluster},${LABEL.controlPlane}`;
}
