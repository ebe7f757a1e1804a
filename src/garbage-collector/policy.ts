import type { DeleteOptions, Frozen, KubeObject, OwnerReference } from 'evenkeel';

export type Metadata = Frozen<KubeObject>;
export type Reference = Frozen<OwnerReference>;

export const ORPHAN = 'orphan';
export const FOREGROUND = 'foregroundDeletion';

/** An owner is `waiting` during a foreground deletion, in which its dependents must be deleted first. */
export type OwnerState = 'alive' | 'waiting' | 'absent';

export type Decision =
  | { readonly is: 'keep' }
  /** Some owner still exists. Remove the references to these others. */
  | { readonly is: 'detach'; readonly uids: readonly string[] }
  | { readonly is: 'delete'; readonly awaited: boolean };

export function groupOf(apiVersion: string): string {
  return apiVersion.split('/').at(-2) ?? '';
}

export function isWaiting({ metadata }: Metadata): boolean {
  return metadata.deletionTimestamp !== undefined && (metadata.finalizers?.includes(FOREGROUND) ?? false);
}

/** The state of an owner, given the object that has the reference's name. */
export function stateOf(reference: Reference, found: Metadata): OwnerState {
  if (found.metadata.uid !== reference.uid) return 'absent';
  return isWaiting(found) ? 'waiting' : 'alive';
}

export function decide(owners: readonly { readonly uid: string; readonly state: OwnerState }[]): Decision {
  const living = new Set(owners.filter(({ state }) => state === 'alive').map(({ uid }) => uid));
  if (owners.length > 0 && living.size === 0)
    return { is: 'delete', awaited: owners.some(({ state }) => state === 'waiting') };
  // Two references may share a UID, one of them under a wrong name. The right one must stay.
  const uids = owners.map(({ uid }) => uid).filter((uid) => !living.has(uid));
  return uids.length === 0 ? { is: 'keep' } : { is: 'detach', uids };
}

/** The policy that an object's own finalizers ask for. */
export function ownPolicy({ metadata: { finalizers = [] } }: Metadata): DeleteOptions['propagation'] {
  if (finalizers.includes(ORPHAN)) return 'Orphan';
  return finalizers.includes(FOREGROUND) ? 'Foreground' : 'Background';
}

export function blocks(dependent: Metadata, owner: Metadata): boolean {
  const { ownerReferences = [] } = dependent.metadata;
  return ownerReferences.some(({ uid, blockOwnerDeletion }) => uid === owner.metadata.uid && blockOwnerDeletion);
}
