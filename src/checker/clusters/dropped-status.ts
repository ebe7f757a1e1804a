import { deepEqual, member } from '../../model/json.ts';
import { patchChanges } from '../../model/merge-patch.ts';
import type { Edit } from '../item.ts';

/**
 * A server ignores the status in a write to an object whose kind has a status subresource. Given such a write and its
 * result, this gives the second write that it takes to store the status.
 */
export function droppedStatus(edit: Edit, result: () => unknown): Edit | undefined {
  const { status } = edit.body;
  // The status of a CRD is the server's own, though generated manifests often have one.
  if (
    edit.subresource ||
    status === undefined ||
    deepEqual(status, {}) ||
    edit.kind.kind === 'CustomResourceDefinition'
  )
    return undefined;
  if (!patchChanges(member(result(), 'status'), status)) return undefined;
  return { ...edit, verb: 'patch', subresource: 'status', body: { status } };
}
