import type { ConditionInput, Context, Frozen, KubeObject } from 'evenkeel';
import { Cluster } from '../api/cluster.ts';
import type { Machine } from '../api/machine.ts';

export const CLUSTER_NAME = 'cluster.x-k8s.io/cluster-name';
const PAUSED = 'cluster.x-k8s.io/paused';

/** What a provider needs to know of a Cluster. */
export interface ClusterFacts {
  readonly name: string;
  readonly hasInfrastructure: boolean;
}

/** The name of the object's owner of that core kind, once core has adopted it. */
export function ownerName({ metadata }: Frozen<KubeObject>, kind: string): string | undefined {
  return metadata.ownerReferences?.find((ref) => ref.kind === kind && ref.apiVersion.startsWith('cluster.x-k8s.io/'))
    ?.name;
}

export function clusterNameOf(object: Frozen<KubeObject>): string | undefined {
  return ownerName(object, 'Cluster') ?? object.metadata.labels?.[CLUSTER_NAME];
}

/** Whether the object or its Cluster is paused. */
export async function hasPause(object: Frozen<KubeObject>, ctx: Context): Promise<boolean> {
  const name = clusterNameOf(object);
  return (
    object.metadata.annotations?.[PAUSED] !== undefined ||
    (!!name && (await ctx.get(Cluster, name, { select: ({ spec }) => spec.paused })) === true)
  );
}

/** The same, and it states the Paused condition. */
export async function isPaused(object: Frozen<KubeObject>, ctx: Context): Promise<boolean> {
  const paused = await hasPause(object, ctx);
  ctx.condition({ type: 'Paused', status: paused, reason: paused ? 'Paused' : 'NotPaused' });
  return paused;
}

/** The object's Cluster; or nothing while the provider must be idle, for want of such an owner or during a pause. */
export async function activeCluster(
  object: Frozen<KubeObject>,
  ctx: Context,
  ...owners: string[]
): Promise<ClusterFacts | undefined> {
  const name = clusterNameOf(object);
  if (!name || !owners.some((kind) => ownerName(object, kind)) || (await isPaused(object, ctx))) return undefined;
  return ctx.get(Cluster, name, {
    select: ({ status }) => ({ name, hasInfrastructure: status?.initialization?.infrastructureProvisioned === true }),
  });
}

/** A Secret of the type, and with the label, that Cluster API expects. */
export function secretOf(cluster: ClusterFacts, name: string, stringData: Record<string, string>) {
  return { metadata: { name, labels: { [CLUSTER_NAME]: cluster.name } }, type: 'cluster.x-k8s.io/secret', stringData };
}

export function kubeconfigName(cluster: ClusterFacts): string {
  return `${cluster.name}-kubeconfig`;
}

export function notReady(reason: string, message?: string): ConditionInput {
  return { type: 'Ready', status: false, reason, message };
}

/** What the Cluster lacks for anything to be made in it. */
export function lackOfInfrastructure(cluster: ClusterFacts): ConditionInput | undefined {
  return cluster.hasInfrastructure ? undefined : notReady('WaitingForClusterInfrastructure');
}

/** A Machine with an empty name there needs no data. */
export function lackOfBootstrapData({ bootstrap }: Machine['spec']): ConditionInput | undefined {
  return bootstrap.dataSecretName === undefined ? notReady('WaitingForBootstrapData') : undefined;
}

/** `clusterctl move` deletes an object once its copy is in the new home. What it stands for must then stay. */
export function hasMoved({ metadata }: Frozen<KubeObject>): boolean {
  return metadata.annotations?.['clusterctl.cluster.x-k8s.io/delete-for-move'] !== undefined;
}

export function isManagedElsewhere({ metadata }: Frozen<KubeObject>): boolean {
  return metadata.annotations?.['cluster.x-k8s.io/managed-by'] !== undefined;
}
