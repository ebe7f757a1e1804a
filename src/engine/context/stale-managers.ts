// Rewrites the entries of `managedFields` that keep a server-side apply from working. If one names an API version that
// the server can no longer convert to, an apply fails. Any other write then makes the server discard all managers, and
// the next apply gives every field to the manager `before-first-apply`.

import type { Entry } from '../../cache/entry.ts';
import { hasCode } from '../../client/api-error.ts';
import { entriesOf } from '../../client/managed-text.ts';
import { atVersion, isApplyOf, withoutFields } from '../../model/field-sets.ts';
import { deepEqual } from '../../model/json.ts';
import { BEFORE_FIRST_APPLY, type ManagedFields } from '../../model/managed-fields.ts';
import { type ApplyRequest, fetchWithManagers } from './clashes.ts';
import { send } from './send-write.ts';

/**
 * Whether an apply may have failed because the object cannot be converted to a manager's version. The server gives no
 * reason. Where the CRD has no conversion, its message is a bare list of the paths that do not fit that version.
 */
export function mayBeFailedConversion(error: unknown): boolean {
  return hasCode(error, 500) && /\bconver(?:t|sion)\b|^(?:errors:|\.)/.test(error.serverMessage);
}

/** Moves all managers to the version of the apply. Returns false if none had another. */
export function moveManagersToVersion(applying: ApplyRequest): Promise<boolean> {
  const { apiVersion } = applying.target.kind;
  return rewriteManagers(applying, (entries) => atVersion(entries, apiVersion, () => false));
}

/** Takes the manager's fields from `before-first-apply`, which would otherwise keep those that the apply drops. */
export async function stopSharingFields(applying: ApplyRequest, { applied }: Entry): Promise<void> {
  const { manager } = applying.desired;
  const shared = applied?.get(BEFORE_FIRST_APPLY);
  if (!shared || deepEqual(withoutFields(shared, applied?.get(manager)), shared)) return;
  await rewriteManagers(applying, (entries) => {
    const own = entries.find((entry) => isApplyOf(manager, entry))?.fieldsV1;
    return entries.map((entry) =>
      entry.manager === BEFORE_FIRST_APPLY ? { ...entry, fieldsV1: withoutFields(entry.fieldsV1, own) } : entry,
    );
  });
}

/** Gives the fields of other managers to that of the apply, as kubectl does when it goes over to server-side apply. */
export async function takeOverManagers(applying: ApplyRequest, former: readonly string[]): Promise<void> {
  const { manager } = applying.desired;
  await rewriteManagers(applying, (entries) => {
    // Once the object is ours, another manager of a former name is a writer like any other.
    const isOurs = entries.some((entry) => entry.manager === manager && !entry.subresource);
    const names = former.filter((name) => !isOurs || name === manager);
    const isFormer = (entry: ManagedFields): boolean => names.includes(entry.manager ?? '') && !entry.subresource;
    const renamed = entries.map((entry) => (isFormer(entry) ? { ...entry, manager, operation: 'Apply' } : entry));
    if (deepEqual(renamed, entries)) return renamed;
    return atVersion(renamed, applying.target.kind.apiVersion, (entry) => !isApplyOf(manager, entry));
  });
}

async function rewriteManagers(
  applying: ApplyRequest,
  change: (entries: readonly ManagedFields[]) => ManagedFields[],
): Promise<boolean> {
  const { scope, kindReader, target, desired } = applying;
  const latest = await fetchWithManagers(applying);
  if (!latest) return false;
  const { uid, resourceVersion } = latest.metadata;
  const entries = entriesOf(latest.metadata.managedFields);
  const managedFields = change(entries);
  if (deepEqual(managedFields, entries)) return false;
  const body = { metadata: { uid, resourceVersion, managedFields } };
  await send(scope, kindReader, { verb: 'patch', target, body, query: { fieldManager: desired.manager } });
  return true;
}
