import { deepEqual, isList, isRecord, member } from './json.ts';

const BOOKKEEPING = new Set(['metadata.resourceVersion', 'metadata.generation']);

/**
 * The paths at which two versions of an object differ, such as `spec.containers[web].image`. A list whose items have
 * distinct names or types is followed by those, and a change of order is a change of the list. Any other list is one field.
 */
export function changedFields(before: unknown, after: unknown): string[] {
  const paths: string[] = [];
  compare(before, after, '', paths);
  return paths.filter((path) => !BOOKKEEPING.has(path));
}

function compare(before: unknown, after: unknown, path: string, paths: string[]): void {
  if (deepEqual(before, after)) return;
  const found = paths.length;
  if (isRecord(before ?? {}) && isRecord(after ?? {})) {
    for (const key of new Set([...Object.keys(before ?? {}), ...Object.keys(after ?? {})])) {
      compare(member(before, key), member(after, key), path ? `${path}.${key}` : key, paths);
    }
  } else {
    const [earlier, later] = [itemsByName(before ?? []), itemsByName(after ?? [])];
    if (earlier && later) {
      for (const name of new Set([...earlier.keys(), ...later.keys()])) {
        compare(earlier.get(name), later.get(name), `${path}[${name}]`, paths);
      }
    }
  }
  if (paths.length === found) paths.push(path);
}

function itemsByName(list: unknown): Map<string, unknown> | undefined {
  if (!isList(list)) return undefined;
  const items = new Map<string, unknown>();
  for (const item of list) {
    const name = member(item, 'name') ?? member(item, 'type');
    if (typeof name !== 'string' || items.has(name)) return undefined;
    items.set(name, item);
  }
  return items;
}
