import type { Condition, Context, Frozen } from 'evenkeel';
import type { Machine } from '../../api/machine.ts';

/** A condition's status, reason and message. */
export type ConditionState = Readonly<Pick<Condition, 'status' | 'reason' | 'message'>>;
/** An object's conditions, by type. */
export type ConditionStates = Readonly<Record<string, ConditionState | undefined>>;

interface HasConditions {
  readonly status?: { readonly conditions?: readonly Frozen<Condition>[] };
}

function withStatus(status: Condition['status']) {
  return (reason: string, message = ''): ConditionState => ({ status, reason, message });
}

export const conditionTrue = withStatus('True');
export const conditionFalse = withStatus('False');
export const conditionUnknown = withStatus('Unknown');

export function conditionOf(object: HasConditions, type: string): Frozen<Condition> | undefined {
  return object.status?.conditions?.find((condition) => condition.type === type);
}

/** Some of an object's conditions, without their times. The default is all. */
export function conditionStatesOf(object: HasConditions, types?: readonly string[]): ConditionStates {
  const states: Record<string, ConditionState> = {};
  for (const { type, status, reason, message } of object.status?.conditions ?? []) {
    if (types?.includes(type) ?? true) states[type] = { status, reason, message };
  }
  return states;
}

/** Since when a condition has been true; `undefined` if it is not. */
export function trueSince(object: HasConditions, type: string): number | undefined {
  const condition = conditionOf(object, type);
  return condition?.status === 'True' ? Date.parse(condition.lastTransitionTime) : undefined;
}

/** Sets conditions of the reconciled object. An undefined entry leaves that condition unchanged. */
export function setConditions(ctx: Pick<Context, 'condition'>, states: ConditionStates): void {
  for (const [type, condition] of Object.entries(states)) if (condition) ctx.condition({ type, ...condition });
}

/** One input of a merge: a condition of this object, or of another. */
export interface MergeInput {
  readonly name: string;
  readonly condition: ConditionState | undefined;
  /** Set for a condition with negative polarity, such as Deleting, where True is the bad value. */
  readonly negative?: boolean;
}

const NEGATIVE = new Set(['Deleting', 'Updating', 'RollingOut', 'ScalingUp', 'ScalingDown']);
const NAMED = 3;

/** Names a few, and counts the rest. */
export function summarizeNames(names: readonly string[]): string {
  return names.slice(0, NAMED).join(', ') + (names.length > NAMED ? ` and ${names.length - NAMED} more` : '');
}

function explain(parts: readonly MergeInput[]): string {
  const names = new Map<string, string[]>();
  for (const { name, condition } of parts) {
    const why = condition ? condition.message || condition.reason : 'not yet reported';
    const all = names.get(why) ?? [];
    names.set(why, all);
    all.push(name);
  }
  const lines = [...names].map(([why, all]) => `${summarizeNames(all)}: ${why}`);
  return lines.slice(0, NAMED).join('; ') + (lines.length > NAMED ? '; and more' : '');
}

/**
 * Merges conditions into one. The result is bad if any input is bad, otherwise Unknown if any is Unknown or missing,
 * and otherwise good. The reason is `Word`, `NotWord` or `WordUnknown`.
 */
export function merge(word: string, parts: readonly MergeInput[]): ConditionState {
  const bad = parts.filter(({ condition, negative }) => condition?.status === (negative ? 'True' : 'False'));
  const unsure = parts.filter(({ condition }) => (condition?.status ?? 'Unknown') === 'Unknown');
  if (bad.length === 0 && unsure.length > 0) return conditionUnknown(`${word}Unknown`, explain(unsure));
  const holds = bad.length > 0 === NEGATIVE.has(word);
  return holds ? conditionTrue(word, explain(bad)) : conditionFalse(`Not${word}`, explain(bad));
}

/** Aggregates one type of condition over several objects. */
export function aggregate(
  type: string,
  objects: readonly { readonly title: string; readonly conditions: ConditionStates }[],
): ConditionState {
  const negative = NEGATIVE.has(type);
  const inputs = objects.map(({ title, conditions }) => ({ name: title, condition: conditions[type], negative }));
  return merge(type, inputs);
}

/** Summarizes several conditions of one object. `gates` are the further conditions that its spec names. */
export function summary(
  word: string,
  conditions: ConditionStates,
  types: readonly string[],
  gates: Machine['spec']['readinessGates'] = [],
): ConditionState {
  const negatives = new Map(types.map((type) => [type, NEGATIVE.has(type)]));
  for (const { conditionType, polarity } of gates) {
    // A summary that was part of itself would never become true.
    if (![word, 'Available'].includes(conditionType) && !negatives.has(conditionType))
      negatives.set(conditionType, polarity === 'Negative');
  }
  const inputs = [...negatives].map(([name, negative]) => ({ name, negative, condition: conditions[name] }));
  return merge(word, inputs);
}
