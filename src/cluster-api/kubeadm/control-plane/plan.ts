// Decides the next action for a control plane. These functions are pure.

import { ANNOTATION } from '../../api/names.ts';
import type { ConditionState } from '../../core/common/conditions.ts';
import { deleteMachineStep, deletingMachinesStep, removeOrphanMemberStep } from './member-removal.ts';
import { isSpent, planRemediation, type RemediationInputs, type RemediationRecord } from './remediation.ts';
import { additionRisk, isMajority, isMemberHealthy, leavingWith, removalRisk } from './safety.ts';
import {
  type ControlPlaneState,
  healthTypes,
  holds,
  isBeingDeleted,
  isHealthy,
  isOutdated,
  type MachineState,
  type NextStep,
  ranked,
  wait,
} from './state.ts';

/** A Machine without an etcd member may still be joining until it is this old. */
const JOINING = 300_000;
export const NO_MACHINES =
  'the cluster was initialized and has no control-plane Machine left, and a new one would start an empty cluster; ' +
  'restore a Machine, or delete the Cluster and make it again';

export interface PlanInputs extends RemediationInputs {
  readonly replicas: number;
  readonly maxSurge: number;
  readonly domains: readonly string[];
  readonly waitsForOtherHooks: boolean;
}

export interface Plan {
  /** Undefined if the control plane matches its spec. */
  readonly step: NextStep | undefined;
  /** The remediation in progress, to be stored in the annotation before the step is taken. */
  readonly record: RemediationRecord | undefined;
  /** The `OwnerRemediated` conditions that change, by Machine. */
  readonly remedies: ReadonlyMap<string, ConditionState | undefined>;
}

/**
 * The preflight checks before scaling: every Machine other than `except` has a Node and is healthy. Returns the first
 * failure.
 */
function preflightChecks(state: ControlPlaneState, except?: MachineState): string | undefined {
  const { machineStates, etcd, inspectionError } = state;
  if (inspectionError) return inspectionError;
  for (const machineState of machineStates.filter((other) => other !== except)) {
    if (machineState.node === undefined) return `Machine ${machineState.name} has no Node yet`;
    const type = healthTypes(etcd.is !== 'external').find((each) => !holds(machineState, each));
    const condition = type && machineState.conditions[type];
    if (type)
      return `Machine ${machineState.name} lacks ${type}${condition ? `: ${condition.message || condition.reason}` : ''}`;
  }
  return undefined;
}

function countIn(machineStates: readonly MachineState[], domain: string | undefined): number {
  return machineStates.filter(({ failureDomain }) => failureDomain === domain).length;
}

/** The failure domain with the fewest up-to-date Machines, and then with the fewest of all. */
function domainForNew(machineStates: readonly MachineState[], domains: readonly string[]): string | undefined {
  const staying = machineStates.filter((machineState) => !isOutdated(machineState) && !isBeingDeleted(machineState));
  const all = domains.map((name) => ({ name }));
  return ranked(all, ({ name }) => [countIn(staying, name), countIn(machineStates, name)])[0]?.name;
}

/**
 * Chooses the Machine to delete: annotated ones first, then outdated ones, then the oldest in the fullest failure
 * domain.
 */
function selectMachineForScaleDown(state: ControlPlaneState, domains: readonly string[]) {
  const { machineStates } = state;
  const isOffered = ({ annotations }: MachineState): boolean => ANNOTATION.deleteMachine in annotations;
  const outdated = machineStates.filter(isOutdated);
  const candidates =
    [
      outdated.filter(isOffered),
      machineStates.filter(isOffered),
      outdated.filter((machineState) => !isHealthy(machineState, state)),
      outdated,
    ].find(({ length }) => length > 0) ?? machineStates;
  return ranked(candidates, ({ failureDomain, created }) =>
    failureDomain !== undefined && domains.includes(failureDomain)
      ? [1, -countIn(candidates, failureDomain), -countIn(machineStates, failureDomain), created]
      : [0, 0, 0, created],
  )[0];
}

function scaleUp(state: ControlPlaneState, { blocker, domains, remediationInProgress }: PlanInputs): NextStep {
  const failureDomain = domainForNew(state.machineStates, domains);
  if (state.machineStates.length === 0 && state.mayHaveRun) return wait(NO_MACHINES);
  if (blocker) return wait(blocker);
  if (state.machineStates.length === 0) return { is: 'create', form: 'init', failureDomain };
  // A remediation skips the preflight checks. Other unhealthy Machines are remediated only after this replacement
  // exists.
  const why = (remediationInProgress ? undefined : preflightChecks(state)) ?? additionRisk(state);
  return why ? wait(why) : { is: 'create', form: 'join', failureDomain };
}

/** Whether the Machine could still join etcd just before its host is deleted, which would lose the quorum. */
function mayYetJoin(machineState: MachineState, state: ControlPlaneState, { passed }: PlanInputs): boolean {
  const { members } = state.etcd;
  if (!members || leavingWith(machineState, state).length > 0) return false;
  const healthy = members.filter((member) => isMemberHealthy(member, state)).length;
  return !isMajority(healthy, members.length + 1) && !passed(machineState.created + JOINING);
}

function scaleDown(state: ControlPlaneState, inputs: PlanInputs): NextStep | undefined {
  const machineState = selectMachineForScaleDown(state, inputs.domains);
  if (!machineState) return undefined;
  if (inputs.blocker && state.machineStates.length <= inputs.replicas) return wait(inputs.blocker);
  const why = preflightChecks(state, machineState) ?? removalRisk(machineState, state);
  if (why) return wait(why);
  return mayYetJoin(machineState, state, inputs)
    ? wait(`Machine ${machineState.name} may still be joining`)
    : deleteMachineStep(machineState, state);
}

export function plan(state: ControlPlaneState, given: PlanInputs): Plan {
  const { machineStates } = state;
  const isRolling = machineStates.some(isOutdated);
  const wanted = given.replicas + (isRolling ? given.maxSurge : 0);
  const stored = given.remediationInProgress;
  const record = stored && !isSpent(stored, machineStates, wanted) ? stored : undefined;
  const inputs = { ...given, remediationInProgress: record };
  const { conditions: remedies, chosen } = planRemediation(state, inputs);

  const stray = removeOrphanMemberStep(state);
  const urgent = stray && stray.is !== 'wait' ? stray : deletingMachinesStep(state, inputs.waitsForOtherHooks);
  const step = urgent ?? (chosen && deleteMachineStep(chosen.machineState, state));
  if (chosen && step?.is === 'delete')
    return { step, record: stored?.machine === chosen.machineState.name ? stored : chosen.record, remedies };
  if (step)
    return { step, record, remedies: new Map([...remedies].filter(([name]) => name !== chosen?.machineState.name)) };
  if (machineStates.length < wanted) return { step: scaleUp(state, inputs), record, remedies };
  return { step: isRolling || machineStates.length > wanted ? scaleDown(state, inputs) : stray, record, remedies };
}
