// Edits to `managedFields`. A step is `f:NAME` to a field, `k:KEY` to an item of a keyed list, or `v:VALUE` in a set.

import { isRecord, type JsonObject, member } from './json.ts';
import { canonicalJson, parseExactJson } from './json-text.ts';
import type { ManagedFields } from './managed-fields.ts';

/** Whether an entry holds what a manager applied to the object itself. */
export function isApplyOf(manager: string, entry: ManagedFields): boolean {
  return entry.manager === manager && entry.operation === 'Apply' && !entry.subresource;
}

/** The same fields, with the JSON in each step written as `canonicalJson` does. Go escapes other characters. */
export function withCanonicalSteps(fields: unknown): JsonObject {
  const canonical = (step: string): string =>
    /^[kv]:/.test(step) ? step.slice(0, 2) + canonicalJson(parseExactJson(step.slice(2))) : step;
  return Object.fromEntries(
    Object.entries(isRecord(fields) ? fields : {}).map(([step, below]) => [canonical(step), withCanonicalSteps(below)]),
  );
}

/**
 * The entries in which a manager alone owns the parts at these paths, as if it had applied them. Its next apply then
 * removes those that the manifest does not have.
 */
export function takeOver(
  entries: readonly ManagedFields[],
  { manager, apiVersion }: { readonly manager: string; readonly apiVersion: string },
  paths: readonly (readonly string[])[],
): ManagedFields[] {
  const isListed = entries.some((entry) => isApplyOf(manager, entry));
  const all = isListed ? entries : [...entries, { manager, apiVersion, operation: 'Apply', fieldsType: 'FieldsV1' }];
  return all.map((entry) => {
    const fieldsV1 = withCanonicalSteps(entry.fieldsV1);
    for (const path of paths) (isApplyOf(manager, entry) ? add : remove)(fieldsV1, path);
    return { ...entry, fieldsV1 };
  });
}

/**
 * Changes the version of the entries to `apiVersion`, but for those that `isKept`. Their managers keep the fields that
 * have the same path there. A manager has one entry of updates for each version, so some entries are joined.
 */
export function atVersion(
  entries: readonly ManagedFields[],
  apiVersion: string,
  isKept: (entry: ManagedFields) => boolean,
): ManagedFields[] {
  const moved = new Map<string, ManagedFields>();
  for (const given of entries) {
    const entry = isKept(given) ? given : { ...given, apiVersion };
    const id = JSON.stringify([entry.manager, entry.operation, entry.apiVersion, entry.subresource]);
    const earlier = moved.get(id);
    moved.set(id, earlier ? { ...entry, fieldsV1: joined(earlier.fieldsV1, entry.fieldsV1) } : entry);
  }
  return [...moved.values()];
}

function joined(first: unknown, second: unknown): JsonObject {
  const steps = [first, second].flatMap((fields) => Object.keys(isRecord(fields) ? fields : {}));
  return Object.fromEntries(steps.map((step) => [step, joined(member(first, step), member(second, step))]));
}

/** The fields less the `others`, and less each map or list item that held nothing else. */
export function withoutFields(fields: unknown, others: unknown): JsonObject {
  const kept = Object.entries(isRecord(fields) ? fields : {}).flatMap(([step, below]): [string, unknown][] => {
    if (member(others, step) === undefined) return [[step, below]];
    const rest = withoutFields(below, member(others, step));
    return Object.keys(rest).some((each) => each !== '.') ? [[step, rest]] : [];
  });
  return Object.fromEntries(kept);
}

/** A node is itself owned if it is empty, or has the key `.`. */
function add(fields: JsonObject, [step, ...rest]: readonly string[]): void {
  if (step === undefined) return;
  const below = fields[step];
  if (rest.length === 0 || !isRecord(below)) add((fields[step] = {}), rest);
  else {
    if (Object.keys(below).length === 0) below['.'] = {};
    add(below, rest);
  }
}

function remove(fields: JsonObject, [step = '', ...rest]: readonly string[]): void {
  const below = fields[step];
  if (rest.length === 0) delete fields[step];
  else if (isRecord(below) && Object.keys(below).length > 0) {
    remove(below, rest);
    if (Object.keys(below).length === 0) delete fields[step];
  }
}
