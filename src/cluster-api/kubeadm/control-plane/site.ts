import { isDeepStrictEqual } from 'node:util';
import type { Context } from 'evenkeel';
import { Cluster } from '../../api/cluster.ts';
import { KubeadmControlPlane } from '../../api/control-plane.ts';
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

export async function findHome(ctx: Context, plane: KubeadmControlPlane, live = false): Promise<Home | undefined> {
  const name = ownerOf(plane);
  return name === undefined ? undefined : ctx.get(Cluster, name, { select: homeOf, live });
}

/** Selects a Cluster's control-plane Machines. */
export function selectorOf(cluster: string): string {
  return `${LABEL.clusterName}=${cluster},${LABEL.controlPlane}`;
}

function standingOf({ metadata: { uid, generation, annotations, deletionTimestamp }, status }: KubeadmControlPlane) {
  return { uid, generation, annotations, deletionTimestamp, initialization: status?.initialization };
}

/** Parks the key if the server has a later control plane or Cluster than the run has, until the watch has brought it. */
export async function confirm({ ctx, plane, cluster }: Site): Promise<void> {
  const latest = await Promise.all([
    ctx.get(KubeadmControlPlane, plane.metadata.name, { live: true, select: standingOf }),
    findHome(ctx, plane, true),
  ]);
  if (!isDeepStrictEqual(latest, [standingOf(plane), cluster]))
    ctx.wait('its latest state to be seen', { retry: '1s' });
}
