// Which unhealthy Machine is replaced, and why the others are not.

import { ANNOTATION } from '../../api/names.ts';
import { conditionFalse, timestamp, type ConditionState } from '../../core/common/conditions.ts';
import { awaitsRemediation } from '../../core/common/replicas.ts';
import { type Board, gateTypes, holds, isLeaving, ranked, type Seat } from './board.ts';
import { parseRecord, type RemediationRecord } from './remediation-record.ts';
import { removalRisk } from './safety.ts';

const MIN_HEALTHY_SECONDS = 3600;

export interface RemediationTerms {
  readonly limits: {
    readonly maxRetry?: number;
    readonly retryPeriodSeconds?: number;
    readonly minHealthyPeriodSeconds?: number;
  };
  /** The remediation that has begun, and whose replacement is not made yet. */
  readonly underWay: RemediationRecord | undefined;
  /** Why no Machine could be made now. */
  readonly obstacle: string | undefined;
  readonly now: number;
  readonly passed: (time: number) => boolean;
}

export interface Remediation {
  /** The `OwnerRemediated` conditions that change, by Machine. One that is `undefined` is removed. */
  readonly verdicts: ReadonlyMap<string, ConditionState | undefined>;
  readonly chosen?: { readonly seat: Seat; readonly record: RemediationRecord };
}

const deferred = (why: string): ConditionState => conditionFalse('RemediationDeferred', why);
export const refused = (why: string): ConditionState => conditionFalse('CannotBeRemediated', why);

export function isMarked(seat: Seat): boolean {
  return !isLeaving(seat) && awaitsRemediation(seat.verdicts);
}

export function inRemediationOrder({ seats, etcd }: Pick<Board, 'seats' | 'etcd'>): Seat[] {
  return ranked(seats.filter(isMarked), (seat) => [
    !(ANNOTATION.remediateMachine in seat.annotations),
    seat.node !== undefined,
    ...gateTypes(etcd.is !== 'external').map((type) => holds(seat, type)),
    seat.created,
  ]);
}

/** How many retries remediating this Machine would make, or why it must not be now. */
function retriesOf(seat: Seat, { limits, passed }: RemediationTerms): number | ConditionState {
  const { maxRetry = Infinity, retryPeriodSeconds = 0, minHealthyPeriodSeconds = MIN_HEALTHY_SECONDS } = limits;
  const last = parseRecord(seat.annotations[ANNOTATION.remediationFor]);
  if (!last) return 0;
  const isOver = (seconds: number): boolean => passed(Date.parse(last.timestamp) + seconds * 1000);
  if (isOver(minHealthyPeriodSeconds)) return 0;
  if (!isOver(retryPeriodSeconds))
    return deferred(`it replaced Machine ${last.machine} within spec.remediation.retryPeriodSeconds`);
  if (last.retryCount < maxRetry) return last.retryCount + 1;
  return refused(`spec.remediation.maxRetry is ${maxRetry}, and has been reached; fix the cause, and delete it`);
}

function objection(seat: Seat, board: Board, { obstacle }: RemediationTerms): ConditionState | undefined {
  const { seats, etcd, blindness, mayHaveRun } = board;
  if (mayHaveRun && seats.length === 1) return refused('it is the only Machine of the control plane');
  if (obstacle) return deferred(`no replacement could be made: ${obstacle}`);
  if (!mayHaveRun) return undefined;
  const busy = seats.find((other) => isLeaving(other) || (other.node === undefined && !isMarked(other)));
  if (busy) return deferred(`Machine ${busy.name} ${isLeaving(busy) ? 'is being deleted' : 'has no Node yet'}`);
  const doubt = blindness ?? (etcd.is === 'unseen' ? etcd.why : undefined);
  if (doubt) return deferred(doubt);
  const risk = removalRisk(seat, board);
  return risk === undefined ? undefined : refused(risk);
}

export function planRemediation(board: Board, terms: RemediationTerms): Remediation {
  const verdicts = new Map<string, ConditionState | undefined>();
  for (const seat of board.seats) {
    if (!isLeaving(seat) && seat.verdicts.OwnerRemediated && holds(seat, 'HealthCheckSucceeded'))
      verdicts.set(seat.name, undefined);
  }
  const { underWay } = terms;
  for (const seat of inRemediationOrder(board)) {
    const retries = underWay ? deferred(`Machine ${underWay.machine} is replaced first`) : retriesOf(seat, terms);
    const verdict = typeof retries === 'number' ? objection(seat, board, terms) : retries;
    verdicts.set(seat.name, verdict ?? conditionFalse('MachineDeleting'));
    if (verdict || typeof retries !== 'number') continue;
    const record = { machine: seat.name, timestamp: timestamp(terms.now), retryCount: retries };
    return { verdicts, chosen: { seat, record } };
  }
  return { verdicts };
}

/** Whether a record has served its purpose, or can no longer. `wanted` is how many Machines there are to be for now. */
export function isSpent({ machine, timestamp: time }: RemediationRecord, seats: readonly Seat[], wanted: number) {
  const victim = seats.find(({ name }) => name === machine);
  // One that was chosen just before a crash is judged anew.
  if (victim) return !isLeaving(victim);
  const replaces = ({ annotations, created }: Seat): boolean =>
    parseRecord(annotations[ANNOTATION.remediationFor])?.machine === machine || created > Date.parse(time);
  return seats.length >= wanted || seats.some(replaces);
}
