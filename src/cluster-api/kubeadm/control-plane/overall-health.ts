// The conditions that sum up a control plane's health.

import { conditionFalse, conditionUnknown, type ConditionState, conditionTrue } from '../../core/common/conditions.ts';
import { merge, type Part, some } from '../../core/common/merge.ts';
import { type Board, isHealthy, isLeaving, memberOf, podTypes, type Seat, titleOf, unclaimed } from './board.ts';
import { isMajority, isSound } from './safety.ts';

/** What the sums depend on, beside the board. */
export interface Surroundings {
  /** The control-plane Nodes of the workload cluster. */
  readonly nodes: readonly string[];
  /** The Machines that have no host yet. */
  readonly hostless: readonly string[];
  /** Whether a Machine's Node is so new that its member may be on its way. */
  readonly isNew: (seat: Seat) => boolean;
}

function sumUp(
  { seats }: Board,
  types: readonly string[],
  hostless: readonly string[],
  extras: string[],
): ConditionState {
  const parts: Part[] = seats.flatMap(({ name, verdicts }) =>
    types
      .map((type) => ({ name: `Machine ${name}`, verdict: verdicts[type] }))
      .filter(({ verdict }) => verdict?.status !== 'Unknown' || !hostless.includes(name))
      // One line says enough of a Machine whose conditions all have the same cause.
      .filter(({ verdict }, index, all) => all.findIndex((other) => other.verdict === verdict) === index),
  );
  // A Machine that has yet to learn of its Node may be the one that seems to be missing.
  if (seats.every(({ node }) => node !== undefined))
    parts.push(...extras.map((name) => ({ name, verdict: conditionFalse('NotHealthy', 'it has no Machine') })));
  if (parts.length === 0) return conditionUnknown('HealthUnknown', 'no Machine has a host yet');
  const verdict = merge('Healthy', parts);
  return verdict.status === 'Unknown' ? { ...verdict, reason: 'HealthUnknown' } : verdict;
}

export function componentsHealthy(board: Board, { nodes, hostless }: Surroundings): ConditionState {
  const extras = nodes.filter((name) => !board.seats.some(({ node }) => node === name)).map((name) => `Node ${name}`);
  return sumUp(board, podTypes(board.etcd.is !== 'external'), hostless, extras);
}

export function etcdHealthy(board: Board, { hostless }: Surroundings): ConditionState {
  if (board.etcd.is === 'unseen') return conditionUnknown('InspectionFailed', board.etcd.why);
  return sumUp(board, ['EtcdMemberHealthy'], hostless, unclaimed(board).map(titleOf));
}

function etcdFaults(board: Board, { isNew }: Surroundings): string[] {
  const { seats, etcd } = board;
  if (etcd.is !== 'seen') return etcd.is === 'unseen' ? [etcd.why] : [];
  const lacking = seats.filter((seat) => !isLeaving(seat) && !memberOf(seat, etcd));
  const joining = lacking.filter((seat) => seat.node === undefined || isNew(seat));
  const overdue = lacking.filter((seat) => !joining.includes(seat)).map(({ name }) => `Machine ${name}`);
  const strays = joining.length > 0 ? [] : unclaimed(board).map(titleOf);
  const voters = etcd.members.filter(({ isLearner }) => !isLearner);
  // etcd has just answered through a quorum, so a voter whose Machine is not known yet gets the benefit of the doubt.
  const unknowns = joining.length > 0 ? unclaimed(board).filter(({ isLearner }) => !isLearner).length : 0;
  const sound = voters.filter((member) => isSound(member, board)).length + unknowns;
  return [
    ...(isMajority(sound, voters.length) ? [] : [`only ${sound} of ${voters.length} etcd members are healthy`]),
    ...(overdue.length > 0 ? [`there is no etcd member for ${some(overdue)}`] : []),
    ...(strays.length > 0 ? [`there is no Machine for ${some(strays)}`] : []),
  ];
}

/** Of a control plane that is initialized, has its certificates, and has been looked at. */
export function available(board: Board, surroundings: Surroundings): ConditionState {
  const faults = [
    ...etcdFaults(board, surroundings),
    ...(board.seats.some((seat) => isHealthy(seat, board)) ? [] : ['no Machine is fully healthy']),
  ];
  return faults.length === 0 ? conditionTrue('Available') : conditionFalse('NotAvailable', faults.join('; '));
}
