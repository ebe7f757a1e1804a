import type { ConditionInput, Context, Frozen, KubeObject } from 'evenkeel';
import {
  type ActiveCluster,
  type Machine,
  missingPrerequisite,
  notReady,
  waitWhilePaused,
} from 'evenkeel/cluster-api/provider';
import { Secret } from 'evenkeel/kinds';
import type { Behaviour } from './kinds.ts';

type MemoryObject = Frozen<KubeObject> & { readonly spec: Behaviour };

/** The Ready condition of something that has been made. */
export function readiness({ spec }: MemoryObject): ConditionInput {
  return spec.failure ? notReady('Failed', spec.failure) : { type: 'Ready', status: true, reason: 'Ready' };
}

/** Returns a false Ready condition while `spec.failure` or `spec.provisionSeconds` delays provisioning. */
export function provisioningDelay(object: MemoryObject, ctx: Context): ConditionInput | undefined {
  const { failure, provisionSeconds } = object.spec;
  if (failure) return readiness(object);
  if (isOver(ctx, object.metadata.creationTimestamp, provisionSeconds)) return undefined;
  return notReady('Provisioning', `It takes ${provisionSeconds} s`);
}

/** Like `missingPrerequisite`, but also waits for the bootstrap Secret itself, as a real host would. */
export async function missingInput(cluster: ActiveCluster, spec: Machine['spec'], ctx: Context) {
  const name = spec.bootstrap.dataSecretName;
  const missing = missingPrerequisite(cluster, spec);
  if (missing || !name || (await ctx.exists(Secret, name))) return missing;
  return notReady('WaitingForBootstrapData', `Secret ${name} does not exist`);
}

/** The `finalize` of every kind: waits for a pause to end, and for `spec.deleteSeconds`. */
export async function release(object: MemoryObject, ctx: Context): Promise<'done'> {
  await waitWhilePaused(object, ctx);
  const { deleteSeconds } = object.spec;
  if (isOver(ctx, object.metadata.deletionTimestamp, deleteSeconds)) return 'done';
  ctx.condition(notReady('Deleting', `It takes ${deleteSeconds} s`));
  return ctx.wait('spec.deleteSeconds to pass', { retry: false });
}

/** Whether a delay has passed. A delay of 0 always has, even if the server's clock is ahead of ours. */
function isOver(ctx: Context, since: string | undefined, seconds = 0): boolean {
  return seconds === 0 || since === undefined || ctx.passed(Date.parse(since) + seconds * 1000);
}
