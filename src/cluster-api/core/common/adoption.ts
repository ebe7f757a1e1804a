// Defaulting and adoption, shared by MachineSets and MachineDeployments.

import type { Context, Draft, Frozen, Kind, KubeObject } from 'evenkeel';
import { completeSelector, defaultReplicas, labelWithCluster } from '../webhooks/defaults.ts';
import type { MachineDeployment, MachineSet } from '../../api/machine-groups.ts';
import { LABEL } from '../../api/names.ts';
import type { ClusterFacts } from './cluster-facts.ts';
import { isDeleting } from './conditions.ts';
import { addOwner, asController, controllerOf } from './owners.ts';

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
    completeSelector(draft, true);
    draft.spec.replicas ??= defaultReplicas(group, group.status?.replicas);
    if (group.kind === 'MachineDeployment' || !isPartOfAnother) addOwner(draft, cluster.owner);
  });
  return stored as Completed<T>;
}

export function isControlledBy(object: Frozen<KubeObject>, owner: Frozen<KubeObject>): boolean {
  return controllerOf(object)?.uid === owner.metadata.uid;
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
