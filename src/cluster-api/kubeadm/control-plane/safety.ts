// Whether the cluster would survive a change. Each test gives what speaks against it, or nothing.

import {
  type Board,
  holds,
  isLeaving,
  isReleased,
  type Member,
  memberOf,
  podTypes,
  type Seat,
  seatOf,
  titleOf,
  unclaimed,
} from './board.ts';

export function isSound(member: Member, { seats }: Pick<Board, 'seats'>): boolean {
  const seat = seatOf(member, seats);
  return !member.isLearner && member.fault === undefined && seat !== undefined && !isReleased(seat);
}

export function isMajority(sound: number, voters: number): boolean {
  return sound > voters / 2;
}

/** Some Machine must go on serving the API. */
export function componentsRisk({ seats, etcd, blindness }: Board, without?: Seat): string | undefined {
  const serves = (seat: Seat): boolean => podTypes(etcd.is !== 'external').every((type) => holds(seat, type));
  if (blindness === undefined && seats.some((seat) => seat !== without && serves(seat))) return undefined;
  return blindness ?? 'no Machine whose components are all healthy would remain';
}

/** A majority of etcd must be sound afterwards, though a new member should fail as soon as it has joined. */
export function quorumRisk(
  board: Board,
  { without = [], adding = false }: { readonly without?: readonly Member[]; readonly adding?: boolean },
): string | undefined {
  const { etcd } = board;
  if (etcd.is !== 'seen') return etcd.is === 'unseen' ? etcd.why : undefined;
  const staying = etcd.members.filter((member) => !without.includes(member));
  const joining = staying.find(({ isLearner, name }) => isLearner || !name);
  if (joining) return `${titleOf(joining)} has yet to finish joining`;
  const sound = staying.filter((member) => isSound(member, board)).length;
  // There is no way from one member to three but through two.
  const voters = staying.length + Number(adding && staying.length > 1);
  return isMajority(sound, voters) ? undefined : `only ${sound} of ${voters} etcd members would be sure to be healthy`;
}

/** The members that go with a Machine. A host can join etcd and never get a Node, or give up before its member has a name. */
export function leavingWith(seat: Seat, board: Board): Member[] {
  const own = memberOf(seat, board.etcd);
  if (own) return [own];
  const isOnlyOneLacking = board.seats.every(
    (other) => other === seat || isLeaving(other) || memberOf(other, board.etcd),
  );
  return isOnlyOneLacking ? unclaimed(board) : [];
}

export function removalRisk(seat: Seat, board: Board): string | undefined {
  return componentsRisk(board, seat) ?? quorumRisk(board, { without: leavingWith(seat, board) });
}

export function additionRisk(board: Board): string | undefined {
  return componentsRisk(board) ?? quorumRisk(board, { adding: true });
}
