import { deepEqual, isRecord, type JsonObject, member, setMember } from './json.ts';

/** Applies a JSON merge patch (RFC 7386). Neither argument changes; the result shares their parts. */
export function applyMergePatch(target: unknown, patch: unknown): unknown {
  if (!isRecord(patch)) return patch;
  const result: JsonObject = isRecord(target) ? { ...target } : {};
  for (const [key, value] of Object.entries(patch)) {
    if (value === null) delete result[key];
    else if (value !== undefined) setMember(result, key, applyMergePatch(member(result, key), value));
  }
  return result;
}

/** One merge patch with the members of both. Where they disagree, the second holds. */
export function joinMergePatches(first: JsonObject, second: JsonObject): JsonObject {
  const result = { ...first };
  for (const [key, value] of Object.entries(second)) {
    const earlier = member(first, key);
    setMember(result, key, isRecord(earlier) && isRecord(value) ? joinMergePatches(earlier, value) : value);
  }
  return result;
}

/** The merge patch that turns `from` into `to`, or `undefined` if they are equal. */
export function createMergePatch(from: object, to: object): JsonObject | undefined {
  let patch: JsonObject | undefined;
  for (const key of new Set([...Object.keys(from), ...Object.keys(to)])) {
    const [before, after] = [member(from, key), member(to, key)];
    if (deepEqual(before ?? null, after ?? null)) continue;
    const change = isRecord(before) && isRecord(after) ? createMergePatch(before, after) : (after ?? null);
    if (change !== undefined) setMember((patch ??= {}), key, change);
  }
  return patch;
}

/** The values that `target` has in the places that a merge patch writes. */
export function patchedPart(target: unknown, patch: unknown): unknown {
  if (!isRecord(patch) || !isRecord(target)) return target ?? null;
  return Object.fromEntries(Object.keys(patch).map((key) => [key, patchedPart(member(target, key), patch[key])]));
}

/** Whether a merge patch would change `target`. Removing members from a map that is absent changes nothing. */
export function patchChanges(target: unknown, patch: unknown): boolean {
  if (!isRecord(patch)) return !deepEqual(target ?? null, patch);
  const keys = Object.keys(patch);
  if (!isRecord(target) && ((target ?? null) !== null || keys.length === 0)) return true;
  return keys.some((key) => patchChanges(member(target, key), patch[key]));
}
