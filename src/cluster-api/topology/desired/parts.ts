// Splits a topology into its parts: the infrastructure, the control plane, and each entry of the workers. It does no I/O.

import { TerminalError } from 'evenkeel';
import type { Cluster } from '../../api/cluster.ts';
import { type NewName, suffixed } from '../../api/machine-naming.ts';
import { LABEL } from '../../api/names.ts';
import type { Reference } from '../../api/parts.ts';
import { type Blueprint, type Worker } from '../blueprint.ts';
import type { Current } from '../current.ts';
import { nameFrom, suffixFor } from '../names.ts';
import { type Desired, referenceFor, type Template } from '../objects.ts';
import type { TemplateUse } from '../patches/uses.ts';
import { currentOf } from '../upgrade/next-step.ts';
import type { Versions } from '../upgrade/versions.ts';
import { asJson, builtinMetadata } from './builtins.ts';
import { controlPlaneOf, infrastructureOf, machineTemplatePath } from './control-plane.ts';
import { cloneOf, copyOf, type Source } from './from-template.ts';
import { healthCheckOf } from './health-check.ts';
import { entryLabel, workerOf } from './workers.ts';

/** A part's own copy of a template. When its spec changes, the copy is replaced. */
export interface Copy {
  /** Tells it from the Cluster's other copies. */
  readonly id: string;
  readonly desired: Desired;
  /** What the part refers to now, if that has the same name. */
  readonly inUse: Reference | undefined;
}

/** The ID of a copy, once for each of its names under which another spec is stored. */
export type TakenNames = readonly string[];

export interface Part {
  /** The name of its main object. */
  readonly name: string;
  /** Nothing is written to it now, but its health check. */
  readonly isWaiting: boolean;
  /** Undefined if it is not to have one. */
  readonly healthCheck: Desired | undefined;
  readonly uses: readonly TemplateUse[];
  /** Both get the patched templates, in the order of `uses`. */
  copies(patched: readonly Template[]): Copy[];
  /** The main object comes last. */
  objects(patched: readonly Template[]): Desired[];
}

const sourceOf = (original: Template, patched = original): Source => ({ original, patched });
const madeOf = ({ apiVersion, kind }: Template) => ({ apiVersion, kind: kind.replace(/Template$/, '') });

/** The name of an object that is updated in place. Its kind cannot change. */
function keptName(current: Reference | undefined, template: Template, fresh: () => NewName): NewName {
  const { apiGroup, kind } = referenceFor(madeOf(template), '');
  if (current && (current.apiGroup !== apiGroup || current.kind !== kind))
    throw new TerminalError(
      `${current.kind} ${current.name} cannot become a ${kind}; use a class with a template of its kind`,
    );
  // The reference is stored first, so the object may be yet to be made, with its `generateName`.
  const own = fresh();
  return current && current.name !== own.name ? { name: current.name } : own;
}

/** A copy gets the first name that is not taken: the one in use, and then one new name after the other. */
function nameCopy(
  cluster: Cluster,
  prefix: string,
  key: readonly string[],
  current: Reference | undefined,
  taken: TakenNames,
) {
  const id = key.join('/');
  const attempt = taken.filter((each) => each === id).length - (current ? 1 : 0);
  if (current && attempt < 0) return { id, inUse: current, name: { name: current.name } };
  return { id, inUse: undefined, name: suffixed(prefix, suffixFor(cluster, ...key, current?.name ?? '', attempt)) };
}

/** The name that a Cluster's infrastructure or control plane gets when this Cluster creates it. */
export function ownName({ cluster, class: { spec } }: Blueprint, part: 'infrastructure' | 'controlPlane'): NewName {
  return nameFrom(spec[part].naming?.template, { cluster: cluster.metadata.name }, suffixFor(cluster, part));
}

function infrastructurePart(blueprint: Blueprint): Part {
  const { cluster, infrastructure: template } = blueprint;
  const name = keptName(cluster.spec?.infrastructureRef, template, () => ownName(blueprint, 'infrastructure'));
  const holder = {
    apiVersion: cluster.apiVersion,
    kind: cluster.kind,
    name: cluster.metadata.name,
    fieldPath: 'spec.infrastructureRef',
  };
  return {
    name: name.name,
    isWaiting: false,
    healthCheck: undefined,
    uses: [
      {
        template,
        part: { is: 'infrastructureCluster' },
        title: 'the infrastructure',
        holder,
        overrides: [],
        builtin: {},
      },
    ],
    copies: () => [],
    objects: ([patched]) => [infrastructureOf(blueprint, sourceOf(template, patched), name)],
  };
}

