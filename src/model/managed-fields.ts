import { deepEqual, isList, isRecord, type JsonObject, member } from './json.ts';
import { groupOf } from './kind.ts';
import type { StoredObject } from './object.ts';

/** An entry of `metadata.managedFields`. */
export interface ManagedFields {
  readonly manager?: string;
  readonly operation?: string;
  readonly apiVersion?: string;
  readonly subresource?: string;
  readonly time?: string;
  readonly fieldsV1?: JsonObject;
}

/** Groups whose objects are Go structs, which store an empty list as no list. */
const BUILT_IN_GROUP =
  /^(?:[a-z]*|(?:admissionregistration|apiextensions|apiregistration|certificates|coordination|discovery|events|flowcontrol\.apiserver|networking|node|rbac\.authorization|resource|scheduling|storage)\.k8s\.io)$/;

/** Stands for `k:{"uid":…}` with the UID of the object's first owner, which is all that tells siblings' fields apart. */
export const FIRST_OWNER = 'k:{"uid":""}';

/** What a comparison needs to know of the object as a whole. */
interface Whole {
  readonly isBuiltIn: boolean;
  readonly firstOwner: string | undefined;
}

/** No manager owns these. */
const UNOWNED = new Set(['name', 'namespace', 'uid', 'resourceVersion', 'creationTimestamp', 'generation']);

/**
 * Whether applying `manifest` would leave `live` as it is, given the fields that the manager owns there: it must own
 * just the fields of the manifest, and they must have the manifest's values. In doubt the answer is no.
 */
export function isApplied(manifest: JsonObject, live: StoredObject, owned: JsonObject | undefined): boolean {
  const { apiVersion, kind: _kind, metadata, ...wanted } = manifest;
  const entries = Object.entries(metadata as JsonObject).filter(([key]) => !UNOWNED.has(key));
  if (entries.length > 0) wanted.metadata = Object.fromEntries(entries);
  return mapHolds(wanted, live, owned ?? {}, {
    isBuiltIn: BUILT_IN_GROUP.test(groupOf(String(apiVersion))),
    firstOwner: live.metadata.ownerReferences?.[0]?.uid,
  });
}

function holds(want: unknown, have: unknown, owned: unknown, whole: Whole): boolean {
  if (!isRecord(owned)) {
    // Nobody owns an empty list with keys, nor a map that holds nothing else.
    if (isList(want)) return want.length === 0 && (have === undefined ? whole.isBuiltIn : deepEqual(have, want));
    return isRecord(want) && Object.keys(want).length > 0 && mapHolds(want, have, {}, whole);
  }
  if (partsOf(owned).length === 0) return deepEqual(want, have) || (have === undefined && isZero(want));
  if (isRecord(want)) return mapHolds(want, have, owned, whole);
  return isList(want) && isList(have) && listHolds(want, have, owned, whole);
}

function mapHolds(want: JsonObject, have: unknown, owned: JsonObject, whole: Whole): boolean {
  return (
    partsOf(owned).every((part) => member(want, part.slice(2)) !== undefined) &&
    Object.keys(want).every((key) => holds(want[key], member(have, key), owned[`f:${key}`], whole))
  );
}

function listHolds(want: readonly unknown[], have: readonly unknown[], owned: JsonObject, whole: Whole): boolean {
  const keyOf = (part: string): unknown =>
    part === FIRST_OWNER ? { uid: whole.firstOwner } : JSON.parse(part.slice(2));
  const unmatched = new Map(partsOf(owned).map((part) => [part, keyOf(part)]));
  if (unmatched.size !== want.length) return false;
  let position = -1;
  return want.every((item) => {
    for (const [part, key] of unmatched) {
      const keyed = part.startsWith('k:') && isRecord(key);
      // The server fills in a part of the key that has a default, such as a port's protocol.
      const isItem = (other: unknown): boolean =>
        keyed
          ? Object.keys(key).every((name) => (member(other, name) ?? key[name]) === key[name])
          : deepEqual(other, key);
      if (!isItem(item)) continue;
      const index = have.findIndex(isItem);
      if (index <= position || (keyed && !holds(item, have[index], owned[part], whole))) continue;
      position = index;
      return unmatched.delete(part);
    }
    return false;
  });
}

function partsOf(owned: JsonObject): string[] {
  return Object.keys(owned).filter((part) => part !== '.');
}

function isZero(value: unknown): boolean {
  return typeof value === 'object' && value !== null ? Object.keys(value).length === 0 : !value;
}

/** The manager, other than `self`, who most likely set the field at a path as `changedFields` writes it. */
export function managerOf(entries: readonly ManagedFields[], path: string, self: string): string | undefined {
  const others = entries.filter(({ manager }) => manager !== self);
  const owners = others.filter(({ fieldsV1 }) => owns(fieldsV1, path));
  // Whoever removed a field does not own it, so the latest writer is the best guess.
  const candidates = owners.length > 0 ? owners : others;
  return candidates.toSorted((a, b) => (a.time ?? '').localeCompare(b.time ?? '')).at(-1)?.manager;
}

function owns(fields: unknown, path: string): boolean {
  if (!isRecord(fields)) return false;
  if (path === '' || Object.keys(fields).length === 0) return true;
  const [, name, rest = ''] = /^\[([^\]]*)\]\.?(.*)$/.exec(path) ?? [];
  return partsOf(fields).some((part) => {
    if (name !== undefined) return part.includes(JSON.stringify(name)) && owns(fields[part], rest);
    const key = part.slice(2);
    const isPrefix = path.startsWith(key) && /^(?:$|[.[])/.test(path.slice(key.length));
    return isPrefix && owns(fields[part], path.slice(key.length).replace(/^\./, ''));
  });
}
