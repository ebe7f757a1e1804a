import type { ConditionInput, Context, Frozen, KubeObject } from 'evenkeel';
import type { Machine } from 'evenkeel/cluster-api/provider';
import { Secret } from 'evenkeel/kinds';
import { isPaused, lackOfBootstrapData, notReady } from '../../cluster-api/provider/contract.ts';
import type { Behaviour } from './kinds.ts';

type Provided = Frozen<KubeObject> & { readonly spec: Behaviour };

/** These waits end by a tracked read, so they need no retry sooner than the resync. */
const TRACKED = { retry: '1h' };

/** The Ready condition of something that has been made. */
export function readiness({ spec }: Provided): ConditionInput {
  return spec.failure ? notReady('Failed', spec.failure) : { type: 'Ready', status: true, reason: 'Ready' };
}

/** Why the object's own settings keep it from being made yet, if they do. */
export function obstacleTo(object: Provided, ctx: Context): ConditionInput | undefined {
  const { failure, provisionSeconds } = object.spec;
  if (failure) return readiness(object);
  if (isOver(ctx, object.metadata.creationTimestamp, provisionSeconds)) return undefined;
  return notReady('Provisioning', `It takes ${provisionSeconds} s`);
}

/** A host here reads no data, and yet waits for its Secret as a real one would. An empty name means that there is none. */
export async function lackOfDataSecret(spec: Machine['spec'], ctx: Context): Promise<ConditionInput | undefined> {
  const name = spec.bootstrap.dataSecretName;
  if (!name || (await ctx.get(Secret, name, { metadataOnly: true, select: () => true })))
    return lackOfBootstrapData(spec);
  return notReady('WaitingForBootstrapData', `Secret ${name} does not exist`);
}

/** Lets an object go when it is not paused, and its deletion has taken as long as it should. */
export async function release(object: Provided, ctx: Context): Promise<'done'> {
  if (await isPaused(object, ctx)) ctx.wait('the pause to end', TRACKED);
  const { deleteSeconds } = object.spec;
  if (isOver(ctx, object.metadata.deletionTimestamp, deleteSeconds)) return 'done';
  ctx.condition(notReady('Deleting', `It takes ${deleteSeconds} s`));
  return ctx.wait('spec.deleteSeconds to pass', TRACKED);
}

/** No delay is over at once, also if the server's clock is ahead of ours. */
function isOver(ctx: Context, since: string | undefined, seconds = 0): boolean {
  return seconds === 0 || since === undefined || ctx.passed(Date.parse(since) + seconds * 1000);
}
