import { uidOf } from '../../cache/entry.ts';
import type { Change } from '../../cache/tracking.ts';
import { deepEqual } from '../../model/json.ts';
import { isDeleting, type StoredObject } from '../../model/object.ts';

/** Whether a change creates, replaces or removes an object, or sets its deletion timestamp. */
export function isLifecycleChange({ before, after }: Change): boolean {
  return !before || !after || uidOf(before) !== uidOf(after) || isDeleting(before.object) !== isDeleting(after.object);
}

/** Whether the spec changed. For a kind without generations, any change outside metadata and status counts. */
export function changesSpec({ before, after }: Change): boolean {
  if (!before || !after) return true;
  const [earlier, later] = [before.object, after.object];
  if (later.metadata.generation !== undefined) return earlier.metadata.generation !== later.metadata.generation;
  // Of a Secret only the metadata is watched, so a change that does not show there was to its data.
  const part = (object: StoredObject): object =>
    before.whole && after.whole
      ? { ...object, metadata: undefined, status: undefined }
      : { ...object.metadata, resourceVersion: undefined };
  return deepEqual(part(earlier), part(later)) !== (before.whole && after.whole);
}
