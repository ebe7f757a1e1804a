// How Machines and members leave. A Machine is deleted first, and its hook holds the host until its member is out.

import { HOOK, KUBEADM_HOOK } from '../../api/names.ts';
import {
  type Board,
  isLeaving,
  isOutdated,
  isReleased,
  type Member,
  memberOf,
  ranked,
  type Seat,
  seatOf,
  type Step,
  titleOf,
  unclaimed,
  wait,
} from './board.ts';
import { componentsRisk, isSound, quorumRisk } from './safety.ts';

/** The Machines with a sound member other than this one, the fittest to lead first. */
function successorsOf(member: Member, board: Board): Seat[] {
  const sound = board.seats.filter((seat) => {
    const own = memberOf(seat, board.etcd);
    return own && own !== member && isSound(own, board);
  });
  return ranked(sound, (seat) => [
    isLeaving(seat),
    seat.verdicts.HealthCheckSucceeded?.status === 'False',
    isOutdated(seat),
    -seat.created,
  ]);
}

/** Spares the cluster an election, if this Machine hosts the leader. */
function abdication(seat: Seat, board: Board): Step | undefined {
  const member = memberOf(seat, board.etcd);
  // A leader that does not answer us cannot be asked to step down, and an election must do.
  if (board.etcd.is !== 'seen' || member?.id !== board.etcd.leader || !isSound(member, board)) return undefined;
  const [heir] = successorsOf(member, board);
  const to = heir && memberOf(heir, board.etcd);
  return to && { is: 'move-leader', seat, to };
}

function expulsion(member: Member, board: Board): Step {
  // A learner has no vote, and one that has never started casts none.
  const risk = member.isLearner || !member.name ? undefined : quorumRisk(board, { without: [member] });
  const [through] = successorsOf(member, board);
  if (!risk && through) return { is: 'remove-member', member, through, seat: seatOf(member, board.seats) };
  return wait(`${titleOf(member)} cannot be removed: ${risk ?? 'no other member is healthy'}`);
}

/** The next step in deleting a Machine whose removal has passed the safety tests. */
export function dismissal(seat: Seat, board: Board): Step {
  if (!(KUBEADM_HOOK in seat.annotations)) return wait(`Machine ${seat.name} has yet to get its deletion hook`);
  return abdication(seat, board) ?? { is: 'delete', seat };
}

/** Removes a member that belongs to no Machine, and cannot come to. */
export function strayRemoval(board: Board): Step | undefined {
  const staying = board.seats.filter((seat) => !isLeaving(seat));
  const haveNodes = staying.every(({ node }) => node !== undefined);
  // kubeadm registers the Node first, and its member has no name until it starts.
  const haveMembers = staying.every((seat) => memberOf(seat, board.etcd));
  const steps = unclaimed(board)
    .filter(({ name }) => (name ? haveNodes : haveMembers))
    .map((member) => expulsion(member, board));
  return steps.find(({ is }) => is !== 'wait') ?? steps[0];
}

function serveHook(seat: Seat, board: Board, waitsForOthers: boolean): Step {
  const held = (why: string): Step => wait(`Machine ${seat.name} is being deleted, and ${why}`);
  if (seat.verdicts.Deleting?.reason !== 'WaitingForPreTerminateHook') return held('has yet to be drained');
  const other = Object.keys(seat.annotations).find((key) => key.startsWith(HOOK.preTerminate) && key !== KUBEADM_HOOK);
  if (other && waitsForOthers) return held(`waits for the hook ${other}`);
  if (board.seats.length === 1) return { is: 'release', seat };

  const member = memberOf(seat, board.etcd);
  const risk = componentsRisk(board, seat) ?? (board.etcd.is === 'unseen' ? board.etcd.why : undefined);
  if (risk) return held(risk);
  if (member) {
    const step = expulsion(member, board);
    return step.is === 'wait' ? held(step.why) : (abdication(seat, board) ?? step);
  }
  // A voter that no Machine claims may be running on this very host.
  const doubt = unclaimed(board).some(({ isLearner }) => !isLearner) ? quorumRisk(board, {}) : undefined;
  return doubt ? held(doubt) : { is: 'release', seat };
}

/**
 * The next step for the Machines that are being deleted, if there are any. From Kubernetes 1.31 a kubelet talks to its
 * own API server, which dies with the member; so `waitsForOthers` lets all other hooks finish first.
 */
export function departure(board: Board, waitsForOthers: boolean): Step | undefined {
  const leaving = ranked(board.seats.filter(isLeaving), ({ deletingSince = 0 }) => [deletingSince]);
  const released = leaving.find(isReleased);
  if (released) return wait(`Machine ${released.name} has yet to go`);
  const steps = leaving.map((seat) => serveHook(seat, board, waitsForOthers));
  return steps.find(({ is }) => is !== 'wait') ?? steps[0];
}
