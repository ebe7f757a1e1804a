import { isList, isRecord, type JsonObject, member, setMember } from '../../model/json.ts';
import { canonicalJson, toJson } from '../../model/json-text.ts';
import { memberOf, type Schema } from '../../validation/schema.ts';
import { badRequest, unclassified } from '../wire/status.ts';

const ORDER = '$setElementOrder/';
const DELETIONS = '$deleteFromPrimitiveList/';

/** Applies a strategic merge patch: a merge patch whose lists may merge by key, with `$` directives. */
export function applyStrategicPatch(target: unknown, patch: JsonObject, schema: Schema | undefined): JsonObject {
  const { $patch: directive, $retainKeys: retained, ...changes } = patch;
  if (directive === 'delete') return {};
  if (directive === 'replace') return applyStrategicPatch({}, changes, schema);
  if (directive !== undefined) throw unclassified(`unknown patch type: ${toJson(directive)} in a map`);

  const result: JsonObject = isRecord(target) ? { ...target } : {};
  if (retained !== undefined) {
    if (
      !isList(retained) ||
      Object.keys(changes).some((key) => !key.startsWith('$') && changes[key] !== null && !retained.includes(key))
    ) {
      throw badRequest('invalid patch format of retainKeys');
    }
    for (const key of Object.keys(result)) if (!retained.includes(key)) delete result[key];
  }
  const fields = new Set(Object.keys(changes).map((key) => key.replace(ORDER, '').replace(DELETIONS, '')));
  for (const key of fields) {
    const [change, order, deletions] = [key, ORDER + key, DELETIONS + key].map((name) => member(changes, name));
    const child = memberOf(schema, key);
    const current = member(result, key);
    let value = change ?? current;
    if (isRecord(change)) value = applyStrategicPatch(current, change, child);
    else if (child?.field?.patch?.includes('merge') && isList(change ?? order)) {
      value = mergeList(isList(current) ? current : [], isList(change) ? change : [], order, child);
    }
    if (isList(value) && isList(deletions)) value = value.filter((item) => !deletions.includes(item));
    const isDeleted = change === null || (current === undefined && member(change, '$patch') === 'delete');
    if (isDeleted || value === undefined) delete result[key];
    else setMember(result, key, value);
  }
  return result;
}

function mergeList(current: readonly unknown[], patch: readonly unknown[], order: unknown, schema: Schema): unknown[] {
  const mergeKey = schema.field?.mergeKey;
  const keyOf = (item: unknown): string => {
    if (!mergeKey) return canonicalJson(item);
    const key = member(item, mergeKey);
    if (key !== undefined) return canonicalJson(key);
    throw unclassified(`map: ${toJson(item)} does not contain declared merge key: ${mergeKey}`);
  };
  const directed = (directive: string | undefined): unknown[] =>
    patch.filter((item) => member(item, '$patch') === directive);
  const changes = directed(undefined);
  if (directed('replace').length > 0) return changes;

  const deleted = new Set(directed('delete').map(keyOf));
  const merged = current.filter((item) => !deleted.has(keyOf(item)));
  const before = positions(merged.map(keyOf));
  const places = new Map(before);
  for (const item of changes) {
    const place = places.get(keyOf(item)) ?? merged.length;
    places.set(keyOf(item), place);
    merged[place] = isRecord(item) ? applyStrategicPatch(merged[place], item, schema.items) : item;
  }

  // Items that the patch names take its order. Each of the others stays ahead of those that it was ahead of.
  const wanted = positions((isList(order) ? order : changes).map(keyOf));
  const named = merged.filter((item) => wanted.has(keyOf(item)));
  named.sort((a, b) => (wanted.get(keyOf(a)) ?? 0) - (wanted.get(keyOf(b)) ?? 0));
  const others = merged.filter((item) => !wanted.has(keyOf(item)));
  const result: unknown[] = [];
  let taken = 0;
  for (const item of named) {
    const place = before.get(keyOf(item)) ?? -1;
    while (taken < others.length && (before.get(keyOf(others[taken])) ?? Infinity) < place)
      result.push(others[taken++]);
    result.push(item);
  }
  return [...result, ...others.slice(taken)];
}

function positions(keys: readonly string[]): Map<string, number> {
  return new Map(keys.map((key, index) => [key, index] as const).reverse());
}
