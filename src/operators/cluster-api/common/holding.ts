// The ways in which a run ends before its work is done.

import { type Context, type Duration, type Frozen, type KubeObject, TerminalError, Waiting } from 'evenkeel';
import { ANNOTATION } from '../api/names.ts';
import { type ClusterFacts, findCluster } from './cluster-facts.ts';
import { hasAnnotation, no, state, unknown, type Verdicts, yes } from './conditions.ts';

type Part = Frozen<KubeObject> & { readonly spec: { readonly clusterName: string } };

/** What is waited for is a tracked read, so there is no need to look again. */
const UNTIL_IT_CHANGES = '1h';

/** States the `Paused` condition, and tells whether it holds. */
export function isPaused(ctx: Context, object: Frozen<KubeObject>, cluster?: Pick<ClusterFacts, 'paused'>): boolean {
  const why = [
    ...(cluster?.paused ? ['the Cluster has spec.paused'] : []),
    ...(hasAnnotation(object, ANNOTATION.paused) ? [`it has the annotation ${ANNOTATION.paused}`] : []),
  ];
  state(ctx, { Paused: why.length > 0 ? yes('Paused', why.join(', and ')) : no('NotPaused') });
  return why.length > 0;
}

/** An object's Cluster. Without one, the key parks, the `headline` condition says why, and `others` follow. */
export async function needCluster(
  ctx: Context,
  { spec }: Part,
  headline: string,
  others: Verdicts = {},
): Promise<ClusterFacts> {
  const cluster = await findCluster(ctx, spec.clusterName);
  if (cluster) return cluster;
  const message = `Cluster ${spec.clusterName} does not exist`;
  state(ctx, { ...others, [headline]: unknown('InternalError', message) });
  throw new Waiting(message, 'object');
}

/** Ends the run for an object that the webhooks would have refused, until it changes. */
export function refuse(ctx: Context, headline: string, problems: readonly string[], verdict = unknown): void {
  if (problems.length === 0) return;
  state(ctx, { [headline]: verdict('InternalError', problems.join('; ')) });
  throw new TerminalError(problems.join('; '));
}

/** Parks a deletion until something that it read changes. */
export function hold(ctx: Context, until: string, retry: Duration = UNTIL_IT_CHANGES): never {
  return ctx.wait(until, { retry });
}

/** The same, with the `Deleting` condition to say so. */
export function holdAt(ctx: Context, stage: string, message: string, retry?: Duration): never {
  state(ctx, { Deleting: yes(stage, message) });
  return hold(ctx, message, retry);
}

/** Pausing holds a deletion too. */
export function holdIfPaused(ctx: Context, object: Frozen<KubeObject>, cluster?: Pick<ClusterFacts, 'paused'>): void {
  if (isPaused(ctx, object, cluster)) hold(ctx, 'it is paused');
}
