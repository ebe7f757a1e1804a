// What a run does, from all that it has seen.

import type { ConditionState } from '../../core/common/conditions.ts';
import { type Board, healthTypes, holds, isOutdated, type Seat, type Step, wait } from './board.ts';
import { departure, dismissal, strayRemoval } from './departure.ts';
import { domainForNew, seatToRemove } from './placement.ts';
import type { RemediationRecord } from './remediation-record.ts';
import { isSpent, planRemediation, type RemediationTerms } from './remediation.ts';
import { additionRisk, isMajority, isSound, leavingWith, removalRisk } from './safety.ts';

/** A Machine that is younger, and has no member, may be about to get one. */
const JOINING = 300_000;
export const NO_MACHINES =
  'the cluster was initialized and has no control-plane Machine left, and a new one would start an empty cluster; ' +
  'restore a Machine, or delete the Cluster and make it again';

export interface Terms extends RemediationTerms {
  readonly replicas: number;
  readonly maxSurge: number;
  readonly domains: readonly string[];
  readonly waitsForOtherHooks: boolean;
}

export interface Plan {
  /** There is none while all is as it should be. */
  readonly step: Step | undefined;
  /** What the annotation of the remediation in progress is to hold, before the step is taken. */
  readonly record: RemediationRecord | undefined;
  /** The `OwnerRemediated` conditions that change, by Machine. */
  readonly remedies: ReadonlyMap<string, ConditionState | undefined>;
}

/** Why not all Machines but one are fit for a change of size. */
function unfitness({ seats, etcd, blindness }: Board, except?: Seat): string | undefined {
  if (blindness) return blindness;
  for (const seat of seats.filter((other) => other !== except)) {
    if (seat.node === undefined) return `Machine ${seat.name} has no Node yet`;
    const type = healthTypes(etcd.is !== 'external').find((each) => !holds(seat, each));
    const verdict = type && seat.verdicts[type];
    if (type) return `Machine ${seat.name} lacks ${type}${verdict ? `: ${verdict.message || verdict.reason}` : ''}`;
  }
  return undefined;
}

function grow(board: Board, { obstacle, domains, underWay }: Terms): Step {
  const failureDomain = domainForNew(board.seats, domains);
  if (board.seats.length === 0 && board.mayHaveRun) return wait(NO_MACHINES);
  if (obstacle) return wait(obstacle);
  if (board.seats.length === 0) return { is: 'create', form: 'init', failureDomain };
  // A replacement cannot wait for the other unhealthy Machines, which wait for it.
  const why = (underWay ? undefined : unfitness(board)) ?? additionRisk(board);
  return why ? wait(why) : { is: 'create', form: 'join', failureDomain };
}

/** Whether its host could become a voter in the moment before it goes, and take the quorum with it. */
function mayYetJoin(seat: Seat, board: Board, { passed }: Terms): boolean {
  const { members } = board.etcd;
  if (!members || leavingWith(seat, board).length > 0) return false;
  const sound = members.filter((member) => isSound(member, board)).length;
  return !isMajority(sound, members.length + 1) && !passed(seat.created + JOINING);
}

function shrink(board: Board, terms: Terms): Step | undefined {
  const seat = seatToRemove(board, terms.domains);
  if (!seat) return undefined;
  if (terms.obstacle && board.seats.length <= terms.replicas) return wait(terms.obstacle);
  const why = unfitness(board, seat) ?? removalRisk(seat, board);
  if (why) return wait(why);
  return mayYetJoin(seat, board, terms) ? wait(`Machine ${seat.name} may still be joining`) : dismissal(seat, board);
}

export function plan(board: Board, given: Terms): Plan {
  const { seats } = board;
  const isRolling = seats.some(isOutdated);
  const wanted = given.replicas + (isRolling ? given.maxSurge : 0);
  const record = given.underWay && !isSpent(given.underWay, seats, wanted) ? given.underWay : undefined;
  const terms = { ...given, underWay: record };
  const { verdicts: remedies, chosen } = planRemediation(board, terms);

  const stray = strayRemoval(board);
  const urgent = stray && stray.is !== 'wait' ? stray : departure(board, terms.waitsForOtherHooks);
  const step = urgent ?? (chosen && dismissal(chosen.seat, board));
  if (chosen && step?.is === 'delete')
    return { step, record: given.underWay?.machine === chosen.seat.name ? given.underWay : chosen.record, remedies };
  if (step) return { step, record, remedies: new Map([...remedies].filter(([name]) => name !== chosen?.seat.name)) };
  if (seats.length < wanted) return { step: grow(board, terms), record, remedies };
  return { step: isRolling || seats.length > wanted ? shrink(board, terms) : stray, record, remedies };
}
