// What the status of an object says, whoever its controller is.

import { listAt, member, textAt } from '../../model/json.ts';
import { asWord } from './words.ts';

export interface Condition {
  readonly type: string;
  readonly status: string;
  readonly reason: string | undefined;
  /** To be searched for names, and never shown: it may quote a value. */
  readonly message: string;
  readonly since: number | undefined;
}

/** Conditions that are bad when they are true. */
const NEGATIVE = /Fail|Error|Degraded|Stalled|Pressure|Unavailable|Invalid|Remaining$/;
/** Conditions that are bad when they are not true. Of any other type, nothing is known. */
const POSITIVE = /(?:Ready|Available|Healthy|Synced|Reconciled|Established|Accepted|Scheduled|Succeeded|Programmed)$/;

export function conditionsOf(object: unknown): Condition[] {
  return listAt(member(object, 'status'), 'conditions').map((condition) => ({
    type: asWord(member(condition, 'type')) ?? 'a condition',
    status: asWord(member(condition, 'status')) ?? 'Unknown',
    reason: asWord(member(condition, 'reason')),
    message: textAt(condition, 'message'),
    since: Date.parse(textAt(condition, 'lastTransitionTime')) || undefined,
  }));
}

export function isBad({ type, status, reason }: Condition): boolean {
  if (NEGATIVE.test(type)) return status === 'True';
  return POSITIVE.test(type) ? status !== 'True' : reason === 'ProgressDeadlineExceeded';
}

export function formatCondition({ type, status, reason }: Condition): string {
  return `${type}=${status}${reason ? ` (${reason})` : ''}`;
}

/** The latest generation that its controller has reported, in the status itself or else in a condition. */
export function observedGenerationOf(object: unknown): number | undefined {
  const status = member(object, 'status');
  const own = member(status, 'observedGeneration');
  if (own !== undefined) return typeof own === 'number' ? own : undefined;
  const ofConditions = listAt(status, 'conditions')
    .map((condition) => member(condition, 'observedGeneration'))
    .filter((generation) => typeof generation === 'number');
  return ofConditions.length > 0 ? Math.max(...ofConditions) : undefined;
}

/** The field or condition by which an object is paused. */
export function pauseFieldOf(object: unknown): string | undefined {
  const field = ['paused', 'suspend'].find((name) => member(member(object, 'spec'), name) === true);
  if (field) return `spec.${field}`;
  const isPaused = conditionsOf(object).some(({ type, status }) => type === 'Paused' && status === 'True');
  return isPaused ? 'its condition Paused' : undefined;
}
