// On a kind with no status subresource, a write to the status raises the generation. An `observedGeneration` in it would
// be out of date as soon as it was stored, and the next run would write it again, for ever.

import { isRecord, type JsonObject, listAt, member } from '../../model/json.ts';
import type { ServedKind } from '../../model/kind.ts';
import { applyMergePatch, patchChanges } from '../../model/merge-patch.ts';
import type { StoredObject } from '../../model/object.ts';

/** Whether a merge patch raises the object's generation by changing its status, and leaves its spec as it is. */
export function onlyStatusRaisesGeneration(kind: ServedKind, object: StoredObject, patch: JsonObject): boolean {
  if (kind.subresources.status || object.metadata.generation === undefined || !isRecord(patch.status)) return false;
  const changed = Object.keys(patch).filter(
    (key) => key !== 'metadata' && patchChanges(member(object, key), patch[key]),
  );
  return changed.length === 1 && changed[0] === 'status';
}

/**
 * Such a patch, with each `observedGeneration` that is up to date moved on to the generation that the patch makes. That
 * includes other writers' conditions, or two controllers of one object would each outdate the other's.
 */
export function withNextGeneration(object: StoredObject, patch: JsonObject): JsonObject {
  const status = applyMergePatch(member(object, 'status'), patch.status);
  return { ...patch, status: { ...(patch.status as JsonObject), ...movedOn(status, object) } };
}

/** The patch that the next run will make in place of this one, if nothing else changes. */
export function nextRunsPatch(object: StoredObject, patch: JsonObject): JsonObject {
  return { ...patch, status: { ...(patch.status as JsonObject), ...movedOn(patch.status, object) } };
}

/** The manifest to apply in place of one whose status tells the generation that the apply would outdate, if it does. */
export function appliedWithNextGeneration(
  kind: ServedKind,
  object: StoredObject,
  manifest: JsonObject,
): JsonObject | undefined {
  if (kind.subresources.status || object.metadata.generation === undefined) return undefined;
  return Object.keys(movedOn(manifest.status, object)).length > 0 ? nextRunsPatch(object, manifest) : undefined;
}

/** The fields of a status that hold the object's generation, with the next one in its place. */
function movedOn(status: unknown, { metadata: { generation = 0 } }: StoredObject): JsonObject {
  const isCurrent = (holder: unknown): holder is JsonObject => member(holder, 'observedGeneration') === generation;
  const next = { observedGeneration: generation + 1 };
  const conditions = listAt(status, 'conditions');
  return {
    ...(isCurrent(status) && next),
    ...(conditions.some(isCurrent) && {
      conditions: conditions.map((condition) => (isCurrent(condition) ? { ...condition, ...next } : condition)),
    }),
  };
}
