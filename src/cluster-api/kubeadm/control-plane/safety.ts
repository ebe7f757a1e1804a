// The safety checks before a Machine or member is added or removed. Each returns the risk as a message, or undefined if
// it is safe.

import {
  type ControlPlaneState,
  holds,
  isReleased,
  machineOfMember,
  type MachineState,
  machinesWithoutMember,
  type Member,
  memberOf,
  membersWithoutMachine,
  podTypes,
  titleOf,
} from './state.ts';

export function isMemberHealthy(member: Member, { machineStates }: ControlPlaneState): boolean {
  const machineState = machineOfMember(member, machineStates);
  return !member.isLearner && member.fault === undefined && machineState !== undefined && !isReleased(machineState);
}

export function isMajority(healthy: number, voters: number): boolean {
  return healthy > voters / 2;
}

/** Some Machine must go on serving the API. */
export function componentsRisk(state: ControlPlaneState, without?: MachineState): string | undefined {
  if (state.inspectionError !== undefined) return state.inspectionError;
  const types = podTypes(state.etcd.is !== 'external');
  const isServed = state.machineStates.some((other) => other !== without && types.every((type) => holds(other, type)));
  return isServed ? undefined : 'no Machine whose components are all healthy would remain';
}

/** A majority of etcd's members must be healthy after the change, even if a newly added member fails at once. */
export function quorumRisk(
  state: ControlPlaneState,
  { without = [], adding = false }: { readonly without?: readonly Member[]; readonly adding?: boolean },
): string | undefined {
  const { etcd } = state;
  if (etcd.is !== 'seen') return etcd.is === 'unseen' ? etcd.why : undefined;
  const staying = etcd.members.filter((member) => !without.includes(member));
  const joining = staying.find(({ isLearner, name }) => isLearner || !name);
  if (joining) return `${titleOf(joining)} has yet to finish joining`;
  const healthy = staying.filter((member) => isMemberHealthy(member, state)).length;
  // Growing from one member to two is always allowed, since there is no other way to reach three.
  const voters = staying.length + Number(adding && staying.length > 1);
  return isMajority(healthy, voters)
    ? undefined
    : `only ${healthy} of ${voters} etcd members would be sure to be healthy`;
}

/**
 * Returns the etcd members that are lost with a Machine. That may include unmatched members, because a host can join
 * etcd and never get a Node.
 */
export function leavingWith(machineState: MachineState, state: ControlPlaneState): Member[] {
  const own = memberOf(machineState, state.etcd);
  if (own) return [own];
  const isOnlyOneLacking = machinesWithoutMember(state).every((other) => other === machineState);
  return isOnlyOneLacking ? membersWithoutMachine(state) : [];
}

export function removalRisk(machineState: MachineState, state: ControlPlaneState): string | undefined {
  return componentsRisk(state, machineState) ?? quorumRisk(state, { without: leavingWith(machineState, state) });
}

export function additionRisk(state: ControlPlaneState): string | undefined {
  return componentsRisk(state) ?? quorumRisk(state, { adding: true });
}
