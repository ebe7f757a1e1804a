import type { Machine } from '../../api/machine.ts';
import { conditionOf } from '../common/conditions.ts';
import {
  asOld,
  deprecatedStatus,
  mirrored,
  OLD_TRUE,
  type OldCondition,
  oldFalse,
  type OldState,
  type OldStates,
  storedConditions,
  worstOf,
} from './conditions.ts';

/** The stages of a deletion in their order: the reason of Deleting, the v1beta1 condition, and that one's reason. */
const STAGES = [
  ['WaitingForPreDrainHook', 'PreDrainDeleteHookSucceeded', 'WaitingExternalHook'],
  ['DrainingNode', 'DrainingSucceeded', 'Draining'],
  ['WaitingForVolumeDetach', 'VolumeDetachSucceeded', 'WaitingForVolumeDetach'],
  ['WaitingForPreTerminateHook', 'PreTerminateDeleteHookSucceeded', 'WaitingExternalHook'],
] as const;
const AFTER_STAGES = [
  'WaitingForInfrastructureDeletion',
  'WaitingForBootstrapDeletion',
  'DeletingNode',
  'DeletionCompleted',
];

/** The conditions that a control plane sets on its Machines. Another provider may write them at v1beta1 alone. */
const CONTROL_PLANE_TYPES = [
  'APIServerPodHealthy',
  'ControllerManagerPodHealthy',
  'SchedulerPodHealthy',
  'EtcdPodHealthy',
  'EtcdMemberHealthy',
];

/** A stage's condition is False while the deletion waits there, and True once the deletion has gone on. */
function deletionStates(machine: Machine, stored: readonly OldCondition[]): OldStates {
  const { status, reason = '', message } = conditionOf(machine, 'Deleting') ?? {};
  const current = AFTER_STAGES.includes(reason) ? STAGES.length : STAGES.findIndex(([stage]) => stage === reason);
  const entries = STAGES.map(([, type, oldReason], index): [string, OldState | undefined] => {
    const before = stored.find((each) => each.type === type);
    if (status !== 'True') return [type, undefined];
    if (index === current) return [type, oldFalse('Info', oldReason, message)];
    // A stage that never had to wait may also have been skipped, so nothing is said about it.
    return [type, before && index < current ? OLD_TRUE : before];
  });
  return Object.fromEntries(entries);
}

function nodeHealthy(machine: Machine): OldState | undefined {
  const condition = conditionOf(machine, 'NodeHealthy');
  if (condition && !machine.status?.nodeRef) return oldFalse('Info', 'WaitingForNodeRef');
  return condition?.reason === 'NodeDeleted'
    ? asOld(condition, 'Error', 'NodeNotFound')
    : asOld(condition, 'Warning', 'NodeConditionsFailed');
}

/** A Machine's `status.deprecated`. `changed` lists the conditions that the write at hand sets for the Machine's owner. */
export function deprecatedMachineStatus(machine: Machine, now: number, changed: readonly string[] = []) {
  const done = machine.status?.initialization;
  const stored = storedConditions(machine);
  // What an owner has written at v1beta1 stays until the v1beta2 condition changes, or the two would fight.
  const ofOwner = (type: string, severity: 'Error' | 'Warning'): OldState | undefined => {
    const [condition, before] = [conditionOf(machine, type), stored.find((each) => each.type === type)];
    const isNewer = Date.parse(condition?.lastTransitionTime ?? '') > Date.parse(before?.lastTransitionTime ?? '');
    return !before || isNewer || changed.includes(type) ? asOld(condition, severity) : before;
  };
  const deletion = deletionStates(machine, stored);
  const inputs = {
    InfrastructureReady: mirrored(conditionOf(machine, 'InfrastructureReady'), done?.infrastructureProvisioned),
    BootstrapReady: mirrored(conditionOf(machine, 'BootstrapConfigReady'), done?.bootstrapDataSecretCreated),
    HealthCheckSucceeded: asOld(conditionOf(machine, 'HealthCheckSucceeded'), 'Warning'),
    OwnerRemediated: conditionOf(machine, 'OwnerRemediated') && ofOwner('OwnerRemediated', 'Warning'),
  };
  return deprecatedStatus(machine, now, {
    ...inputs,
    ...deletion,
    ...Object.fromEntries(CONTROL_PLANE_TYPES.map((type) => [type, ofOwner(type, 'Error')])),
    Ready: worstOf(...Object.values(inputs), deletion.DrainingSucceeded),
    NodeHealthy: nodeHealthy(machine),
    // Only upstream sets these. ExternallyRemediated says the same.
    ExternalRemediationTemplateAvailable: undefined,
    ExternalRemediationRequestAvailable: undefined,
  });
}
