// The infrastructure cluster and the control plane that a topology asks for. It does no I/O.

import type { NewName } from '../../api/machine-naming.ts';
import { watchFilterOf } from '../../api/names.ts';
import { asController } from '../../core/common/metadata.ts';
import type { Blueprint } from '../blueprint.ts';
import { ownedLabels } from '../current.ts';
import {
  type Desired,
  type Fields,
  merged,
  type Metadata,
  referenceFor,
  unlessEmpty,
  valueAt,
  withValueAt,
} from '../objects.ts';
import { cloneOf, type Source } from './from-template.ts';

/** The Cluster's controller sets the same reference, so the two writers agree. */
function controlledBy({ cluster }: Blueprint, object: Desired): Desired {
  return { ...object, metadata: { ...object.metadata, ownerReferences: [asController(cluster)] } };
}

/** An empty endpoint is left out, since the provider fills it in. */
function withoutEmptyEndpoint(spec: Fields | undefined): Fields | undefined {
  if (!spec?.controlPlaneEndpoint) return spec;
  const { host, port, ...rest } = spec.controlPlaneEndpoint as Fields;
  return { ...spec, controlPlaneEndpoint: unlessEmpty({ ...rest, host: host || undefined, port: port || undefined }) };
}

export function infrastructureOf(blueprint: Blueprint, source: Source, name: NewName): Desired {
  const clone = cloneOf(blueprint.cluster, source, name);
  return controlledBy(blueprint, { ...clone, spec: withoutEmptyEndpoint(clone.spec) });
}

/** As Go prints a duration, which is how the older contract's providers store one. */
function durationOf(seconds: number): string {
  const [hours, minutes] = [Math.floor(seconds / 3600), Math.floor(seconds / 60) % 60];
  return `${hours > 0 ? `${hours}h` : ''}${seconds >= 60 ? `${minutes}m` : ''}${seconds % 60}s`;
}

/** The path of the reference to the machine template, below `spec`. */
export function machineTemplatePath({ contract }: Blueprint): string[] {
  return ['machineTemplate', ...(contract === 'v1beta2' ? ['spec'] : []), 'infrastructureRef'];
}

export interface ControlPlaneChoice {
  readonly name: NewName;
  readonly version: string;
  /** The name of its copy of the machine template. */
  readonly machineTemplate: string | undefined;
}

export function controlPlaneOf(
  blueprint: Blueprint,
  source: Source,
  { name, version, machineTemplate }: ControlPlaneChoice,
): Desired {
  const { cluster, contract, controlPlaneMachine: machine } = blueprint;
  const [ofClass, own = {}] = [blueprint.class.spec.controlPlane, blueprint.topology.controlPlane];
  const isOld = contract === 'v1beta1';
  const original = source.original.spec?.template?.spec;
  const over = (metadata: Metadata | undefined): Metadata => ({
    labels: merged(
      metadata?.labels,
      ofClass.metadata?.labels,
      own.metadata?.labels,
      ownedLabels(cluster),
      watchFilterOf(cluster),
    ),
    annotations: merged(metadata?.annotations, ofClass.metadata?.annotations, own.metadata?.annotations),
  });
  const holder = machineTemplatePath(blueprint).slice(0, -1);
  const reference =
    machine &&
    machineTemplate !== undefined &&
    (isOld
      ? {
          apiVersion: machine.apiVersion,
          kind: machine.kind,
          namespace: cluster.metadata.namespace,
          name: machineTemplate,
        }
      : referenceFor(machine, machineTemplate));
  const timeouts = (['nodeDrainTimeout', 'nodeVolumeDetachTimeout', 'nodeDeletionTimeout'] as const).map(
    (field): [string[], unknown] => {
      const seconds = own.deletion?.[`${field}Seconds`] ?? ofClass.deletion?.[`${field}Seconds`];
      return isOld
        ? [[...holder, field], seconds === undefined ? undefined : durationOf(seconds)]
        : [[...holder, 'deletion', `${field}Seconds`], seconds];
    },
  );
  const settings: [string[], unknown][] = [
    [['version'], version],
    [['replicas'], own.replicas],
    [isOld ? ['rolloutAfter'] : ['rollout', 'after'], own.rollout?.after],
    [
      ['machineTemplate', 'metadata'],
      machine && over(valueAt(original, ['machineTemplate', 'metadata']) as Metadata | undefined),
    ],
    [machineTemplatePath(blueprint), reference || undefined],
    [[...holder, 'readinessGates'], own.readinessGates ?? ofClass.readinessGates],
    [[...holder, 'taints'], own.taints ?? ofClass.taints],
    ...timeouts,
  ];

  const clone = cloneOf(cluster, source, name);
  // A patch can set one of these only if neither the topology nor the template does.
  const spec = settings.reduce<unknown>(
    (all, [path, value]) => withValueAt(all, path, value ?? valueAt(original, path)),
    withoutEmptyEndpoint(clone.spec),
  );
  return controlledBy(blueprint, {
    ...clone,
    metadata: { ...clone.metadata, ...over(clone.metadata) },
    spec: spec as Fields,
  });
}
