// The server and the kubeconfig of a cluster. They belong to its MemoryControlPlane, or else to its MemoryCluster.

import type { ConditionInput, Context } from 'evenkeel';
import { type ActiveCluster, clusterSecret, kubeconfigSecretName, notReady } from 'evenkeel/cluster-api/provider';
import { Secret } from 'evenkeel/kinds';
import type { MemoryCluster, MemoryControlPlane } from './kinds.ts';
import { kubeconfigOf, portOf, type Servers } from './servers.ts';

export const LOOPBACK = '127.0.0.1';

type Owner = MemoryCluster | MemoryControlPlane;

/** Whose a Secret is, or undefined if there is none. */
export function secretOwner(ctx: Context, { metadata: { uid } }: Owner, name: string) {
  return ctx.get(Secret, name, {
    metadataOnly: true,
    select: ({ metadata }) => (metadata.ownerReferences?.some((owner) => owner.uid === uid) ? 'ours' : 'theirs'),
  });
}

/**
 * Starts the server, and publishes its endpoint and kubeconfig. The port is stored first, so that it stays the same
 * after a restart. An endpoint that is not on loopback is left as it is, and only the kubeconfig leads to the server.
 * Returns the certificate of the server's authority.
 */
export async function serve(
  ctx: Context,
  servers: Servers,
  owner: Owner,
  cluster: ActiveCluster,
  show: (problem: ConditionInput) => void,
): Promise<string> {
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
  return front.ca;
}

/** The Secrets go first, so that the kubeconfig's users do not take the server's end for an outage. */
export async function stopServing(ctx: Context, servers: Servers, owner: Owner): Promise<'done'> {
  const secrets = await ctx.list(Secret, { owned: true, metadataOnly: true });
  for (const { metadata } of secrets) await ctx.delete(Secret, metadata.name);
  if (secrets.length > 0) ctx.wait('its kubeconfig to be deleted');
  await servers.stop(owner.metadata.uid);
  return 'done';
}
