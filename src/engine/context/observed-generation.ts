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
 * Adds to a status patch, so that each `observedGeneration` that is current now is still current after the patch raises
 * the generation. Other writers' conditions are included; otherwise two controllers would keep outdating each other's
 * conditions.
 */
export function withNextGeneration(object: StoredObject, patch: JsonObject): JsonObject {
  const status = applyMergePatch(member(object, 'status'), patch.status);
  return { ...patch, status: { ...(patch.status as JsonObject), ...movedOn(status, object) } };
}

/** Predicts the patch that the next run will send if nothing else changes, so that it can be skipped. */
export function nextRunsPatch(object: StoredObject, patch: JsonObject): JsonObject {
  return { ...patch, status: { ...(patch.status as JsonObject), ...movedOn(patch.status, object) } };
}

/**
 * If the manifest's status holds the current generation, returns a copy that holds the generation after the apply.
 * Otherwise returns undefined.
 */
export function appliedWithNextGeneration(
  kind: ServedKind,
  object: StoredObject,
  manifest: JsonObject,
): JsonObject | undefined {
  if (kind.subresources.status || object.metadata.generation === undefined) return undefined;
  return Object.keys(movedOn(manifest.status, object)).length > 0 ? nextRunsPatch(object, manifest) : undefined;
}

/** Returns the status fields that hold the current generation, with that generation raised by one. */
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
