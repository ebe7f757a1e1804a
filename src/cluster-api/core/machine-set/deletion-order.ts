// The order in which a MachineSet deletes its Machines: `spec.deletion.order`, which v1beta1 calls `deletePolicy`.

import type { MachineSet } from '../../api/machine-groups.ts';
import type { Machine } from '../../api/machine.ts';
import { ANNOTATION } from '../../api/names.ts';
import { conditionOf } from '../common/conditions.ts';
import { createdAt, hasAnnotation, isDeleting } from '../common/metadata.ts';

type Order = NonNullable<MachineSet['spec']['deletion']>['order'];

function urgencyOf(machine: Machine): number {
  if (isDeleting(machine)) return 3;
  if (hasAnnotation(machine, ANNOTATION.deleteMachine)) return 2;
  const isFailing = ['NodeHealthy', 'HealthCheckSucceeded'].some(
    (type) => conditionOf(machine, type)?.status === 'False',
  );
  return isFailing || !machine.status?.nodeRef ? 1 : 0;
}

export function byName(a: Machine, b: Machine): number {
  return a.metadata.name < b.metadata.name ? -1 : 1;
}

/** The Machines to delete, so that `replicas` are left once those that are going have gone. */
export function surplusOf(machines: readonly Machine[], replicas: number, order: Order = 'Random'): Machine[] {
  const direction = { Oldest: 1, Newest: -1, Random: 0 }[order];
  return machines
    .toSorted((a, b) => urgencyOf(b) - urgencyOf(a) || direction * (createdAt(a) - createdAt(b)) || byName(a, b))
    .slice(0, Math.max(0, machines.length - replicas))
    .filter((machine) => !isDeleting(machine));
}
