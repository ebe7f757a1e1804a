import { isList, member } from '../model/json.ts';
import { canonicalJson } from '../model/json-text.ts';
import type { Schema } from './schema.ts';

/** The key of an item in a set or a keyed list. */
export function identityOf(item: unknown, list: Schema): unknown {
  const keys = list['x-kubernetes-list-map-keys'];
  return keys ? Object.fromEntries(keys.map((key) => [key, member(item, key)])) : item;
}

/** Finds the earlier value of a list's item. Only in a keyed list can that be known. */
export function earlierItems(list: Schema, old: unknown): (item: unknown) => unknown {
  if (list['x-kubernetes-list-type'] !== 'map' || !isList(old)) return () => undefined;
  const byKey = new Map(old.map((item) => [canonicalJson(identityOf(item, list)), item]));
  return (item) => byKey.get(canonicalJson(identityOf(item, list)));
}
