import type { Machine } from '../../api/machine.ts';
import { createdAt } from '../../core/common/conditions.ts';
import { type ControlPlaneState, isBeingDeleted, memberOf } from './state.ts';

const [SOONEST, AT_REST] = [500, 60_000];

function isSettled({ machineStates, etcd }: ControlPlaneState): boolean {
  if (etcd.is !== 'seen') return false;
  const lacking = machineStates.filter(
    (machineState) => machineState.node !== undefined && !isBeingDeleted(machineState) && !memberOf(machineState, etcd),
  );
  return lacking.length === 0 && etcd.members.every(({ fault, isLearner }) => fault === undefined && !isLearner);
}

/**
 * Returns the delay until etcd is polled again, since it cannot be watched. While it is unhealthy, the delay is a
 * quarter of the time since a Machine last changed.
 */
export function etcdPollDelay(state: ControlPlaneState, machines: readonly Machine[], now: number): number | undefined {
  if (state.etcd.is === 'external' || state.inspectionError !== undefined) return undefined;
  if (isSettled(state)) return AT_REST;
  const times = machines.flatMap((machine) => [
    createdAt(machine),
    ...(machine.status?.conditions ?? []).map(({ lastTransitionTime }) => Date.parse(lastTransitionTime) || 0),
  ]);
  return Math.min(AT_REST, Math.max(SOONEST, Math.round((now - Math.max(0, ...times)) / 4)));
}
