// Matches etcd's members to the control plane's Machines, by the name of the Node.

import {
  type ControlPlaneState,
  type Etcd,
  isBeingDeleted,
  isReleased,
  type MachineState,
  type Member,
} from './state.ts';

export function memberOf({ node }: Pick<MachineState, 'node'>, etcd: Etcd): Member | undefined {
  return etcd.members?.find(({ name }) => name === node);
}

export function machineOfMember({ name }: Member, machineStates: readonly MachineState[]): MachineState | undefined {
  return machineStates.find(({ node }) => node === name);
}

export function membersWithoutMachine({ machineStates, etcd }: ControlPlaneState): Member[] {
  return etcd.members?.filter((member) => !machineOfMember(member, machineStates)) ?? [];
}

/** The Machines that are not being deleted, and that have no member. */
export function machinesWithoutMember({ machineStates, etcd }: ControlPlaneState): MachineState[] {
  return machineStates.filter((machineState) => !isBeingDeleted(machineState) && !memberOf(machineState, etcd));
}

export function titleOf({ id, name }: Member): string {
  return `etcd member ${name || BigInt(id).toString(16)}`;
}

export function isMemberHealthy(member: Member, { machineStates }: ControlPlaneState): boolean {
  const machineState = machineOfMember(member, machineStates);
  return !member.isLearner && member.fault === undefined && machineState !== undefined && !isReleased(machineState);
}

export function isMajority(healthy: number, voters: number): boolean {
  return healthy > voters / 2;
}
