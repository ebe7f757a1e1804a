import type { Context } from 'evenkeel';
import { amountOf, isAmount } from '../../api/amount.ts';
import { MachineDeployment, type MachineSet } from '../../api/machine-groups.ts';
import type { Machine } from '../../api/machine.ts';
import { ANNOTATION } from '../../api/names.ts';
import { conditionFalse, conditionOf, type ConditionState, conditionStatesOf } from '../common/conditions.ts';
import { controllerNamed, createdAt, hasAnnotation, isDeleting } from '../common/metadata.ts';
import { awaitsRemediation } from '../common/replicas.ts';
import { revisionOf } from '../common/revisions.ts';
import { byName } from './deletion-order.ts';

/** The limits on a set's remediation of unhealthy Machines. */
export interface RemediationLimits {
  /** True for an old set, whose Machines the rollout will delete anyway. */
  readonly isSuperseded: boolean;
  readonly maxInFlight: number;
  /** Why a replacement could not be made now. */
  readonly blocker: string | undefined;
}

/** Reads the limits that the set's MachineDeployment puts on remediation. */
export async function readLimits(ctx: Context, set: MachineSet): Promise<Omit<RemediationLimits, 'blocker'>> {
  const name = controllerNamed(set, 'MachineDeployment');
  if (name === undefined) return { isSuperseded: false, maxInFlight: Infinity };
  const select = (deployment: MachineDeployment) => {
    const { replicas = 1, remediation: { maxInFlight = Infinity } = {} } = deployment.spec;
    const isSuperseded = revisionOf(set) < revisionOf(deployment);
    return { isSuperseded, maxInFlight: isAmount(maxInFlight) ? amountOf(maxInFlight, replicas, 'up') : 0 };
  };
  // If the deployment is not in the cache yet, remediate nothing, since it may have a limit.
  return (await ctx.get(MachineDeployment, name, { select })) ?? { isSuperseded: false, maxInFlight: 0 };
}

function isChosen(machine: Machine): boolean {
  return conditionOf(machine, 'OwnerRemediated')?.reason === 'MachineDeleting';
}

/** The priority for remediation. A Machine that was chosen before a crash comes first. */
function rankOf(machine: Machine): number {
  return isChosen(machine) ? 2 : Number(hasAnnotation(machine, ANNOTATION.remediateMachine));
}

/**
 * Decides for each Machine that a health check has marked whether to delete it, and gives its new `OwnerRemediated`
 * condition. That is undefined for a Machine that has recovered.
 */
export function planRemediation(
  machines: readonly Machine[],
  { isSuperseded, maxInFlight, blocker }: RemediationLimits,
) {
  const marked = machines.filter(
    (machine) => !isDeleting(machine) && conditionOf(machine, 'OwnerRemediated')?.status === 'False',
  );
  const recovered = marked.filter((machine) => conditionOf(machine, 'HealthCheckSucceeded')?.status === 'True');
  const budget = maxInFlight - machines.filter((machine) => isDeleting(machine) && isChosen(machine)).length;
  const refusal = (position: number): ConditionState | undefined => {
    if (isSuperseded)
      return conditionFalse('CannotBeRemediated', 'it belongs to an old revision, which the rollout removes');
    if (position >= budget) return conditionFalse('RemediationDeferred', `only ${maxInFlight} may be replaced at once`);
    return blocker === undefined ? undefined : conditionFalse('RemediationDeferred', blocker);
  };
  const remedies = marked
    .filter((machine) => awaitsRemediation(conditionStatesOf(machine)))
    .sort((a, b) => rankOf(b) - rankOf(a) || createdAt(b) - createdAt(a) || byName(a, b))
    .map((machine, position) => ({
      machine,
      condition: refusal(position) ?? conditionFalse('MachineDeleting'),
      deletes: !refusal(position),
    }));
  return [...recovered.map((machine) => ({ machine, condition: undefined, deletes: false })), ...remedies];
}
