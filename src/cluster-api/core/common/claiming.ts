// How a MachineSet and a MachineDeployment come by what they control.

import {
  type Context,
  type Draft,
  type Frozen,
  type Kind,
  type KubeObject,
  type LabelSelector,
  parseSelector,
} from 'evenkeel';
import { completeSelector, defaultReplicas, labelWithCluster } from '../webhooks/defaults.ts';
import type { MachineDeployment, MachineSet } from '../../api/machine-groups.ts';
import { LABEL } from '../../api/names.ts';
import type { ClusterFacts } from './cluster-facts.ts';
import { isDeleting } from './conditions.ts';
import { addOwner, asController, controllerOf } from './owners.ts';

type Group = MachineSet | MachineDeployment;
/** A group whose `replicas` is known to be set. */
export type Completed<T extends Group> = T & { readonly spec: { readonly replicas: number } };

/** Stores what others rely on and a webhook may not have been there to add. Other defaults are only assumed. */
export async function complete<T extends Group>(ctx: Context, group: T, cluster: ClusterFacts): Promise<Completed<T>> {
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

/**
 * The objects that a selector matches, and those that the reconciled object owns though it does not match them. A child
 * that has lost a label must still count, or it would be replaced and left running.
 */
export async function listWithOwned<T extends KubeObject>(
  ctx: Context,
  kind: Kind<T>,
  labels: LabelSelector | string,
  live: boolean,
): Promise<Frozen<T>[]> {
  const nameOf = (object: Frozen<T>) => (object as Frozen<KubeObject>).metadata.name;
  // The server cannot list by owner, so only the few objects that the selector misses are read from it by name.
  const [matching, owned] = await Promise.all([ctx.list(kind, { labels, live }), ctx.list(kind, { owned: true })]);
  const listed = new Set(matching.map(nameOf));
  const missed = owned.filter((object) => !listed.has(nameOf(object)));
  const others = live ? await Promise.all(missed.map((object) => ctx.get(kind, nameOf(object), { live }))) : missed;
  return [...matching, ...others.filter((object) => object !== undefined)];
}

/** The objects that a group controls. It adopts those that its selector matches and that have no controller. */
export async function claim<T extends KubeObject>(
  ctx: Context,
  kind: Kind<T>,
  group: Group,
  live = false,
): Promise<Frozen<T>[]> {
  const found = await listWithOwned(ctx, kind, group.spec.selector, live);
  const { matches } = parseSelector(group.spec.selector);
  const asObject = (object: Frozen<T>) => object as Frozen<KubeObject>;
  const own = found.filter((object) => isControlledBy(asObject(object), group));
  const orphans = found.filter((each) => {
    const object = asObject(each);
    return !controllerOf(object) && !isDeleting(object) && matches(object.metadata.labels);
  });
  if (orphans.length === 0) return own;
  // They may have been set free by a deletion that the watch has yet to bring.
  const isAlive = (latest: Frozen<KubeObject>): boolean =>
    latest.metadata.uid === group.metadata.uid && !isDeleting(latest);
  if (!(await ctx.get(group, group.metadata.name, { live: true, select: isAlive })))
    return ctx.wait('its deletion to be seen');
  const adopt = (orphan: Frozen<T>) =>
    ctx.update(kind, orphan, (draft) => addOwner(draft as KubeObject, asController(group)));
  return [...own, ...(await Promise.all(orphans.map(adopt)))];
}
