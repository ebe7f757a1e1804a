// Splits a topology into its parts: the infrastructure, the control plane, and each entry of the workers. It does no I/O.

import { TerminalError } from 'evenkeel';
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

/** A template of which a part has a copy of its own. When its spec changes, the copy is replaced. */
export interface Copy {
  /** The copy that is in use. */
  readonly current: Reference | undefined;
  /** The names for a new copy, in the order in which they are tried. */
  readonly candidate: (attempt: number) => NewName;
  readonly make: (name: NewName) => Desired;
}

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
  /** Also gets the names of the copies. The main object comes last. */
  objects(patched: readonly Template[], copies: readonly string[]): Desired[];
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
): Part {
  const { cluster, topology, controlPlane: template, controlPlaneMachine: machine } = blueprint;
  const name = keptName(cluster.spec?.controlPlaneRef, template, () => ownName(blueprint, 'controlPlane'));
  const inUse = current.controlPlane?.machineTemplate;
  const candidate = (attempt: number) =>
    suffixed(`${cluster.metadata.name}-`, suffixFor(cluster, 'controlPlaneMachine', inUse?.name ?? '', attempt));
  const machineTemplate = machine && (inUse ?? candidate(0)).name;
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
      ...(machine ? [{ ...use, template: machine, holder: ofPlane }] : []),
    ],
    copies: ([, patched]) =>
      machine ? [{ current: inUse, candidate, make: (each) => copyOf(cluster, sourceOf(machine, patched), each) }] : [],
    objects: ([patched], [copy]) => [
      controlPlaneOf(blueprint, sourceOf(template, patched), { name, version, machineTemplate: copy }),
    ],
  };
}

const ROLES = ['bootstrap', 'infrastructure'] as const;

function workerPart({ cluster }: Blueprint, worker: Worker, current: Current, versions: Versions): Part {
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
  const candidate = (role: (typeof ROLES)[number]) => (attempt: number) =>
    suffixed(
      `${cluster.metadata.name}-${entry.name}-`,
      suffixFor(cluster, kind, entry.name, role, existing?.[role]?.name ?? '', attempt),
    );
  const names = ROLES.map((role) =>
    isPool
      ? keptName(existing?.[role], worker[role], () => candidate(role)(0))
      : (existing?.[role] ?? candidate(role)(0)),
  );
  const group = ([bootstrap = '', infrastructure = '']: readonly string[]): Desired => {
    const typeOf = (template: Template) => (isPool ? madeOf(template) : template);
    return workerOf(cluster, worker, {
      name,
      version,
      bootstrap: referenceFor(typeOf(worker.bootstrap), bootstrap),
      infrastructure: referenceFor(typeOf(worker.infrastructure), infrastructure),
    });
  };
  const [bootstrap, infrastructure] = names.map((each) => ({ name: each.name }));
  const { apiVersion, metadata } = group([]);
  const builtin = asJson({
    [variable]: {
      name: name.name,
      topologyName: entry.name,
      class: entry.class,
      version,
      replicas: entry.replicas,
      metadata: builtinMetadata(metadata),
      bootstrap: { configRef: bootstrap },
      infrastructureRef: infrastructure,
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
      overrides: entry.variables?.overrides ?? [],
      builtin,
    })),
    copies: (patched) =>
      (isPool ? [] : ROLES).map((role, index) => ({
        current: existing?.[role],
        candidate: candidate(role),
        make: (each) => copyOf(cluster, sourceOf(worker[role], patched[index]), each, labels),
      })),
    objects(patched, copies) {
      if (!isPool) return [group(copies)];
      const clones = ROLES.map((role, index) =>
        cloneOf(cluster, sourceOf(worker[role], patched[index]), names[index] as NewName, labels),
      );
      return [...clones, group(clones.map((clone) => clone.metadata.name))];
    },
  };
}

export function partsOf(blueprint: Blueprint, current: Current, versions: Versions): Part[] {
  return [
    infrastructurePart(blueprint),
    controlPlanePart(blueprint, current, versions),
    ...blueprint.workers.map((worker) => workerPart(blueprint, worker, current, versions)),
  ];
}
