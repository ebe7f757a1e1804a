import { type Context, type Controller, defineController, removeCondition } from 'evenkeel';
import { Cluster } from '../../api/cluster.ts';
import { FINALIZER } from '../../api/names.ts';
import { ClusterResourceSet, ClusterResourceSetBinding } from '../../api/resource-set.ts';
import {
  conditionFalse,
  type ConditionState,
  conditionTrue,
  setConditions,
  summarizeNames,
} from '../common/conditions.ts';
import { addOwner, isDeleting, referenceTo } from '../common/metadata.ts';
import { failIfInvalid, isPaused, waitWhilePaused } from '../common/preconditions.ts';
import type { Settings } from '../common/settings.ts';
import { deprecatedResourceSetStatus } from '../deprecated/status.ts';
import { resourceSetProblems } from '../webhooks/problems.ts';
import { type AddOn, type AddOns, dueAddOns } from './add-ons.ts';
import { bySet, problemsOf, recordsOf } from './binding.ts';

/**
 * Makes a set an owner of its ConfigMaps and Secrets, and reports whether they are applied. delivery.ts applies them.
 */
export function resourceSetController({ labels }: Settings, addOns: AddOns): Controller {
  return defineController({
    name: 'clusterresourceset',
    for: ClusterResourceSet,
    deriveStatus: deprecatedResourceSetStatus,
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
  const reason = wanted.some(({ is }) => is === 'wrong-type') ? 'WrongSecretType' : 'NotApplied';
  return problems.length > 0 ? conditionFalse(reason, summarizeNames(problems)) : undefined;
}

/** Returns the ResourcesApplied condition, or undefined while no Cluster matches. */
async function deliveryOf(ctx: Context, { metadata: { name }, spec }: ClusterResourceSet, wanted: readonly AddOn[]) {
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
  const lacking = clusters.filter((it) => dueAddOns(wanted, bindings.get(it)?.records ?? [], spec.strategy).length > 0);
  if (lacking.length === 0) return clusters.length > 0 ? conditionTrue('Applied') : undefined;
  const problems = lacking.map((cluster) => ({ cluster, ...bindings.get(cluster)?.problem }));
  const reason = problems.every((problem) => problem.reason === 'InternalError') ? 'InternalError' : 'NotApplied';
  const messages = problems.map(({ cluster, message = 'it is on its way' }) => `Cluster ${cluster}: ${message}`);
  return conditionFalse(reason, summarizeNames(messages));
}