function controlPlanePart(
  blueprint: Blueprint,
  current: Current,
  { controlPlane: { version, isWaiting } }: Versions,
  taken: TakenNames,
): Part {
  const { cluster, topology, controlPlane: template, controlPlaneMachine: machine } = blueprint;
  const name = keptName(cluster.spec?.controlPlaneRef, template, () => ownName(blueprint, 'controlPlane'));
  const inUse = current.controlPlane?.machineTemplate;
  const copy = nameCopy(cluster, `${cluster.metadata.name}-`, ['controlPlaneMachine'], inUse, taken);
  const machineTemplate = machine && copy.name.name;
  const { metadata } = controlPlaneOf(blueprint, sourceOf(template), { name, version, machineTemplate });
  const { replicas, variables, healthCheck } = topology.controlPlane ?? {};
  const builtin = asJson({
    controlPlane: {
      name: name.name,
      version,
      replicas,
      metadata: builtinMetadata(metadata),
      machineTemplate: machine && { infrastructureRef: { name: machineTemplate } },
    },
  });
  const use = {
    part: { is: 'controlPlane' },
    title: 'the control plane',
    overrides: variables?.overrides ?? [],
    builtin,
  } as const;
  const ofCluster = {
    apiVersion: cluster.apiVersion,
    kind: cluster.kind,
    name: cluster.metadata.name,
    fieldPath: 'spec.controlPlaneRef',
  };
  const ofPlane = {
    ...madeOf(template),
    name: name.name,
    fieldPath: ['spec', ...machineTemplatePath(blueprint)].join('.'),
  };
  return {
    name: name.name,
    isWaiting,
    healthCheck:
      machine &&
      healthCheckOf(
        cluster,
        name,
        { [LABEL.controlPlane]: '' },
        healthCheck,
        blueprint.class.spec.controlPlane.healthCheck,
      ),
    uses: [
      { ...use, template, holder: ofCluster },
      ...(machine ? [{ ...use, template: machine, holder: ofPlane, copyName: machineTemplate }] : []),
    ],
    copies: ([, patched]) =>
      machine ? [{ ...copy, desired: copyOf(cluster, sourceOf(machine, patched), copy.name) }] : [],
    objects: ([patched]) => [
      controlPlaneOf(blueprint, sourceOf(template, patched), { name, version, machineTemplate }),
    ],
  };
}

const ROLES = ['bootstrap', 'infrastructure'] as const;
type Role = (typeof ROLES)[number];

function workerPart(
  { cluster }: Blueprint,
  worker: Worker,
  current: Current,
  versions: Versions,
  taken: TakenNames,
): Part {
  const { kind, entry } = worker;
  const isPool = kind === 'MachinePool';
  const variable = isPool ? 'machinePool' : 'machineDeployment';
  const existing = currentOf(current, worker);
  const { version, isWaiting } = versions.ofWorker(worker);
  const named = { cluster: cluster.metadata.name, entry: { variable, name: entry.name } } as const;
  const name = existing
    ? { name: existing.name }
    : nameFrom(worker.class.naming?.template, named, suffixFor(cluster, kind, entry.name));
  const labels = entryLabel(worker);
  const copyFor = (role: Role) =>
    nameCopy(
      cluster,
      `${cluster.metadata.name}-${entry.name}-`,
      [kind, entry.name, role],
      isPool ? undefined : existing?.[role],
      taken,
    );
  const nameFor = (role: Role) =>
    isPool ? keptName(existing?.[role], worker[role], () => copyFor(role).name) : copyFor(role).name;
  const refFor = (role: Role) => referenceFor(isPool ? madeOf(worker[role]) : worker[role], nameFor(role).name);
  const [bootstrap, infrastructure] = [refFor('bootstrap'), refFor('infrastructure')];
  const group = workerOf(cluster, worker, { name, version, bootstrap, infrastructure });
  const { apiVersion, metadata } = group;
  const builtin = asJson({
    [variable]: {
      name: name.name,
      topologyName: entry.name,
      class: entry.class,
      version,
      replicas: entry.replicas,
      metadata: builtinMetadata(metadata),
      bootstrap: { configRef: { name: bootstrap.name } },
      infrastructureRef: { name: infrastructure.name },
    },
  });
  return {
    name: name.name,
    isWaiting: isWaiting || existing?.isDeleting === true,
    healthCheck:
      worker.kind === 'MachinePool' || (isWaiting && !existing)
        ? undefined
        : healthCheckOf(cluster, name, labels, worker.entry.healthCheck, worker.class.healthCheck),
    uses: ROLES.map((role) => ({
      template: worker[role],
      part: { is: `${variable}Class`, class: entry.class },
      title: `the ${role} template of ${entry.name}`,
      holder: {
        apiVersion,
        kind,
        name: name.name,
        fieldPath: `spec.template.spec.${role === 'bootstrap' ? 'bootstrap.configRef' : 'infrastructureRef'}`,
      },
      copyName: nameFor(role).name,
      overrides: entry.variables?.overrides ?? [],
      builtin,
    })),
    copies: (patched) =>
      (isPool ? [] : ROLES).map((role, index) => ({
        ...copyFor(role),
        desired: copyOf(cluster, sourceOf(worker[role], patched[index]), nameFor(role), labels),
      })),
    objects: (patched) => [
      ...(isPool ? ROLES : []).map((role, index) =>
        cloneOf(cluster, sourceOf(worker[role], patched[index]), nameFor(role), labels),
      ),
      group,
    ],
  };
}

export function partsOf(blueprint: Blueprint, current: Current, versions: Versions, taken: TakenNames): Part[] {
  return [
    infrastructurePart(blueprint),
    controlPlanePart(blueprint, current, versions, taken),
    ...blueprint.workers.map((worker) => workerPart(blueprint, worker, current, versions, taken)),
  ];
}
