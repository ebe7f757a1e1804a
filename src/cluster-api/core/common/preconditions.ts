// Checks that end a run early: the object is paused, is invalid, or has no Cluster.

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

/** Sets the `Paused` condition, and returns whether the object is paused. */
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

/**
 * Returns an object's Cluster. If there is none, sets the `summaryType` condition to say so, sets the `others`, and
 * parks the key.
 */
export async function needCluster(
  ctx: Context,
  { spec }: Part,
  summaryType: string,
  others: ConditionStates = {},
): Promise<ClusterFacts> {
  const cluster = await findCluster(ctx, spec.clusterName);
  if (cluster) return cluster;
  const message = `Cluster ${spec.clusterName} does not exist`;
  setConditions(ctx, { ...others, [summaryType]: conditionUnknown('InternalError', message) });
  throw new Waiting(message, 'object');
}

/**
 * If there are problems, shows them in a condition and throws a TerminalError. Such an object can be stored while the
 * webhooks are not installed.
 */
export function failIfInvalid(
  ctx: Context,
  summaryType: string,
  problems: readonly string[],
  condition = conditionUnknown,
): void {
  if (problems.length === 0) return;
  setConditions(ctx, { [summaryType]: condition('InternalError', problems.join('; ')) });
  throw new TerminalError(problems.join('; '));
}

/** Like `failIfInvalid`, but first labels the object so that deleting its Cluster still deletes it. */
export async function labelAndFailIfInvalid(
  ctx: Context,
  part: Part,
  cluster: ClusterFacts,
  summaryType: string,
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
    // A webhook that was installed later rejects every write to the invalid object.
    if (!(error instanceof ApiError) || ![400, 403, 422].includes(error.code)) throw error;
  }
  failIfInvalid(ctx, summaryType, problems);
}

/** Parks a deletion until something that the run read changes, and shows the stage in the `Deleting` condition. */
export function waitInDeletionStage(ctx: Context, stage: string, message: string): never {
  setConditions(ctx, { Deleting: conditionTrue(stage, message) });
  return ctx.wait(message, { retry: false });
}

/** Parks a deletion while the object is paused. */
export function waitWhilePaused(
  ctx: Context,
  object: Frozen<KubeObject>,
  cluster?: Pick<ClusterFacts, 'paused'>,
): void {
  if (isPaused(ctx, object, cluster)) ctx.wait('it is paused', { retry: false });
}
