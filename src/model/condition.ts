import { timestamp } from './clock.ts';
import { UsageError } from './errors.ts';
import { checkOptions } from './options.ts';

/** An entry of `status.conditions`. */
export interface Condition {
  type: string;
  status: 'True' | 'False' | 'Unknown';
  reason: string;
  message: string;
  lastTransitionTime: string;
  observedGeneration?: number;
}

/** A condition as a reconciler states it. */
export interface ConditionInput {
  readonly type: string;
  readonly status: boolean | Condition['status'];
  /** One word in CamelCase, for programs. */
  readonly reason: string;
  /** For people. The default is empty. */
  readonly message?: string;
}

/** Any object that may have conditions. */
export interface Conditioned {
  metadata: { generation?: number };
  status?: { conditions?: { type: string; status: string; lastTransitionTime?: string }[] };
}

const REASON = /^[A-Za-z](?:[A-Za-z0-9_,:]*[A-Za-z0-9_])?$/;
const MAX_MESSAGE = 32_768;

export function checkCondition(input: ConditionInput): void {
  checkOptions('a condition', input, ['type', 'status', 'reason', 'message']);
  if (typeof input.type !== 'string' || input.type === '')
    throw new UsageError('a condition needs a type, such as Ready');
  if (![true, false, 'True', 'False', 'Unknown'].includes(input.status)) {
    throw new UsageError(`condition ${input.type}: its status must be true, false or 'Unknown'`);
  }
  if (typeof input.reason !== 'string' || !REASON.test(input.reason)) {
    throw new UsageError(
      `condition ${input.type}: its reason must be one word, such as WaitingForSecret; put prose in message`,
    );
  }
}

/**
 * Sets a condition on a draft, by type. Other entries stay, and so does `lastTransitionTime` unless the status changes;
 * then it becomes `now`, in milliseconds since the epoch. `observedGeneration` is the draft's generation.
 */
export function setCondition(draft: Conditioned, input: ConditionInput, now: number): void {
  checkCondition(input);
  const conditions = ((draft.status ??= {}).conditions ??= []);
  const index = conditions.findIndex(({ type }) => type === input.type);
  const earlier = conditions[index];
  const status = input.status === true ? 'True' : input.status === false ? 'False' : input.status;
  const condition: Condition = {
    ...earlier,
    type: input.type,
    status,
    reason: input.reason,
    message: (input.message ?? '').slice(0, MAX_MESSAGE),
    lastTransitionTime: (earlier?.status === status ? earlier.lastTransitionTime : undefined) ?? timestamp(now),
  };
  if (draft.metadata.generation !== undefined) condition.observedGeneration = draft.metadata.generation;
  conditions[index < 0 ? conditions.length : index] = condition;
}

/** Removes the condition of that type from a draft, if it has one. */
export function removeCondition(draft: Conditioned, type: string): void {
  if (draft.status?.conditions)
    draft.status.conditions = draft.status.conditions.filter((entry) => entry.type !== type);
}
