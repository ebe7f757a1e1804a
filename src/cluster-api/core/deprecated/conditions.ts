// The conditions of v1beta1, which `status.deprecated.v1beta1` holds. They follow from those of v1beta2.

import type { Condition, Frozen } from 'evenkeel';
import { z } from 'zod';
import { timestamp } from '../../api/schema.ts';

/** The severities, the worst first. */
const SEVERITIES = ['Error', 'Warning', 'Info'] as const;
type Severity = (typeof SEVERITIES)[number];

/** The limits of upstream's schemas, for conditions and for failures. */
export const MAX_REASON = 256;
export const MAX_MESSAGE = 10_240;

const optionalText = z.string().optional();
const STORED = z.object({
  v1beta1: z.object({
    conditions: z.array(
      z.looseObject({
        type: z.string(),
        status: z.string(),
        severity: optionalText,
        reason: optionalText,
        message: optionalText,
        lastTransitionTime: optionalText,
      }),
    ),
  }),
});

export type OldCondition = z.infer<typeof STORED>['v1beta1']['conditions'][number];
/** A v1beta1 condition without its type and time. Only one that is False has a severity. */
export type OldState = Pick<OldCondition, 'status' | 'severity' | 'reason' | 'message'>;
/** States by type. `undefined` removes the condition, and a type that is not listed stays as it is. */
export type OldStates = Readonly<Record<string, OldState | undefined>>;

export interface HasStatus {
  readonly status?: { readonly conditions?: readonly Frozen<Condition>[]; readonly deprecated?: unknown };
}

export const OLD_TRUE: OldState = { status: 'True' };

export function oldFalse(severity: Severity, reason: string, message = ''): OldState {
  return { status: 'False', severity, reason, message };
}

/** The v1beta1 form of a v1beta2 condition. `reason` replaces the reason of one that is False. */
export function asOld(
  condition: Frozen<Condition> | undefined,
  severity: Severity,
  reason = condition?.reason,
): OldState | undefined {
  if (!condition) return undefined;
  if (condition.status === 'True') return OLD_TRUE;
  if (condition.status === 'False') return { status: 'False', severity, reason, message: condition.message };
  return { status: 'Unknown', reason: condition.reason, message: condition.message };
}

/** The same for a condition that mirrors a provider. Waiting is normal until the provider has been done once. */
export function mirrored(condition: Frozen<Condition> | undefined, wasDone: boolean | undefined): OldState | undefined {
  return asOld(condition, wasDone ? 'Warning' : 'Info');
}

/** The same for a condition whose bad value is True, such as ScalingUp. */
export function negated(condition: Frozen<Condition> | undefined, reason: string): OldState | undefined {
  return condition && (condition.status === 'True' ? oldFalse('Warning', reason, condition.message) : OLD_TRUE);
}

/** The worst of some states, as v1beta1's Ready is. Of two that are equally bad, the first counts. */
export function worstOf(...states: (OldState | undefined)[]): OldState | undefined {
  const rank = ({ status, severity }: OldState): number =>
    status === 'False' ? SEVERITIES.findIndex((each) => each === severity) : status === 'True' ? 4 : 3;
  return states.filter((state) => state !== undefined).toSorted((a, b) => rank(a) - rank(b))[0];
}

export function storedConditions({ status }: HasStatus): OldCondition[] {
  return STORED.safeParse(status?.deprecated).data?.v1beta1.conditions ?? [];
}

/** The object's v1beta1 conditions with these states, in upstream's order. Returns null for none. */
function withStates(object: HasStatus, states: OldStates, now: number): OldCondition[] | null {
  const stored = storedConditions(object);
  const own = Object.entries(states).flatMap(([type, state]): OldCondition[] => {
    if (!state) return [];
    const { status, severity, reason, message } = state;
    const before = stored.find((each) => each.type === type && each.status === status);
    const condition = {
      type,
      status,
      ...(severity && { severity }),
      ...(reason && { reason: reason.slice(0, MAX_REASON) }),
      ...(message && { message: message.slice(0, MAX_MESSAGE) }),
      lastTransitionTime: before?.lastTransitionTime ?? timestamp(now),
    };
    return [condition];
  });
  const key = ({ type }: OldCondition): string => (type === 'Ready' ? '' : type);
  const all = [...own, ...stored.filter(({ type }) => !Object.hasOwn(states, type))];
  return all.length > 0 ? all.sort((a, b) => (key(a) < key(b) ? -1 : 1)) : null;
}

/** The status patch that sets these states, and other fields of `status.deprecated.v1beta1`. */
export function deprecatedStatus(object: HasStatus, now: number, states: OldStates, others: object = {}) {
  // Of an object that has always been paused, nothing is known.
  const { deprecated, conditions = [] } = object.status ?? {};
  if (!deprecated && conditions.every(({ type }) => type === 'Paused')) return {};
  return { deprecated: { v1beta1: { ...others, conditions: withStates(object, states, now) } } };
}
