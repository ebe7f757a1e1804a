// Making a set's Machines, and keeping them in step with its template.

import type { Context, Frozen, KubeObject, Manifest, Random } from 'evenkeel';
import { labelsFromSet } from '../webhooks/selector.ts';
import type { MachineSet } from '../../api/machine-groups.ts';
import { DEFAULT_NAMING, machineName, type NewName, randomSuffix } from '../../api/machine-naming.ts';
import { Machine, type MachineSpec } from '../../api/machine.ts';
import { ANNOTATION, FINALIZER, LABEL, watchFilterOf } from '../../api/names.ts';
import type { Reference } from '../../api/parts.ts';
import { withV } from '../../api/version.ts';
import { isDeleting } from '../common/conditions.ts';
import { groupOf, referenceTo } from '../common/owners.ts';
import { resolveKind } from '../contract/resolve.ts';
import type { ProviderObject } from '../contract/roles.ts';
import { clone, cloneKind, type Templates } from '../contract/templates.ts';

/** The same field managers as upstream's, so that our apply can remove the fields that upstream applied. */
const MANAGER = 'capi-machineset';
const METADATA_MANAGER = 'capi-machineset-metadata';

/** A clone whose Machine was never made. */
export type UnusedClone = Frozen<KubeObject>;

function metadataFrom(set: MachineSet) {
  const { labels, annotations } = set.spec.template.metadata ?? {};
  return { labels: { ...watchFilterOf(set), ...labels, ...labelsFromSet(set) }, annotations };
}

