// Which unhealthy Machine is replaced, and why the others are not.

import { z } from 'zod';
import type { KubeadmControlPlane } from '../../api/control-plane.ts';
import { ANNOTATION } from '../../api/names.ts';
import { count, parseJson, text, time, timestamp } from '../../api/schema.ts';
import { conditionFalse, type ConditionState } from '../../core/common/conditions.ts';
import { awaitsRemediation } from '../../core/common/replicas.ts';
import { removalRisk } from './safety.ts';
import { type ControlPlaneState, gateTypes, holds, isBeingDeleted, type MachineState, ranked } from './state.ts';

const MIN_HEALTHY_SECONDS = 3600;

const schema = z.object({ machine: text, timestamp: time, retryCount: count });

/**
 * The record of a remediation. It is an annotation on the control plane until the replacement exists, and then on that
 * Machine.
 */
export type RemediationRecord = Readonly<z.infer<typeof schema>>;

/** Parses the annotation. Returns undefined if it is absent or invalid. */
export function parseRecord(annotation: string | undefined): RemediationRecord | undefined {
  return parseJson(schema, annotation);
}

export interface RemediationInputs {
  readonly limits: NonNullable<KubeadmControlPlane['spec']['remediation']>;
  /** The remediation that has begun, and whose replacement is not made yet. */
  readonly remediationInProgress: RemediationRecord | undefined;
  /** Why no Machine could be made now. */
  readonly blocker: string | undefined;
  readonly now: number;
  readonly passed: (time: number) => boolean;
}

export interface Remediation {
  /** The `OwnerRemediated` conditions that change, by Machine. One that is `undefined` is removed. */
  readonly conditions: ReadonlyMap<string, ConditionState | undefined>;
  readonly chosen?: { readonly machineState: MachineState; readonly record: RemediationRecord };
}

const deferred = (why: string): ConditionState => conditionFalse('RemediationDeferred', why);
export const refused = (why: string): ConditionState => conditionFalse('CannotBeRemediated', why);

export function isMarked(machineState: MachineState): boolean {
  return !isBeingDeleted(machineState) && awaitsRemediation(machineState.conditions);
}

function inRemediationOrder({ machineStates, etcd }: ControlPlaneState): MachineState[] {
  return ranked(machineStates.filter(isMarked), (machineState) => [
    !(ANNOTATION.remediateMachine in machineState.annotations),
    machineState.node !== undefined,
    ...gateTypes(etcd.is !== 'external').map((type) => holds(machineState, type)),
    machineState.created,
  ]);
}

/** How many retries remediating this Machine would make, or why it must not be now. */
function retriesOf(machineState: MachineState, { limits, passed }: RemediationInputs): number | ConditionState {
  const { maxRetry = Infinity, retryPeriodSeconds = 0, minHealthyPeriodSeconds = MIN_HEALTHY_SECONDS } = limits;
  const last = parseRecord(machineState.annotations[ANNOTATION.remediationFor]);
  if (!last) return 0;
  const isOver = (seconds: number): boolean => passed(Date.parse(last.timestamp) + seconds * 1000);
  if (isOver(minHealthyPeriodSeconds)) return 0;
  if (!isOver(retryPeriodSeconds))
    return deferred(`it replaced Machine ${last.machine} within spec.remediation.retryPeriodSeconds`);
  if (last.retryCount < maxRetry) return last.retryCount + 1;
  return refused(`spec.remediation.maxRetry is ${maxRetry}, and has been reached; fix the cause, and delete it`);
}

function remediationBlocker(machineState: MachineState, state: ControlPlaneState, { blocker }: RemediationInputs) {
  const { machineStates, etcd, inspectionError, mayHaveRun } = state;
  if (mayHaveRun && machineStates.length === 1) return refused('it is the only Machine of the control plane');
  if (blocker) return deferred(`no replacement could be made: ${blocker}`);
  if (!mayHaveRun) return undefined;
  const busy = machineStates.find((other) => isBeingDeleted(other) || (other.node === undefined && !isMarked(other)));
  if (busy) return deferred(`Machine ${busy.name} ${isBeingDeleted(busy) ? 'is being deleted' : 'has no Node yet'}`);
  const doubt = inspectionError ?? (etcd.is === 'unseen' ? etcd.why : undefined);
  if (doubt) return deferred(doubt);
  const risk = removalRisk(machineState, state);
  return risk === undefined ? undefined : refused(risk);
}

export function planRemediation(state: ControlPlaneState, inputs: RemediationInputs): Remediation {
  const conditions = new Map<string, ConditionState | undefined>();
  for (const machineState of state.machineStates) {
    const hasRecovered = machineState.conditions.OwnerRemediated && holds(machineState, 'HealthCheckSucceeded');
    if (hasRecovered && !isBeingDeleted(machineState)) conditions.set(machineState.name, undefined);
  }
  const { remediationInProgress } = inputs;
  for (const machineState of inRemediationOrder(state)) {
    const retries = remediationInProgress
      ? deferred(`Machine ${remediationInProgress.machine} is replaced first`)
      : retriesOf(machineState, inputs);
    const condition = typeof retries === 'number' ? remediationBlocker(machineState, state, inputs) : retries;
    conditions.set(machineState.name, condition ?? conditionFalse('MachineDeleting'));
    if (condition || typeof retries !== 'number') continue;
    const record = { machine: machineState.name, timestamp: timestamp(inputs.now), retryCount: retries };
    return { conditions, chosen: { machineState, record } };
  }
  return { conditions };
}

/** Whether a remediation is finished or obsolete. `wanted` is the current target number of Machines. */
export function isSpent(record: RemediationRecord, machineStates: readonly MachineState[], wanted: number): boolean {
  const { machine, timestamp: time } = record;
  const victim = machineStates.find(({ name }) => name === machine);
  // If the Machine is not being deleted, we crashed after storing the record. Choose again.
  if (victim) return !isBeingDeleted(victim);
  const replaces = ({ annotations, created }: MachineState): boolean =>
    parseRecord(annotations[ANNOTATION.remediationFor])?.machine === machine || created > Date.parse(time);
  return machineStates.length >= wanted || machineStates.some(replaces);
}
