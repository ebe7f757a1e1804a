import type { Context } from 'evenkeel';
import { Secret } from 'evenkeel/kinds';
import { type Cluster, endpointOf } from '../../api/cluster.ts';
import { LABEL, SECRET_TYPE } from '../../api/names.ts';
import { kubeconfigSecretName } from '../../provider/secrets.ts';
import { workloadOf } from '../common/cluster-facts.ts';
import { conditionFalse, conditionOf, type ConditionState, conditionTrue } from '../common/conditions.ts';
import { referenceTo } from '../common/metadata.ts';
import { CONTINUE } from '../common/steps.ts';
import type { Cryptography } from '../pki/certificates.ts';
import { adminKubeconfig, readPair } from '../pki/cluster-certificates.ts';
import type { Observed } from './observe.ts';
import { isInitialized, isProvisioned } from './status.ts';

/** An outage that is shorter is not reported. */
const GRACE = 50_000;

/** Creates the kubeconfig if no control plane does, and returns the `RemoteConnectionProbe` condition. */
export async function connect(ctx: Context, observed: Observed, cryptography: Cryptography): Promise<ConditionState> {
  const { cluster, controlPlane } = observed;
  const blocker = !controlPlane && (await ctx.step(CONTINUE, () => ensureKubeconfig(ctx, cluster, cryptography)));
  if (blocker) return conditionFalse('ProbeFailed', blocker);
  if (!isProvisioned(observed)) return conditionFalse('ProbeFailed', 'waiting for the infrastructure');
  // The first Machine waits for this flag, and a load balancer without members may not answer. So it is stored first.
  if (!cluster.status?.initialization?.infrastructureProvisioned && !isInitialized(observed))
    return conditionFalse('ProbeFailed', 'waiting for the control plane');

  const health = await workloadOf(ctx, cluster.metadata.name).health();
  const wasUp = conditionOf(cluster, 'RemoteConnectionProbe')?.status === 'True';
  if (health.state === 'up' || (wasUp && !ctx.passed(health.since + GRACE))) return conditionTrue('ProbeSucceeded');
  return conditionFalse('ProbeFailed', health.message);
}

/**
 * Creates the kubeconfig Secret from the cluster's certificate authority, unless it exists. Returns a message if that
 * is not possible.
 */
async function ensureKubeconfig(ctx: Context, cluster: Cluster, cryptography: Cryptography) {
  const { name } = cluster.metadata;
  const endpoint = endpointOf(cluster);
  if (!endpoint || (await ctx.exists(Secret, kubeconfigSecretName(name)))) return undefined;
  const authority = await readPair(ctx, name, 'ca');
  if (!authority) return `neither Secret ${kubeconfigSecretName(name)} nor Secret ${name}-ca exists`;
  const { value, problem } = await adminKubeconfig({ name, ...endpoint }, authority, ctx.now(), cryptography);
  if (value === undefined) return problem;
  const labels = { [LABEL.clusterName]: name };
  const metadata = { name: kubeconfigSecretName(name), labels, ownerReferences: [referenceTo(cluster)] };
  await ctx.create(Secret, { metadata, type: SECRET_TYPE, stringData: { value } }, { owner: false });
  return undefined;
}
