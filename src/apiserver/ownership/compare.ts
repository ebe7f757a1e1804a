import { deepEqual, isList, isRecord } from '../../model/json.ts';
import type { Schema } from '../../validation/schema.ts';
import { type Fields, type FieldSet, LEAF, node, union } from './field-set.ts';
import { Duplicates, indexParts, isDivisible, namedField, schemaAt } from './parts.ts';

/** How two values differ. */
export interface Changes {
  /** Added or modified. */
  readonly written?: Fields;
  readonly removed?: Fields;
}

/** The paths that an applied configuration claims. */
export function claimedFields(value: unknown, schema: Schema | undefined): Fields {
  if (!isDivisible(value, schema)) return LEAF;
  let children: Record<string, FieldSet> | undefined;
  for (const [step, part] of indexParts(value, schema)) {
    let child = part instanceof Duplicates ? LEAF : claimedFields(part, schemaAt(schema, step));
    // A named field that only holds others is not claimed itself, but an item, an entry or an empty object is.
    if (isList(value) || !namedField(schema, step.slice(2)) || deepEqual(part, {})) child = union(child, LEAF);
    if (child) (children ??= {})[step] = child;
  }
  return children;
}

/** The paths that a write changes. `undefined` is an absent value. */
export function compare(before: unknown, after: unknown, schema: Schema | undefined): Changes {
  if (deepEqual(before, after)) return {};
  if (before instanceof Duplicates || after instanceof Duplicates) return compareDuplicates(before, after, schema);
  const [old, fresh] = [indexParts(before, schema), indexParts(after, schema)];
  if (old.size === 0 && fresh.size === 0) return after === undefined ? { removed: LEAF } : { written: LEAF };

  let written: Record<string, FieldSet> | undefined;
  let removed: Record<string, FieldSet> | undefined;
  const visit = (step: string): void => {
    const changes = compare(old.get(step), fresh.get(step), schemaAt(schema, step));
    if (changes.written) (written ??= {})[step] = changes.written;
    if (changes.removed) (removed ??= {})[step] = changes.removed;
  };
  for (const step of old.keys()) visit(step);
  for (const step of fresh.keys()) if (!old.has(step)) visit(step);
  // In a free-form value, a map may give way to something of another sort.
  const changedSort =
    !schema?.type && after !== undefined && isRecord(before) !== isRecord(after) && before !== null && after !== null;
  return { written: node(before === undefined || changedSort, written), removed: node(after === undefined, removed) };
}

function compareDuplicates(before: unknown, after: unknown, schema: Schema | undefined): Changes {
  if (before instanceof Duplicates && after instanceof Duplicates) {
    return deepEqual(before.items, after.items) ? {} : { written: LEAF };
  }
  return before instanceof Duplicates
    ? { removed: LEAF, written: compare(undefined, after, schema).written }
    : { removed: compare(before, undefined, schema).removed, written: LEAF };
}
