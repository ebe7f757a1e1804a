import {
  conditionFalse,
  conditionUnknown,
  type ConditionState,
  type ConditionStates,
  conditionTrue,
} from './conditions.ts';

/** One input of a merge: a condition of this object, or of another. */
export interface MergeInput {
  readonly name: string;
  readonly condition: ConditionState | undefined;
  /** Set for a condition with negative polarity, such as Deleting, where True is the bad value. */
  readonly negative?: boolean;
}

/** A further condition that an object's spec makes part of a summary. */
export interface Gate {
  readonly conditionType: string;
  readonly polarity?: 'Positive' | 'Negative';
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
  return merge(
    type,
    objects.map(({ title, conditions }) => ({ name: title, condition: conditions[type], negative })),
  );
}

/** Summarizes several conditions of one object. */
export function summary(
  word: string,
  conditions: ConditionStates,
  types: readonly string[],
  gates: readonly Gate[] = [],
): ConditionState {
  const negatives = new Map(types.map((type) => [type, NEGATIVE.has(type)]));
  for (const { conditionType, polarity } of gates) {
    // A summary that was part of itself would never become true.
    if (![word, 'Available'].includes(conditionType) && !negatives.has(conditionType))
      negatives.set(conditionType, polarity === 'Negative');
  }
  return merge(
    word,
    [...negatives].map(([name, negative]) => ({ name, negative, condition: conditions[name] })),
  );
}
