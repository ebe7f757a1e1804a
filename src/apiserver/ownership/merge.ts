import { isList, isRecord } from '../../model/json.ts';
import type { Schema } from '../../validation/schema.ts';
import { claimedFields } from './compare.ts';
import { difference, type Fields, type FieldSet, hasRoot, intersection, LEAF, node, union } from './field-set.ts';
import { assemble, Duplicates, indexParts, isDivisible, namedField, partsOf, schemaAt } from './parts.ts';

type Part = readonly [step: string, part: unknown];

/** Lays an applied configuration over a live value. The result shares their parts. */
export function merge(live: unknown, applied: unknown, schema: Schema | undefined): unknown {
  if (applied === undefined) return live;
  if (live instanceof Duplicates || (applied !== null && !isDivisible(applied, schema))) return applied;
  const current = partsOf(live, schema);
  if (current.length === 0 || (applied !== null && isRecord(live) !== isRecord(applied))) return applied;
  const existing = indexParts(live, schema);
  const wanted = partsOf(applied, schema).map(([step, part]): Part => [
    step,
    merge(existing.get(step), part, schemaAt(schema, step)),
  ]);
  return assemble(live, isList(live) ? interleave(current, wanted) : [...current, ...wanted]);
}

/** Applied items take the applier's order; the others stay as near their places as that allows. */
function interleave(current: readonly Part[], wanted: readonly Part[]): Part[] {
  const wantedSteps = new Set(wanted.map(([step]) => step));
  const currentSteps = new Set(current.map(([step]) => step));
  const shared = [...wantedSteps].filter((step) => currentSteps.has(step));
  const result: Part[] = [];
  let [c, w, s] = [0, 0, 0];
  while (c < current.length || w < wanted.length) {
    const [here, next] = [current[c], wanted[w]];
    if (here && !wantedSteps.has(here[0])) {
      result.push(here);
      c++;
    } else if (here && (!next || (here[0] !== shared[s] && s < shared.length))) c++;
    else if (next) {
      result.push(next);
      w++;
      if (here?.[0] === next[0]) c++;
      if (shared[s] === next[0]) s++;
    }
  }
  return result;
}

/** A copy without the paths in a set. A list or an object that loses everything becomes null. */
function without(value: unknown, set: Fields, schema: Schema | undefined): unknown {
  if (!set || !isDivisible(value, schema)) return value;
  const kept = partsOf(value, schema)
    .filter(([step]) => !hasRoot(set[step]))
    .map(([step, part]): Part => [step, without(part, set[step], schemaAt(schema, step))]);
  return kept.length === 0 ? null : assemble(value, kept);
}

/** Adds the parents of the paths in a set, so that a parent is pruned along with its last child. */
function withHolders(set: Fields, schema: Schema | undefined, isNamed = false): Fields {
  if (!set) return undefined;
  let children: Record<string, FieldSet> | undefined;
  for (const step in set) {
    if (step === '.') continue;
    const named = step.startsWith('f:') && namedField(schema, step.slice(2)) !== undefined;
    (children ??= {})[step] = withHolders(set[step], schemaAt(schema, step), named) ?? LEAF;
  }
  return node(isNamed || hasRoot(set), children);
}

/** Removes what an applier set last time, unless it or some other manager owns that now. */
export function prune(merged: unknown, previous: Fields, owned: Fields, schema: Schema): unknown {
  if (!difference(previous, owned)) return merged;
  const present = (value: unknown): Fields => withHolders(claimedFields(value, schema), schema);
  const [all, last] = [present(merged), withHolders(previous, schema)];
  const neverApplied = present(without(merged, last, schema));
  const survivors = present(without(merged, difference(all, union(neverApplied, withHolders(owned, schema))), schema));
  return without(merged, intersection(difference(all, survivors), last), schema);
}
