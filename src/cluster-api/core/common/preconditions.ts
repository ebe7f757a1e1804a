// Checks that end a run early: the object is paused, is invalid, or has no Cluster.

import { ApiError, type Context, type Frozen, type KubeObject, TerminalError, Waiting } from 'evenkeel';
import type { MachineHealthCheck } from '../../api/health-check.ts';
import type { MachineDeployment, MachinePool, MachineSet } from '../../api/machine-groups.ts';
import type { Machine } from '../../api/machine.ts';
import { ANNOTATION, LABEL } from '../../api/names.ts';
import { type ClusterFacts, findCluster } from './cluster-facts.ts';
import { conditionFalse, type ConditionStates, conditionTrue, conditionUnknown, setConditions } from './conditions.ts';
import { addOwner, hasAnnotation } from './metadata.ts';

type Part = Machine | MachineSet | MachineDeployment | MachinePool | MachineHealthCheck;

/** Sets the `Paused` condition, and returns whether the object is paused. */
export function isPaused(ctx: Context, object: Frozen<KubeObject>, cluster?: Pick<ClusterFacts, 'paused'>): boolean {
  const why = [
    cluster?.paused && 'the Cluster has spec.paused',
    hasAnnotation(object, ANNOTATION.paused) && `it has the annotation ${ANNOTATION.paused}`,
  ].filter(Boolean);
  const Paused = why.length > 0 ? conditionTrue('Paused', why.join(', and ')) : conditionFalse('NotPaused');
  setConditions(ctx, { Paused });
  return why.length > 0;
}

/**
 * Returns an object's Cluster. If there is none, sets the `summaryType` condition to say so, sets the `others`, and
 * parks the key.
 */
export async function needCluster(ctx: Context, { spec }: Part, summaryType: string, others: ConditionStates = {}) {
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

/**
 * Runs the checks above, and returns the object's Cluster, or undefined while the object is paused. An invalid object
 * is labelled before the run fails, so that deleting its Cluster still deletes it.
 */
export async function checkPreconditions<T extends Part>(
  ctx: Context,
  part: T,
  summaryType: string,
  problemsOf: (part: T) => readonly string[],
): Promise<ClusterFacts | undefined> {
  const cluster = await needCluster(ctx, part, summaryType);
  if (isPaused(ctx, part, cluster)) return undefined;
  const problems = problemsOf(part);
  try {
    if (problems.length > 0)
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
  return cluster;
}

/** Parks a deletion until something that the run read changes, and shows the stage in the `Deleting` condition. */
export function waitInDeletionStage(ctx: Context, stage: string, message: string): never {
  setConditions(ctx, { Deleting: conditionTrue(stage, message) });
  return ctx.wait(message, { retry: false });
}

/** Parks a deletion while the object is paused. */
export function waitWhilePaused(ctx: Context, object: Frozen<KubeObject>, cluster?: ClusterFacts): void {
  if (isPaused(ctx, object, cluster)) ctx.wait('it is paused', { retry: false });
}
