import {
  conditionFalse,
  conditionUnknown,
  type ConditionState,
  type ConditionStates,
  conditionTrue,
} from './conditions.ts';

/** One input of a merge: a condition of this object, or of another. */
export interface Part {
  readonly name: string;
  readonly verdict: ConditionState | undefined;
  /** True is its bad value. */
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
export function some(names: readonly string[]): string {
  return names.slice(0, NAMED).join(', ') + (names.length > NAMED ? ` and ${names.length - NAMED} more` : '');
}

function explain(parts: readonly Part[]): string {
  const names = new Map<string, string[]>();
  for (const { name, verdict } of parts) {
    const why = verdict ? verdict.message || verdict.reason : 'not yet reported';
    const all = names.get(why) ?? [];
    names.set(why, all);
    all.push(name);
  }
  const lines = [...names].map(([why, all]) => `${some(all)}: ${why}`);
  return lines.slice(0, NAMED).join('; ') + (lines.length > NAMED ? '; and more' : '');
}

/**
 * Bad if any part is; otherwise Unknown if any is, or is missing; otherwise good. The reason is `word` for True,
 * `NotWord` for False, and `WordUnknown`.
 */
export function merge(word: string, parts: readonly Part[]): ConditionState {
  const bad = parts.filter(({ verdict, negative }) => verdict?.status === (negative ? 'True' : 'False'));
  const unsure = parts.filter(({ verdict }) => (verdict?.status ?? 'Unknown') === 'Unknown');
  if (bad.length === 0 && unsure.length > 0) return conditionUnknown(`${word}Unknown`, explain(unsure));
  const holds = bad.length > 0 === NEGATIVE.has(word);
  return holds ? conditionTrue(word, explain(bad)) : conditionFalse(`Not${word}`, explain(bad));
}

/** One type of condition, over several objects. */
export function across(
  type: string,
  objects: readonly { readonly title: string; readonly verdicts: ConditionStates }[],
): ConditionState {
  const negative = NEGATIVE.has(type);
  return merge(
    type,
    objects.map(({ title, verdicts }) => ({ name: title, verdict: verdicts[type], negative })),
  );
}

/** Several types of condition, of one object. */
export function summary(
  word: string,
  verdicts: ConditionStates,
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
    [...negatives].map(([name, negative]) => ({ name, negative, verdict: verdicts[name] })),
  );
}
