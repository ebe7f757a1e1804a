import type { JsonObject } from '../../model/json.ts';
import type { ApiObject } from '../schema/fields.ts';
import { conditionOf, nextCondition } from './conditions.ts';

const ENDINGS = {
  CompletionsReached: {
    types: ['SuccessCriteriaMet', 'Complete'],
    message: 'Reached expected number of succeeded pods',
  },
  BackoffLimitExceeded: { types: ['FailureTarget', 'Failed'], message: 'Job has reached the specified backoff limit' },
  DeadlineExceeded: { types: ['FailureTarget', 'Failed'], message: 'Job was active longer than specified deadline' },
};

/** Why a Job ends. */
export type Ending = keyof typeof ENDINGS;

/** A Job's `Complete` or `Failed` condition, if it has ended. */
export function endOf(job: ApiObject): JsonObject | undefined {
  return ['Complete', 'Failed'].map((type) => conditionOf(job, type)).find((condition) => condition?.status === 'True');
}

export function endConditions(job: ApiObject, reason: Ending, now: string): JsonObject[] {
  const { types, message } = ENDINGS[reason];
  return types.map((type) => nextCondition(job, type, true, now, { reason, message, lastProbeTime: now }));
}

/** The `Suspended` condition, which a Job has only once it has been suspended. */
export function suspension(job: ApiObject, isSuspended: boolean, now: string): JsonObject[] {
  if (!isSuspended && !conditionOf(job, 'Suspended')) return [];
  const [reason, message] = isSuspended ? ['JobSuspended', 'Job suspended'] : ['JobResumed', 'Job resumed'];
  const condition = nextCondition(job, 'Suspended', isSuspended, now, { reason, message });
  return [{ ...condition, lastProbeTime: condition.lastTransitionTime }];
}

/** Indexes in the form of `completedIndexes`, such as `0-2,4,5`. */
export function formatIndexes(indexes: ReadonlySet<number>): string {
  const starts = [...indexes].filter((index) => !indexes.has(index - 1)).sort((a, b) => a - b);
  return starts
    .map((first) => {
      let last = first;
      while (indexes.has(last + 1)) last++;
      return last === first ? first : `${first}${last === first + 1 ? ',' : '-'}${last}`;
    })
    .join(',');
}
