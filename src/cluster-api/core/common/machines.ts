// The handling of Machines and of their providers' objects that MachineSets and control planes share.

import type { Context, Frozen, Kind, KubeObject, Labels, Manifest, ObjectMeta } from 'evenkeel';
import { Machine, type MachineSpec } from '../../api/machine.ts';
import { FINALIZER } from '../../api/names.ts';
import { isOtherRelease, withV } from '../../api/version.ts';
import { conditionFalse, type ConditionState, conditionTrue } from './conditions.ts';
import { isControlledBy, isDeleting } from './metadata.ts';

/** The fields that change without a Machine being replaced. */
export function inPlaceFields({ readinessGates, minReadySeconds, deletion, taints }: MachineSpec) {
  return { readinessGates, minReadySeconds, deletion, taints };
}

/** The fields that cannot change without the Machine being replaced. */
export function fixedFields({ clusterName, version, bootstrap, infrastructureRef, failureDomain }: MachineSpec) {
  const { configRef, dataSecretName } = bootstrap;
  return {
    clusterName,
    version: version && withV(version),
    bootstrap: configRef ? { configRef } : { dataSecretName },
    infrastructureRef,
    failureDomain,
  };
}

type Versions = Readonly<Record<'kubelet' | 'wanted', string | undefined>>;

/** A Machine's UpToDate condition. `outdatedBy` is empty unless the Machine is to be replaced. */
export function upToDate(outdatedBy: string, { kubelet, wanted }: Versions): ConditionState {
  if (outdatedBy) return conditionFalse('NotUpToDate', outdatedBy);
  if (isOtherRelease(kubelet, wanted)) return conditionFalse('Updating', `its kubelet is at ${kubelet}`);
  return conditionTrue('UpToDate');
}

/** The Machines that the reconciled object controls. */
export async function controlledMachines(ctx: Context, owner: Frozen<KubeObject>, labels?: Labels): Promise<Machine[]> {
  return (await ctx.list(Machine, { owned: true, labels })).filter((machine) => isControlledBy(machine, owner));
}

/** The metadata that an apply to an existing Machine must repeat, or the server would remove it. */
export function keptMetadata({ metadata: { name, generateName, uid, finalizers } }: Machine) {
  const held = finalizers?.includes(FINALIZER.machine) ? [FINALIZER.machine] : undefined;
  return { name, generateName, uid, finalizers: held };
}

/** A deleting Machine still gets the template's timeouts, because changing them is how a user ends a stuck deletion. */
export function timeoutsFor({ spec }: Machine, { deletion }: Pick<MachineSpec, 'deletion'>): MachineSpec['deletion'] {
  const { nodeDeletionTimeoutSeconds } = spec.deletion ?? {};
  return nodeDeletionTimeoutSeconds === undefined ? deletion : { nodeDeletionTimeoutSeconds, ...deletion };
}

type Metadata = Manifest<ObjectMeta> & { readonly name: string };

/** Applies labels and annotations to a provider's object. Without a `uid`, it skips one that is missing or deleting. */
export async function applyMetadata(ctx: Context, kind: Kind, metadata: Metadata, fieldManager: string): Promise<void> {
  const uidOf = (object: Frozen<KubeObject>) => (isDeleting(object) ? undefined : object.metadata.uid);
  const uid = metadata.uid ?? (await ctx.get(kind, metadata.name, { select: uidOf }));
  const select = ({ metadata: { labels, annotations } }: Frozen<KubeObject>) => [labels, annotations];
  if (uid) await ctx.apply(kind, { metadata: { ...metadata, uid } }, { owner: false, fieldManager, select });
}

/** A provider's object that was created for the Machine of the same name. */
export type Clone = ReturnType<typeof asClone>[number];

/** Describes a clone, unless it is being deleted. It `fits` if a new Machine could use it as it is. */
export function asClone(kind: Kind, object: Frozen<KubeObject>, fits: boolean) {
  const { name, generateName, uid } = object.metadata;
  return isDeleting(object) ? [] : [{ kind, name, generateName, uid, fits }];
}

/** Of the clones without a Machine, returns those that `wanted` new Machines can use, and deletes the others. */
export async function reuseOrDeleteClones(ctx: Context, clones: readonly Clone[], wanted: number): Promise<Clone[]> {
  const unused: Clone[] = [];
  for (const clone of clones) if (!(await ctx.exists(Machine, clone.name))) unused.push(clone);
  if (unused.length > 0) await ctx.confirm({ kinds: [Machine] });
  const usable = unused.filter(({ name }) => unused.every((other) => other.fits || other.name !== name));
  const names = [...new Set(usable.map(({ name }) => name))].slice(0, wanted);
  for (const { kind, name } of unused) if (!names.includes(name)) await ctx.delete(kind, name);
  return usable.filter(({ name }) => names.includes(name));
}
