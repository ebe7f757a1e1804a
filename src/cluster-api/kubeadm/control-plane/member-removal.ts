// Removes Machines and etcd members. A Machine is deleted first, and our pre-terminate hook keeps its host running
// until its member is removed. Upstream calls these steps `ForwardEtcdLeadership` and `RemoveEtcdMember`.

import { HOOK, KUBEADM_HOOK } from '../../api/names.ts';
import { componentsRisk, isMemberHealthy, quorumRisk } from './safety.ts';
import {
  type ControlPlaneState,
  isBeingDeleted,
  isOutdated,
  isReleased,
  machineOfMember,
  type MachineState,
  machinesWithoutMember,
  type Member,
  memberOf,
  membersWithoutMachine,
  type NextStep,
  ranked,
  titleOf,
  wait,
} from './state.ts';

/** Returns the Machines with another healthy member, the best candidate for leader first. */
function successorsOf(member: Member, state: ControlPlaneState): MachineState[] {
  const healthy = state.machineStates.filter((machineState) => {
    const own = memberOf(machineState, state.etcd);
    return own && own !== member && isMemberHealthy(own, state);
  });
  return ranked(healthy, (machineState) => [
    isBeingDeleted(machineState),
    machineState.conditions.HealthCheckSucceeded?.status === 'False',
    isOutdated(machineState),
    -machineState.created,
  ]);
}

/** Moves etcd's leadership off a Machine, if it has the leader. That avoids an election. */
function moveLeaderStep(machineState: MachineState, state: ControlPlaneState): NextStep | undefined {
  const member = memberOf(machineState, state.etcd);
  // An unhealthy leader cannot be relied on to hand over leadership, so etcd is left to elect a new one.
  if (state.etcd.is !== 'seen' || member?.id !== state.etcd.leader || !isMemberHealthy(member, state)) return undefined;
  const [successor] = successorsOf(member, state);
  const to = successor && memberOf(successor, state.etcd);
  return to && { is: 'move-leader', machineState, to };
}

function removeMemberStep(member: Member, state: ControlPlaneState): NextStep {
  // Removing a learner, or a member that never started, cannot cost a vote.
  const risk = member.isLearner || !member.name ? undefined : quorumRisk(state, { without: [member] });
  const [through] = successorsOf(member, state);
  if (!risk && through)
    return { is: 'remove-member', member, through, machineState: machineOfMember(member, state.machineStates) };
  return wait(`${titleOf(member)} cannot be removed: ${risk ?? 'no other member is healthy'}`);
}

/** The next step in deleting a Machine whose removal has passed the safety tests. */
export function deleteMachineStep(machineState: MachineState, state: ControlPlaneState): NextStep {
  if (!(KUBEADM_HOOK in machineState.annotations))
    return wait(`Machine ${machineState.name} has yet to get its deletion hook`);
  return moveLeaderStep(machineState, state) ?? { is: 'delete', machineState };
}

/** Removes an etcd member that has no Machine, once it is certain that no Machine will turn out to be its host. */
export function removeOrphanMemberStep(state: ControlPlaneState): NextStep | undefined {
  const haveNodes = state.machineStates.every((it) => isBeingDeleted(it) || it.node !== undefined);
  // kubeadm registers the Node first, and its member has no name until it starts.
  const haveMembers = machinesWithoutMember(state).length === 0;
  const steps = membersWithoutMachine(state)
    .filter(({ name }) => (name ? haveNodes : haveMembers))
    .map((member) => removeMemberStep(member, state));
  return steps.find(({ is }) => is !== 'wait') ?? steps[0];
}

function preTerminateHookStep(machineState: MachineState, state: ControlPlaneState, waitsForOthers: boolean): NextStep {
  const held = (why: string): NextStep => wait(`Machine ${machineState.name} is being deleted, and ${why}`);
  if (machineState.conditions.Deleting?.reason !== 'WaitingForPreTerminateHook') return held('has yet to be drained');
  const other = Object.keys(machineState.annotations).find(
    (key) => key.startsWith(HOOK.preTerminate) && key !== KUBEADM_HOOK,
  );
  if (other && waitsForOthers) return held(`waits for the hook ${other}`);
  if (state.machineStates.length === 1) return { is: 'release', machineState };

  const member = memberOf(machineState, state.etcd);
  const risk = componentsRisk(state, machineState) ?? (state.etcd.is === 'unseen' ? state.etcd.why : undefined);
  if (risk) return held(risk);
  if (member) {
    const step = removeMemberStep(member, state);
    return step.is === 'wait' ? held(step.why) : (moveLeaderStep(machineState, state) ?? step);
  }
  // A voter that no Machine claims may be running on this very host.
  const doubt = membersWithoutMachine(state).some(({ isLearner }) => !isLearner) ? quorumRisk(state, {}) : undefined;
  return doubt ? held(doubt) : { is: 'release', machineState };
}

/**
 * The next step for the Machines that are being deleted, if there are any. From Kubernetes 1.31 a kubelet talks to its
 * own API server, which dies with the member; so `waitsForOthers` lets all other hooks finish first.
 */
export function deletingMachinesStep(state: ControlPlaneState, waitsForOthers: boolean): NextStep | undefined {
  const leaving = ranked(state.machineStates.filter(isBeingDeleted), ({ deletingSince = 0 }) => [deletingSince]);
  const released = leaving.find(isReleased);
  if (released) return wait(`Machine ${released.name} has yet to go`);
  const steps = leaving.map((machineState) => preTerminateHookStep(machineState, state, waitsForOthers));
  return steps.find(({ is }) => is !== 'wait') ?? steps[0];
}