/** The fields that change without a Machine being replaced. */
export function inPlaceFields({ readinessGates, minReadySeconds, deletion }: MachineSpec) {
  return { readinessGates, minReadySeconds, deletion };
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

function applyMetadata(
  ctx: Context,
  set: MachineSet,
  object: Pick<ProviderObject, 'apiVersion' | 'kind'>,
  identity: { name: string; uid?: string },
) {
  const options = { owner: false, fieldManager: METADATA_MANAGER, select: labelsAndAnnotations } as const;
  return ctx.apply<KubeObject, unknown>(object, { metadata: { ...identity, ...metadataFrom(set) } }, options);
}

function labelsAndAnnotations({ metadata }: Frozen<KubeObject>): unknown {
  return [metadata.labels, metadata.annotations];
}

/**
 * Copies the template's in-place fields to a Machine, and its labels and annotations to the Machine and its provider's
 * objects.
 */
export async function propagate(ctx: Context, set: MachineSet, machine: Machine): Promise<void> {
  const { name, generateName, uid, finalizers } = machine.metadata;
  const fields = inPlaceFields(set.spec.template.spec);
  if (isDeleting(machine)) {
    // A deleting Machine still gets the timeouts, because changing them is how a user ends a stuck deletion.
    const { nodeDeletionTimeoutSeconds } = machine.spec.deletion ?? {};
    const deletion =
      nodeDeletionTimeoutSeconds === undefined ? fields.deletion : { nodeDeletionTimeoutSeconds, ...fields.deletion };
    await ctx.update(Machine, machine, ({ spec }) => void Object.assign(spec, fields, { deletion }));
    return;
  }
  const metadata = {
    name,
    generateName,
    uid,
    finalizers: finalizers?.includes(FINALIZER.machine) ? [FINALIZER.machine] : undefined,
  };
  const wanted = { metadata: { ...metadata, ...metadataFrom(set) }, spec: { ...fixedFields(machine.spec), ...fields } };
  await ctx.apply(Machine, wanted, { fieldManager: MANAGER });
  for (const ref of [machine.spec.bootstrap.configRef, machine.spec.infrastructureRef]) {
    if (!ref) continue;
    const { kind } = await resolveKind(ctx, ref);
    const living = await ctx.get(kind, ref.name, {
      select: (object) => (isDeleting(object) ? undefined : object.metadata.uid),
    });
    if (living) await applyMetadata(ctx, set, kind, { name: ref.name, uid: living });
  }
}

/** The clones that the set still owns, and that no Machine refers to. */
export async function findUnusedClones(
  ctx: Context,
  set: MachineSet,
  { bootstrap, infrastructure }: Templates,
  machines: readonly Machine[],
): Promise<UnusedClone[]> {
  const used = new Set(machines.flatMap(({ spec }) => [spec.bootstrap.configRef?.name, spec.infrastructureRef.name]));
  const unusedClones: UnusedClone[] = [];
  for (const template of bootstrap ? [bootstrap, infrastructure] : [infrastructure]) {
    const labels = { [LABEL.clusterName]: set.spec.clusterName };
    for (const object of await ctx.list(cloneKind(template), { owned: true, labels, metadataOnly: true })) {
      const { name } = object.metadata;
      if (!used.has(name) && !isDeleting(object) && !(await ctx.exists(Machine, name))) unusedClones.push(object);
    }
  }
  if (unusedClones.length > 0) await ctx.confirm({ kinds: [Machine] });
  return unusedClones;
}

/** Whether an unused clone was made from this template. */
function isFrom(unusedClone: UnusedClone, template: ProviderObject | undefined): boolean {
  const source = unusedClone.metadata.annotations?.[ANNOTATION.clonedFromName];
  return template !== undefined && unusedClone.kind === cloneKind(template).kind && source === template.metadata.name;
}

/** Keeps the unused clones that can serve for the `wanted` new Machines, and deletes the others. */
export async function reuseOrDeleteClones(
  ctx: Context,
  unusedClones: readonly UnusedClone[],
  { bootstrap, infrastructure }: Templates,
  wanted: number,
): Promise<{ names: NewName[]; fit: UnusedClone[] }> {
  const unfit = unusedClones.filter(
    (unusedClone) => !isFrom(unusedClone, bootstrap) && !isFrom(unusedClone, infrastructure),
  );
  const fit = unusedClones.filter(({ metadata }) => !unfit.some((other) => other.metadata.name === metadata.name));
  const byName = new Map(fit.map(({ metadata: { name, generateName } }) => [name, { name, generateName }]));
  const names = [...byName.values()].slice(0, wanted);
  for (const unusedClone of unusedClones) {
    if (!names.some(({ name }) => name === unusedClone.metadata.name))
      await ctx.delete(unusedClone, unusedClone.metadata.name);
  }
  return { names, fit };
}

export function newName({ metadata, spec }: MachineSet, random: Random): NewName {
  const names = { set: metadata.name, cluster: spec.clusterName };
  return machineName(spec.machineNaming?.template ?? DEFAULT_NAMING, names, randomSuffix(random));
}

/** Creates a Machine. It first clones the templates, unless an earlier attempt left suitable clones. */
export async function makeMachine(
  ctx: Context,
  set: MachineSet,
  templates: Templates,
  name: NewName,
  unusedClones: readonly UnusedClone[],
): Promise<Machine> {
  const provide = async (template: ProviderObject): Promise<Reference> => {
    const kind = cloneKind(template);
    const unusedClone = unusedClones.find((other) => other.metadata.name === name.name && isFrom(other, template));
    const uid =
      unusedClone?.metadata.uid ??
      (await clone(ctx, template, { name, cluster: set.spec.clusterName, owner: referenceTo(set) }));
    await applyMetadata(ctx, set, kind, { name: name.name, uid });
    return { apiGroup: groupOf(kind), kind: kind.kind, name: name.name };
  };
  const { spec } = set.spec.template;
  const bootstrap = templates.bootstrap ? { configRef: await provide(templates.bootstrap) } : spec.bootstrap;
  const infrastructureRef = await provide(templates.infrastructure);
  const machine: Manifest<Machine> = {
    metadata: { ...name, finalizers: [FINALIZER.machine], ...metadataFrom(set) },
    spec: { ...fixedFields({ ...spec, bootstrap, infrastructureRef }), ...inPlaceFields(spec) },
  };
  return ctx.apply(Machine, machine, { fieldManager: MANAGER });
}
