import type { Machine } from '../../api/machine.ts';
import { createdAt } from '../../core/common/conditions.ts';
import { type Board, isLeaving, memberOf } from './board.ts';

const [SOONEST, AT_REST] = [500, 60_000];

function isSettled({ seats, etcd }: Board): boolean {
  if (etcd.is !== 'seen') return false;
  const lacking = seats.filter((seat) => seat.node !== undefined && !isLeaving(seat) && !memberOf(seat, etcd));
  return lacking.length === 0 && etcd.members.every(({ fault, isLearner }) => fault === undefined && !isLearner);
}

/** When to ask etcd again, which cannot be watched. While something is amiss, the sooner the more lately anything happened. */
export function nextLook(board: Board, machines: readonly Machine[], now: number): number | undefined {
  if (board.etcd.is === 'external' || board.blindness !== undefined) return undefined;
  if (isSettled(board)) return AT_REST;
  const times = machines.flatMap((machine) => [
    createdAt(machine),
    ...(machine.status?.conditions ?? []).map(({ lastTransitionTime }) => Date.parse(lastTransitionTime) || 0),
  ]);
  return Math.min(AT_REST, Math.max(SOONEST, Math.round((now - Math.max(0, ...times)) / 4)));
}
