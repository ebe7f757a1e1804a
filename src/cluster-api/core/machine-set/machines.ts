// Making a set's Machines, and keeping them in step with its template.

import type { Context, Manifest, Random } from 'evenkeel';
import type { MachineSet } from '../../api/machine-groups.ts';
import { DEFAULT_NAMING, machineName, type NewName, randomSuffix } from '../../api/machine-naming.ts';
import { Machine } from '../../api/machine.ts';
import { ANNOTATION, FINALIZER, LABEL, watchFilterOf } from '../../api/names.ts';
import type { Reference } from '../../api/parts.ts';
import {
  applyMetadata,
  asClone,
  type Clone,
  fixedFields,
  inPlaceFields,
  keptMetadata,
  timeoutsFor,
} from '../common/machines.ts';
import { groupOf, isDeleting, referenceTo } from '../common/metadata.ts';
import { resolveKind } from '../contract/resolve.ts';
import type { ProviderObject } from '../contract/roles.ts';
import { clone, cloneKind, type Templates } from '../contract/templates.ts';
import { labelsFromSet } from '../webhooks/selector.ts';

/** The same field managers as upstream's, so that our apply can remove the fields that upstream applied. */
const MANAGER = 'capi-machineset';
const METADATA_MANAGER = 'capi-machineset-metadata';

function metadataFrom(set: MachineSet) {
  const { labels, annotations } = set.spec.template.metadata ?? {};
  return { labels: { ...watchFilterOf(set), ...labels, ...labelsFromSet(set) }, annotations };
}

/**
 * Copies the template's in-place fields to a Machine, and its labels and annotations to the Machine and its provider's
 * objects.
 */
export async function propagate(ctx: Context, set: MachineSet, machine: Machine): Promise<void> {
  const fields = inPlaceFields(set.spec.template.spec);
  if (isDeleting(machine)) {
    const deletion = timeoutsFor(machine, fields);
    await ctx.update(Machine, machine, ({ spec }) => void Object.assign(spec, fields, { deletion }));
    return;
  }
  const metadata = { ...keptMetadata(machine), ...metadataFrom(set) };
  await ctx.apply(Machine, { metadata, spec: { ...fixedFields(machine.spec), ...fields } }, { fieldManager: MANAGER });
  for (const ref of [machine.spec.bootstrap.configRef, machine.spec.infrastructureRef]) {
    if (!ref) continue;
    const { kind } = await resolveKind(ctx, ref);
    await applyMetadata(ctx, kind, { name: ref.name, ...metadataFrom(set) }, METADATA_MANAGER);
  }
}

/** The clones that the set still owns, and that none of its `machines` refers to. */
export async function listClones(ctx: Context, set: MachineSet, templates: Templates, machines: readonly Machine[]) {
  const used = new Set(machines.flatMap(({ spec }) => [spec.bootstrap.configRef?.name, spec.infrastructureRef.name]));
  const labels = { [LABEL.clusterName]: set.spec.clusterName };
  const clones: Clone[] = [];
  for (const template of [templates.bootstrap, templates.infrastructure].filter((each) => each !== undefined)) {
    for (const object of await ctx.list(cloneKind(template), { owned: true, labels, metadataOnly: true })) {
      const fits = object.metadata.annotations?.[ANNOTATION.clonedFromName] === template.metadata.name;
      if (!used.has(object.metadata.name)) clones.push(...asClone(cloneKind(template), object, fits));
    }
  }
  return clones;
}

function newName({ metadata, spec }: MachineSet, random: Random): NewName {
  const names = { set: metadata.name, cluster: spec.clusterName };
  return machineName(spec.machineNaming?.template ?? DEFAULT_NAMING, names, randomSuffix(random));
}

/** Creates a Machine from `clones` that an earlier attempt left under one name, and from new clones for the rest. */
export async function makeMachine(
  ctx: Context,
  set: MachineSet,
  templates: Templates,
  clones: Clone[],
  random: Random,
) {
  const [left] = clones;
  const name = left ? { name: left.name, generateName: left.generateName } : newName(set, random);
  const provide = async (template: ProviderObject): Promise<Reference> => {
    const kind = cloneKind(template);
    const uid =
      clones.find((each) => each.kind.kind === kind.kind)?.uid ??
      (await clone(ctx, template, { name, cluster: set.spec.clusterName, owner: referenceTo(set) }));
    await applyMetadata(ctx, kind, { name: name.name, uid, ...metadataFrom(set) }, METADATA_MANAGER);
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
