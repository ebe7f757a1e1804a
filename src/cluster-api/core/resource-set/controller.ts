import { type Context, type Controller, defineController, removeCondition } from 'evenkeel';
import { resourceSetProblems } from '../webhooks/problems.ts';
import { Cluster } from '../../api/cluster.ts';
import { FINALIZER } from '../../api/names.ts';
import { ClusterResourceSet, ClusterResourceSetBinding } from '../../api/resource-set.ts';
import { isDeleting, conditionFalse, setConditions, type ConditionState, conditionTrue } from '../common/conditions.ts';
import { waitWhilePaused, isPaused, failIfInvalid } from '../common/preconditions.ts';
import { summarizeNames } from '../common/merge-conditions.ts';
import { addOwner, referenceTo } from '../common/owners.ts';
import type { Settings } from '../common/settings.ts';
import type { AddOn, AddOns } from './add-ons.ts';
import { bySet, isAbout, problemsOf, recordsOf } from './binding.ts';
import { isDue } from './delivery.ts';

/**
 * Makes a set an owner of its ConfigMaps and Secrets, and reports whether they are applied. delivery.ts applies them.
 */
export function resourceSetController({ labels }: Settings, addOns: AddOns): Controller {
  return defineController({
    name: 'clusterresourceset',
    for: ClusterResourceSet,
    labels,
    finalizer: FINALIZER.resourceSet,
    async reconcile(set, ctx) {
      if (isPaused(ctx, set)) return;
      failIfInvalid(ctx, 'ResourcesApplied', resourceSetProblems(set), conditionFalse);
      const wanted = await addOns.read(ctx, set.spec);
      const condition = faultIn(wanted) ?? (await deliveryOf(ctx, set, wanted));
      if (condition) setConditions(ctx, { ResourcesApplied: condition });
      else
        await ctx.update(ClusterResourceSet, set, (draft) => removeCondition(draft, 'ResourcesApplied'), {
          subresource: 'status',
        });
      for (const { holder } of wanted) {
        if (holder)
          await ctx.update(holder, holder, (draft) => addOwner(draft, referenceTo(set)), { metadataOnly: true });
      }
      if (condition?.status !== 'False') ctx.report({ observedGeneration: set.metadata.generation });
    },
    async finalize(set, ctx): Promise<'done'> {
      waitWhilePaused(ctx, set);
      const names = await ctx.list(ClusterResourceSetBinding, {
        index: bySet,
        value: set.metadata.name,
        select: ({ metadata }) => metadata.name,
      });
      if (names.length > 0) ctx.wait(`its entry to leave the binding ${summarizeNames(names)}`, { retry: false });
      return 'done';
    },
  });
}

function faultIn(wanted: readonly AddOn[]): ConditionState | undefined {
  const problems = wanted.flatMap(({ problem }) => problem ?? []);
  if (problems.length === 0) return undefined;
  return conditionFalse(
    wanted.some(({ is }) => is === 'wrong-type') ? 'WrongSecretType' : 'NotApplied',
    summarizeNames(problems),
  );
}

/** Returns the ResourcesApplied condition, or undefined while no Cluster matches. */
async function deliveryOf(
  ctx: Context,
  { metadata: { name }, spec }: ClusterResourceSet,
  wanted: readonly AddOn[],
): Promise<ConditionState | undefined> {
  const matching = await ctx.list(Cluster, {
    labels: spec.clusterSelector,
    select: (it) => (isDeleting(it) ? [] : [it.metadata.name]),
  });
  const bindings = new Map(
    await ctx.list(ClusterResourceSetBinding, {
      index: bySet,
      value: name,
      select: (it) => [it.metadata.name, { records: recordsOf(it, name), problem: problemsOf(it).get(name) }] as const,
    }),
  );
  const clusters = matching.flat();
  const lacking = clusters.filter((cluster) => {
    const { records = [] } = bindings.get(cluster) ?? {};
    return wanted.some(
      (addOn) =>
        addOn.is === 'found' &&
        isDue(
          addOn,
          records.find((record) => isAbout(record, addOn.source)),
          spec.strategy,
        ),
    );
  });
  if (lacking.length === 0) return clusters.length > 0 ? conditionTrue('Applied') : undefined;
  const problems = lacking.map((cluster) => ({ cluster, ...bindings.get(cluster)?.problem }));
  const reason = problems.every((problem) => problem.reason === 'InternalError') ? 'InternalError' : 'NotApplied';
  return conditionFalse(
    reason,
    summarizeNames(problems.map(({ cluster, message = 'it is on its way' }) => `Cluster ${cluster}: ${message}`)),
  );
}
