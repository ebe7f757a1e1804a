// The changes to `managedFields` that an apply to an existing object may need.

import type { Entry } from '../../cache/entry.ts';
import { type ApplyRequest, mayBeClash, takeOverClashes } from './clashes.ts';
import { mayBeFailedConversion, moveManagersToVersion, stopSharingFields, takeOverManagers } from './stale-managers.ts';

/** Comes before the apply, so that it can remove the fields that it no longer has. */
export async function prepareManagers(
  applying: ApplyRequest,
  existing: Entry,
  former: readonly string[],
): Promise<void> {
  if (former.length > 0) await takeOverManagers(applying, former);
  await stopSharingFields(applying, existing);
}

/** Comes after a failed apply. Returns whether it has changed something, so that another try may succeed. */
export async function repairManagers(applying: ApplyRequest, error: unknown, mayTakeOver: boolean): Promise<boolean> {
  if (mayBeFailedConversion(error) && (await moveManagersToVersion(applying))) return true;
  return mayTakeOver && mayBeClash(error) && takeOverClashes(applying, error);
}
