// Defaulting, adoption and deletion, shared by MachineSets and MachineDeployments.

import type { Context, Draft, Frozen, Kind, KubeObject } from 'evenkeel';
import type { MachineDeployment, MachineSet } from '../../api/machine-groups.ts';
import { LABEL } from '../../api/names.ts';
import { completeSelector, defaultReplicas, labelWithCluster } from '../webhooks/defaults.ts';
import type { ClusterFacts } from './cluster-facts.ts';
import { conditionTrue, setConditions, summarizeNames } from './conditions.ts';
import { addOwner, asController, controllerOf, isDeleting, leavesOrphans, titleOf } from './metadata.ts';

type Group = MachineSet | MachineDeployment;
/** A group whose `replicas` is known to be set. */
export type Completed<T extends Group> = T & { readonly spec: { readonly replicas: number } };

/**
 * Stores the defaults that other controllers rely on, in case no webhook added them. Other defaults are applied only in
 * memory.
 */
export async function storeDefaults<T extends Group>(
  ctx: Context,
  group: T,
  cluster: ClusterFacts,
): Promise<Completed<T>> {
  const isPartOfAnother =
    controllerOf(group) ?? (group.kind === 'MachineSet' && group.metadata.labels?.[LABEL.deploymentName]);
  const stored = await ctx.update<Group>(group, group, (draft: Draft<Group>) => {
    labelWithCluster(draft);
    completeSelector(draft);
    draft.spec.replicas ??= defaultReplicas(group, group.status?.replicas);
    if (group.kind === 'MachineDeployment' || !isPartOfAnother) addOwner(draft, cluster.owner);
  });
  return stored as Completed<T>;
}

/** Adopts the objects that match the group's selector and have no controller. */
export async function adoptOrphans(ctx: Context, kind: Kind<KubeObject>, group: Group): Promise<void> {
  const matching = await ctx.list(kind, {
    labels: group.spec.selector,
    select: (object) => (controllerOf(object) || isDeleting(object) ? [] : [object]),
  });
  const orphans = matching.flat();
  if (orphans.length === 0) return;
  // The group may have been deleted with the `orphan` policy, and the cache may not show that yet.
  await ctx.confirm({ kinds: [group] });
  await Promise.all(orphans.map((orphan) => ctx.update(kind, orphan, (draft) => addOwner(draft, asController(group)))));
}

/** Deletes a group's Machines or MachineSets, and parks the key until they are gone. */
export async function deleteChildrenAndWait(
  ctx: Context,
  group: Frozen<KubeObject>,
  members: readonly Frozen<KubeObject>[],
): Promise<'done'> {
  if (members.length === 0 || leavesOrphans(group)) {
    setConditions(ctx, { Deleting: conditionTrue('Deleting') });
    return 'done';
  }
  const message = `waiting for ${summarizeNames(members.map(titleOf))} to go`;
  setConditions(ctx, { Deleting: conditionTrue('Deleting', message) });
  await deleteAll(ctx, members);
  return ctx.wait(message, { retry: false });
}

/** Deletes those of the objects that are not being deleted yet. */
export async function deleteAll(ctx: Context, objects: readonly Frozen<KubeObject>[]): Promise<void> {
  await Promise.all(objects.filter((it) => !isDeleting(it)).map((it) => ctx.delete(it, it.metadata.name)));
}
