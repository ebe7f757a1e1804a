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
import { resolve } from '../contract/resolve.ts';
import type { ProviderObject } from '../contract/roles.ts';
import { clone, cloneKind, type Templates } from '../contract/templates.ts';

/** These are upstream's, so that what it has written can be removed in turn. */
const MANAGER = 'capi-machineset';
const METADATA_MANAGER = 'capi-machineset-metadata';

/** A clone whose Machine was never made. */
export type Spare = Frozen<KubeObject>;

function metadataFrom(set: MachineSet) {
  const { labels, annotations } = set.spec.template.metadata ?? {};
  return { labels: { ...watchFilterOf(set), ...labels, ...labelsFromSet(set) }, annotations };
}

/** The fields that change without a Machine being replaced. */
export function inPlaceFields({ readinessGates, minReadySeconds, deletion }: MachineSpec) {
  return { readinessGates, minReadySeconds, deletion };
}

/** The others. */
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

/** Passes the template's in-place fields on to a Machine, and its metadata to that and to its provider's objects. */
export async function propagate(ctx: Context, set: MachineSet, machine: Machine): Promise<void> {
  const { name, generateName, uid, finalizers } = machine.metadata;
  const fields = inPlaceFields(set.spec.template.spec);
  if (isDeleting(machine)) {
    // A longer or shorter limit is how one ends a deletion that is stuck.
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
    const { kind } = await resolve(ctx, ref);
    const living = await ctx.get(kind, ref.name, {
      select: (object) => (isDeleting(object) ? undefined : object.metadata.uid),
    });
    if (living) await applyMetadata(ctx, set, kind, { name: ref.name, uid: living });
  }
}

/** The clones that the set still owns, and that no Machine refers to. */
export async function sparesOf(
  ctx: Context,
  set: MachineSet,
  { bootstrap, infrastructure }: Templates,
  machines: readonly Machine[],
): Promise<Spare[]> {
  const used = new Set(machines.flatMap(({ spec }) => [spec.bootstrap.configRef?.name, spec.infrastructureRef.name]));
  const spares: Spare[] = [];
  for (const template of bootstrap ? [bootstrap, infrastructure] : [infrastructure]) {
    const labels = { [LABEL.clusterName]: set.spec.clusterName };
    for (const object of await ctx.list(cloneKind(template), { owned: true, labels, metadataOnly: true })) {
      const { name } = object.metadata;
      if (!used.has(name) && !isDeleting(object) && !(await ctx.exists(Machine, name))) spares.push(object);
    }
  }
  if (spares.length > 0) await ctx.confirm({ kinds: [Machine] });
  return spares;
}

/** Whether a spare is just what this template would give. */
function isFrom(spare: Spare, template: ProviderObject | undefined): boolean {
  const source = spare.metadata.annotations?.[ANNOTATION.clonedFromName];
  return template !== undefined && spare.kind === cloneKind(template).kind && source === template.metadata.name;
}

/** Keeps the spares of as many unfinished Machines as are wanted, and deletes the others. */
export async function sortOut(
  ctx: Context,
  spares: readonly Spare[],
  { bootstrap, infrastructure }: Templates,
  wanted: number,
): Promise<{ names: NewName[]; fit: Spare[] }> {
  const unfit = spares.filter((spare) => !isFrom(spare, bootstrap) && !isFrom(spare, infrastructure));
  const fit = spares.filter(({ metadata }) => !unfit.some((other) => other.metadata.name === metadata.name));
  const byName = new Map(fit.map(({ metadata: { name, generateName } }) => [name, { name, generateName }]));
  const names = [...byName.values()].slice(0, wanted);
  for (const spare of spares) {
    if (!names.some(({ name }) => name === spare.metadata.name)) await ctx.delete(spare, spare.metadata.name);
  }
  return { names, fit };
}

export function newName({ metadata, spec }: MachineSet, random: Random): NewName {
  const names = { set: metadata.name, cluster: spec.clusterName };
  return machineName(spec.machineNaming?.template ?? DEFAULT_NAMING, names, randomSuffix(random));
}

/** Makes a Machine, after whichever of its clones are not among the spares. */
export async function makeMachine(
  ctx: Context,
  set: MachineSet,
  templates: Templates,
  name: NewName,
  spares: readonly Spare[],
): Promise<Machine> {
  const provide = async (template: ProviderObject): Promise<Reference> => {
    const kind = cloneKind(template);
    const spare = spares.find((other) => other.metadata.name === name.name && isFrom(other, template));
    const uid =
      spare?.metadata.uid ??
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
