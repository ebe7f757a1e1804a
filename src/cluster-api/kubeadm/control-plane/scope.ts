import type { Context } from 'evenkeel';
import { Cluster, endpointOf } from '../../api/cluster.ts';
import type { KubeadmControlPlane } from '../../api/control-plane.ts';
import { LABEL } from '../../api/names.ts';
import { factsOf } from '../../core/common/cluster-facts.ts';
import type { Settings } from '../../core/common/settings.ts';
import { ownerName } from '../../provider/metadata.ts';

/** The fields of a Cluster that its control plane reads. */
function ownerClusterOf(cluster: Cluster) {
  const { initialization, failureDomains = [] } = cluster.status ?? {};
  return {
    ...factsOf(cluster),
    isProvisioned: initialization?.infrastructureProvisioned === true,
    endpoint: endpointOf(cluster),
    domains: failureDomains.filter(({ controlPlane }) => controlPlane).map(({ name }) => name),
  };
}

/** The context, the control plane and the Cluster of one run, and the operator's dependencies. */
export interface ControlPlaneScope extends Pick<Settings, 'cryptography' | 'random'> {
  readonly ctx: Context<KubeadmControlPlane>;
  readonly controlPlane: KubeadmControlPlane;
  readonly cluster: ReturnType<typeof ownerClusterOf>;
}

export async function findOwnerCluster(ctx: Context, controlPlane: KubeadmControlPlane) {
  const name = ownerName(controlPlane, 'Cluster');
  return name === undefined ? undefined : ctx.get(Cluster, name, { select: ownerClusterOf });
}

/** Selects a Cluster's control-plane Machines. */
export function selectorOf(cluster: string): string {
  return `${LABEL.clusterName}=${cluster},${LABEL.controlPlane}`;
}
