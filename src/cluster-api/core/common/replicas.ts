// What a group of Machines reports of them.

import type { Context } from 'evenkeel';
import type { Machine } from '../../api/machine.ts';
import { compareVersions, withV } from '../../api/version.ts';
import {
  createdAt,
  isDeleting,
  conditionFalse,
  type ConditionState,
  type ConditionStates,
  conditionStatesOf,
  conditionTrue,
} from './conditions.ts';
import { across, some } from './merge.ts';

/** A Machine, as far as its group's status depends on it. */
export interface Replica {
  readonly title: string;
  readonly created: number;
  readonly deleting: boolean;
  readonly version: string | undefined;
  readonly verdicts: ConditionStates;
}

export interface VersionCount {
  readonly version: string;
  readonly replicas?: number;
}

const COUNTED = ['Ready', 'Available', 'UpToDate', 'HealthCheckSucceeded', 'OwnerRemediated'];
/** A new Machine has this long to say whether it is up to date. */
const SETTLING = 10_000;

export function replicaOf(machine: Machine): Replica {
  return {
    title: `Machine ${machine.metadata.name}`,
    created: createdAt(machine),
    deleting: isDeleting(machine),
    version: machine.spec.version,
    verdicts: conditionStatesOf(machine, COUNTED),
  };
}

function having(replicas: readonly Replica[], type: string, status = 'True'): Replica[] {
  return replicas.filter(({ verdicts }) => verdicts[type]?.status === status);
}

/** Adds up counts, the lowest version first. The schemas take no empty list. */
export function joinVersions(counts: readonly VersionCount[]): VersionCount[] | null {
  const totals = new Map<string, number>();
  for (const { version, replicas = 0 } of counts)
    totals.set(withV(version), (totals.get(withV(version)) ?? 0) + replicas);
  const all = [...totals].map(([version, replicas]) => (replicas > 0 ? { version, replicas } : { version }));
  return all.length > 0 ? all.sort((a, b) => compareVersions(a.version, b.version)) : null;
}

export function countersOf(replicas: readonly Replica[]) {
  return {
    replicas: replicas.length,
    readyReplicas: having(replicas, 'Ready').length,
    availableReplicas: having(replicas, 'Available').length,
    upToDateReplicas: having(replicas, 'UpToDate').length,
    versions: joinVersions(replicas.flatMap(({ version }) => (version ? { version, replicas: 1 } : []))),
  };
}

/** The conditions that sets and deployments share. `obstacle` is what keeps Machines from being made. */
export function groupVerdicts(
  ctx: Pick<Context, 'passed'>,
  replicas: readonly Replica[],
  desired: number,
  obstacle?: string,
): ConditionStates {
  const current = replicas.length;
  const course = `from ${current} to ${desired} replicas`;
  return {
    MachinesReady: machinesReady(replicas),
    MachinesUpToDate: machinesUpToDate(ctx, replicas),
    Remediating: remediating(replicas),
    ScalingUp:
      current < desired
        ? conditionTrue('ScalingUp', obstacle ? `${course}, and held up: ${obstacle}` : course)
        : conditionFalse('NotScalingUp', obstacle && `it would be held up: ${obstacle}`),
    ScalingDown: current > desired ? conditionTrue('ScalingDown', course) : conditionFalse('NotScalingDown'),
  };
}

export function machinesReady(replicas: readonly Replica[]): ConditionState {
  return replicas.length > 0 ? across('Ready', replicas) : conditionTrue('NoReplicas');
}

export function machinesUpToDate(ctx: Pick<Context, 'passed'>, replicas: readonly Replica[]): ConditionState {
  const counted = replicas.filter(({ verdicts, created }) => verdicts.UpToDate ?? ctx.passed(created + SETTLING));
  return counted.length > 0 ? across('UpToDate', counted) : conditionTrue('NoReplicas');
}

export function rollingOut(replicas: readonly Replica[], obstacle?: string): ConditionState {
  const { length } = having(replicas, 'UpToDate', 'False');
  if (length === 0) return conditionFalse('NotRollingOut');
  const course = `${length} of ${replicas.length} are not up to date`;
  return conditionTrue('RollingOut', obstacle ? `${course}, and held up: ${obstacle}` : course);
}

/** Whether a health check has asked a Machine's owner to replace it. */
export function awaitsRemediation({ HealthCheckSucceeded, OwnerRemediated }: ConditionStates): boolean {
  return HealthCheckSucceeded?.status === 'False' && OwnerRemediated?.status === 'False';
}

export function remediating(replicas: readonly Replica[]): ConditionState {
  const titles = replicas.filter(({ verdicts }) => awaitsRemediation(verdicts)).map(({ title }) => title);
  return titles.length > 0 ? conditionTrue('Remediating', some(titles)) : conditionFalse('NotRemediating');
}
