import type { Context } from 'evenkeel';
import { Secret } from 'evenkeel/kinds';
import type { Cryptography } from '../pki/certificates.ts';
import { adminKubeconfig } from '../pki/kubeconfig.ts';
import type { Cluster } from '../../api/cluster.ts';
import { LABEL, SECRET_TYPE } from '../../api/names.ts';
import { readPair } from '../pki/cluster-certificates.ts';
import { kubeconfigOf, workloadOf } from '../common/cluster-facts.ts';
import { conditionOf, conditionFalse, type ConditionState, conditionTrue } from '../common/conditions.ts';
import { referenceTo } from '../common/owners.ts';
import { messageOf } from '../common/error-message.ts';

/** An outage that is shorter is not reported. */
const GRACE = 50_000;

/** The `RemoteConnectionProbe` condition. */
export async function probe(ctx: Context, cluster: Cluster): Promise<ConditionState> {
  const health = await workloadOf(ctx, cluster.metadata.name).health();
  if (health.state === 'up') return conditionTrue('ProbeSucceeded');
  const wasUp = conditionOf(cluster, 'RemoteConnectionProbe')?.status === 'True';
  return wasUp && !ctx.passed(health.since + GRACE)
    ? conditionTrue('ProbeSucceeded')
    : conditionFalse('ProbeFailed', health.message);
}

/**
 * Creates the kubeconfig Secret from the cluster's certificate authority, unless it exists. Returns a message if that
 * is not possible.
 */
export async function ensureKubeconfig(
  ctx: Context,
  cluster: Cluster,
  cryptography: Cryptography,
): Promise<string | undefined> {
  const { name } = cluster.metadata;
  const { host, port } = cluster.spec.controlPlaneEndpoint ?? {};
  if (!host || !port || (await ctx.exists(Secret, kubeconfigOf(name)))) return undefined;
  const authority = await readPair(ctx, name, 'ca');
  if (!authority) return `neither Secret ${kubeconfigOf(name)} nor Secret ${name}-ca exists`;
  let value: string;
  try {
    value = await adminKubeconfig({ name, host, port }, authority, ctx.now(), cryptography);
  } catch (error) {
    return `Secret ${name}-ca cannot be used: ${messageOf(error)}`;
  }
  const metadata = {
    name: kubeconfigOf(name),
    labels: { [LABEL.clusterName]: name },
    ownerReferences: [referenceTo(cluster)],
  };
  await ctx.create(Secret, { metadata, type: SECRET_TYPE, stringData: { value } }, { owner: false });
  return undefined;
}
