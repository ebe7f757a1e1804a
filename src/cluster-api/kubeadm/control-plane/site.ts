import type { Context } from 'evenkeel';
import { Cluster } from '../../api/cluster.ts';
import type { KubeadmControlPlane } from '../../api/control-plane.ts';
import { LABEL } from '../../api/names.ts';
import { CORE } from '../../api/parts.ts';
import { factsOf } from '../../core/common/cluster-facts.ts';
import { groupOf } from '../../core/common/owners.ts';

function homeOf(cluster: Cluster) {
  const { host, port } = cluster.spec.controlPlaneEndpoint ?? {};
  const { initialization, failureDomains = [] } = cluster.status ?? {};
  return {
    ...factsOf(cluster),
    isProvisioned: initialization?.infrastructureProvisioned === true,
    endpoint: host && port ? { host, port } : undefined,
    domains: failureDomains.filter(({ controlPlane }) => controlPlane).map(({ name }) => name),
  };
}

/** What a control plane needs of its Cluster. */
export type Home = ReturnType<typeof homeOf>;

/** A control plane, in one run. */
export interface Site {
  readonly ctx: Context<KubeadmControlPlane>;
  readonly plane: KubeadmControlPlane;
  readonly cluster: Home;
}

export function ownerOf({ metadata }: KubeadmControlPlane): string | undefined {
  return metadata.ownerReferences?.find((owner) => owner.kind === 'Cluster' && groupOf(owner) === groupOf(CORE))?.name;
}

export async function findHome(ctx: Context, plane: KubeadmControlPlane): Promise<Home | undefined> {
  const name = ownerOf(plane);
  return name === undefined ? undefined : ctx.get(Cluster, name, { select: homeOf });
}

/** Selects a Cluster's control-plane Machines. */
export function selectorOf(cluster: string): string {
  return `${LABEL.clusterName}=${cluster},${LABEL.controlPlane}`;
}
