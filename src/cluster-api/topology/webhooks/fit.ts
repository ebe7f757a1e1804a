// Whether a topology fits a class, and whether one class can take the place of another.

import type { ClusterClass } from '../../api/cluster-class.ts';
import type { TemplateReference } from '../../api/parts.ts';
import type { Topology } from '../../api/topology.ts';
import { unless } from '../../api/validation.ts';
import { groupOf } from '../../core/common/metadata.ts';
import { definedCheck } from '../desired/health-check.ts';
import { isAutoscaled } from './settings.ts';

export const WORKER_LISTS = ['machineDeployments', 'machinePools'] as const;

/** The paths are those of the Cluster. Variables are checked apart. */
export function fitProblems({ version, controlPlane: own, workers }: Topology, { spec }: ClusterClass): string[] {
  const path = 'spec.topology';
  const undefinedCheck = (at: string) =>
    `${at}.healthCheck.enabled is true, and neither the Cluster nor its class defines a check`;
  const ofEntries = WORKER_LISTS.flatMap((list) =>
    (workers?.[list] ?? []).flatMap((entry) =>
      unless(
        spec.workers?.[list]?.some((each) => each.class === entry.class),
        `${path}.workers.${list}[${entry.name}].class: the class has no ${entry.class}`,
      ),
    ),
  );
  const ofDeployments = (workers?.machineDeployments ?? []).flatMap((entry) => {
    const at = `${path}.workers.machineDeployments[${entry.name}]`;
    const ofClass = spec.workers?.machineDeployments?.find((each) => each.class === entry.class);
    if (!ofClass) return [];
    return [
      ...unless(
        !entry.healthCheck?.enabled || (definedCheck(entry.healthCheck) ?? definedCheck(ofClass.healthCheck)),
        undefinedCheck(at),
      ),
      ...unless(
        entry.replicas === undefined || !isAutoscaled(ofClass),
        `${at}.replicas cannot be set, since its class has the autoscaler's annotations`,
      ),
    ];
  });
  return [
    ...unless(
      spec.kubernetesVersions?.includes(version) ?? true,
      `${path}.version ${version} is not among the class's kubernetesVersions`,
    ),
    ...unless(
      !definedCheck(own?.healthCheck) || spec.controlPlane.machineInfrastructure,
      `${path}.controlPlane.healthCheck needs a class with controlPlane.machineInfrastructure`,
    ),
    ...unless(
      !own?.healthCheck?.enabled || (definedCheck(own.healthCheck) ?? definedCheck(spec.controlPlane.healthCheck)),
      undefinedCheck(`${path}.controlPlane`),
    ),
    ...ofEntries,
    ...ofDeployments,
  ];
}

/** The group and kind of each template whose objects cannot change theirs, by its path in the class. */
function fixedKinds({ spec: { infrastructure, controlPlane, workers = {} } }: ClusterClass): Map<string, string> {
  const holders: [string, { readonly templateRef: TemplateReference } | undefined][] = [
    ['infrastructure', infrastructure],
    ['controlPlane', controlPlane],
    ['controlPlane.machineInfrastructure', controlPlane.machineInfrastructure],
  ];
  for (const list of WORKER_LISTS)
    for (const worker of workers[list] ?? []) {
      holders.push([`workers.${list}[${worker.class}].infrastructure`, worker.infrastructure]);
      // A pool's config is updated in place.
      if (list === 'machinePools') holders.push([`workers.${list}[${worker.class}].bootstrap`, worker.bootstrap]);
    }
  return new Map(
    holders.map(([path, holder]) => [
      path,
      holder ? `${holder.templateRef.kind}.${groupOf(holder.templateRef)}` : 'none',
    ]),
  );
}

export function incompatibilities(old: ClusterClass, now: ClusterClass): string[] {
  const before = fixedKinds(old);
  return [...fixedKinds(now)].flatMap(([path, kind]) =>
    unless(
      (before.get(path) ?? kind) === kind,
      `the class's spec.${path}.templateRef cannot change its kind from ${before.get(path)} to ${kind}`,
    ),
  );
}
