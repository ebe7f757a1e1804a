// The conditions that sum up a control plane's health.

import {
  conditionFalse,
  type ConditionState,
  conditionTrue,
  conditionUnknown,
  merge,
  type MergeInput,
  summarizeNames,
} from '../../core/common/conditions.ts';
import { isMajority, isMemberHealthy } from './safety.ts';
import {
  type ControlPlaneState,
  isHealthy,
  type MachineState,
  machinesWithoutMember,
  membersWithoutMachine,
  podTypes,
  titleOf,
} from './state.ts';

/** What these conditions need besides the ControlPlaneState. */
export interface NodeSummary {
  /** The control-plane Nodes of the workload cluster. */
  readonly nodes: readonly string[];
  /** The Machines that have no host yet. */
  readonly hostless: readonly string[];
  /** Whether a Machine's Node is so new that its member may be on its way. */
  readonly isNew: (machineState: MachineState) => boolean;
}

function sumUp({ machineStates }: ControlPlaneState, types: string[], hostless: readonly string[], extras: string[]) {
  const parts: MergeInput[] = machineStates.flatMap(({ name, conditions }) =>
    types
      .map((type) => ({ name: `Machine ${name}`, condition: conditions[type] }))
      .filter(({ condition }) => condition?.status !== 'Unknown' || !hostless.includes(name))
      // One line says enough of a Machine whose conditions all have the same cause.
      .filter(({ condition }, index, all) => all.findIndex((other) => other.condition === condition) === index),
  );
  // Report Nodes and members without a Machine only when every Machine has a nodeRef. Until then, they may belong to a
  // new Machine.
  if (machineStates.every(({ node }) => node !== undefined))
    parts.push(...extras.map((name) => ({ name, condition: conditionFalse('NotHealthy', 'it has no Machine') })));
  if (parts.length === 0) return conditionUnknown('HealthUnknown', 'no Machine has a host yet');
  const condition = merge('Healthy', parts);
  return condition.status === 'Unknown' ? { ...condition, reason: 'HealthUnknown' } : condition;
}

export function componentsHealthy(state: ControlPlaneState, { nodes, hostless }: NodeSummary): ConditionState {
  const extras = nodes
    .filter((name) => !state.machineStates.some(({ node }) => node === name))
    .map((name) => `Node ${name}`);
  return sumUp(state, podTypes(state.etcd.is !== 'external'), hostless, extras);
}

export function etcdHealthy(state: ControlPlaneState, { hostless }: NodeSummary): ConditionState {
  if (state.etcd.is === 'unseen') return conditionUnknown('InspectionFailed', state.etcd.why);
  return sumUp(state, ['EtcdMemberHealthy'], hostless, membersWithoutMachine(state).map(titleOf));
}

function etcdFaults(state: ControlPlaneState, { isNew }: NodeSummary): string[] {
  const { etcd } = state;
  if (etcd.is !== 'seen') return etcd.is === 'unseen' ? [etcd.why] : [];
  const lacking = machinesWithoutMember(state);
  const joining = lacking.filter((machineState) => machineState.node === undefined || isNew(machineState));
  const overdue = lacking.filter((it) => !joining.includes(it)).map(({ name }) => `Machine ${name}`);
  const strays = joining.length > 0 ? [] : membersWithoutMachine(state).map(titleOf);
  const voters = etcd.members.filter(({ isLearner }) => !isLearner);
  // etcd has just shown that it has a quorum, so while a Machine is joining, a voter without a Machine counts as
  // healthy.
  const unknowns = joining.length > 0 ? membersWithoutMachine(state).filter(({ isLearner }) => !isLearner).length : 0;
  const healthy = voters.filter((member) => isMemberHealthy(member, state)).length + unknowns;
  return [
    ...(isMajority(healthy, voters.length) ? [] : [`only ${healthy} of ${voters.length} etcd members are healthy`]),
    ...(overdue.length > 0 ? [`there is no etcd member for ${summarizeNames(overdue)}`] : []),
    ...(strays.length > 0 ? [`there is no Machine for ${summarizeNames(strays)}`] : []),
  ];
}

/** The Available condition of a control plane that is initialized, has its certificates, and could be inspected. */
export function available(state: ControlPlaneState, nodeSummary: NodeSummary): ConditionState {
  const faults = etcdFaults(state, nodeSummary);
  if (!state.machineStates.some((it) => isHealthy(it, state))) faults.push('no Machine is fully healthy');
  return faults.length === 0 ? conditionTrue('Available') : conditionFalse('NotAvailable', faults.join('; '));
}
