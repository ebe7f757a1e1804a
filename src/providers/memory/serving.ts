// The server and the kubeconfig of a cluster. They belong to its MemoryControlPlane, or else to its MemoryCluster.

import type { ConditionInput, Context } from 'evenkeel';
import { type ActiveCluster, clusterSecret, kubeconfigSecretName, notReady } from 'evenkeel/cluster-api/provider';
import { Secret } from 'evenkeel/kinds';
import type { MemoryCluster, MemoryControlPlane } from './kinds.ts';
import { kubeconfigOf, portOf, type Servers } from './servers.ts';

export const LOOPBACK = '127.0.0.1';

type Owner = MemoryCluster | MemoryControlPlane;

/** Whose the cluster's kubeconfig is, or undefined if there is none. */
export function kubeconfigOwner(ctx: Context, { metadata: { uid } }: Owner, cluster: ActiveCluster) {
  return ctx.get(Secret, kubeconfigSecretName(cluster.name), {
    metadataOnly: true,
    select: ({ metadata }) => (metadata.ownerReferences?.some((owner) => owner.uid === uid) ? 'ours' : 'theirs'),
  });
}

/**
 * Starts the server, and publishes its endpoint and kubeconfig. The port is stored first, so that it stays the same
 * after a restart. An endpoint that is not on loopback is left as it is, and only the kubeconfig leads to the server.
 */
export async function serve(
  ctx: Context,
  servers: Servers,
  owner: Owner,
  cluster: ActiveCluster,
  show: (problem: ConditionInput) => void,
): Promise<void> {
  const { name, uid } = owner.metadata;
  const { host = LOOPBACK, port } = owner.spec.controlPlaneEndpoint ?? {};
  const front = await servers.listen(uid, host === LOOPBACK ? port : undefined).catch((error: unknown) => {
    const message = error instanceof Error ? error.message : String(error);
    show(notReady('CannotListen', message));
    return ctx.wait(`its port: ${message}`, { retry: '5s' });
  });
  const spec = { controlPlaneEndpoint: { host, port: portOf(front) } };
  if (host === LOOPBACK) await ctx.patch(owner, name, { spec }, { preconditions: { uid } });
  const value = kubeconfigOf(cluster.name, front);
  await ctx.apply(Secret, clusterSecret(cluster.name, kubeconfigSecretName(cluster.name), { value }));
}

/** The kubeconfig goes first, so that those who use it do not take the server's end for an outage. */
export async function stopServing(ctx: Context, servers: Servers, owner: Owner): Promise<'done'> {
  const [kubeconfig] = await ctx.list(Secret, { owned: true, metadataOnly: true });
  if (kubeconfig) {
    await ctx.delete(Secret, kubeconfig.metadata.name);
    ctx.wait('its kubeconfig to be deleted');
  }
  await servers.stop(owner.metadata.uid);
  return 'done';
}
