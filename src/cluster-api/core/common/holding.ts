// The ways in which a run ends before its work is done.

import { ApiError, type Context, type Frozen, type KubeObject, TerminalError, Waiting } from 'evenkeel';
import { ANNOTATION, LABEL } from '../../api/names.ts';
import { type ClusterFacts, findCluster } from './cluster-facts.ts';
import {
  hasAnnotation,
  conditionFalse,
  setConditions,
  conditionUnknown,
  type ConditionStates,
  conditionTrue,
} from './conditions.ts';
import { addOwner } from './owners.ts';

type Part = Frozen<KubeObject> & { readonly spec: { readonly clusterName: string } };

/** States the `Paused` condition, and tells whether it holds. */
export function isPaused(ctx: Context, object: Frozen<KubeObject>, cluster?: Pick<ClusterFacts, 'paused'>): boolean {
  const why = [
    ...(cluster?.paused ? ['the Cluster has spec.paused'] : []),
    ...(hasAnnotation(object, ANNOTATION.paused) ? [`it has the annotation ${ANNOTATION.paused}`] : []),
  ];
  setConditions(ctx, {
    Paused: why.length > 0 ? conditionTrue('Paused', why.join(', and ')) : conditionFalse('NotPaused'),
  });
  return why.length > 0;
}

/** An object's Cluster. Without one, the key parks, the `headline` condition says why, and `others` follow. */
export async function needCluster(
  ctx: Context,
  { spec }: Part,
  headline: string,
  others: ConditionStates = {},
): Promise<ClusterFacts> {
  const cluster = await findCluster(ctx, spec.clusterName);
  if (cluster) return cluster;
  const message = `Cluster ${spec.clusterName} does not exist`;
  setConditions(ctx, { ...others, [headline]: conditionUnknown('InternalError', message) });
  throw new Waiting(message, 'object');
}

/** Ends the run for an object that the webhooks would have refused, until it changes. */
export function refuse(ctx: Context, headline: string, problems: readonly string[], verdict = conditionUnknown): void {
  if (problems.length === 0) return;
  setConditions(ctx, { [headline]: verdict('InternalError', problems.join('; ')) });
  throw new TerminalError(problems.join('; '));
}

/** The same for a part of a Cluster, which is to go with that all the same. */
export async function refusePart(
  ctx: Context,
  part: Part,
  cluster: ClusterFacts,
  headline: string,
  problems: readonly string[],
): Promise<void> {
  if (problems.length === 0) return;
  try {
    await ctx.update<KubeObject>(part, part, (draft) => {
      (draft.metadata.labels ??= {})[LABEL.clusterName] = cluster.name;
      // A Cluster deletes the other kinds by their label.
      if (part.kind === 'MachineHealthCheck') addOwner(draft, cluster.owner);
    });
  } catch (error) {
    // A webhook that has come since refuses every write to it.
    if (!(error instanceof ApiError) || ![400, 403, 422].includes(error.code)) throw error;
  }
  refuse(ctx, headline, problems);
}

/** Parks a deletion until something that the run read changes, and shows the stage in the `Deleting` condition. */
export function holdAt(ctx: Context, stage: string, message: string): never {
  setConditions(ctx, { Deleting: conditionTrue(stage, message) });
  return ctx.wait(message, { retry: false });
}

/** Pausing holds a deletion too. */
export function holdIfPaused(ctx: Context, object: Frozen<KubeObject>, cluster?: Pick<ClusterFacts, 'paused'>): void {
  if (isPaused(ctx, object, cluster)) ctx.wait('it is paused', { retry: false });
}
