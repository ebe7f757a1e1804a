import { createHash } from 'node:crypto';
import { UsageError } from '../../model/errors.ts';
import { idOf, type OwnerReference, type StoredObject } from '../../model/object.ts';
import type { Preconditions } from './options.ts';

export type Ownership = 'controller' | 'shared';

const MAX_MANAGER = 128;

/**
 * Builds the owner reference for a child in `namespace`. Throws if the reference would cross namespaces, because the
 * garbage collector would then delete the child.
 * It does what controller-runtime's `SetControllerReference` and `SetOwnerReference` do.
 */
export function ownerReferenceTo(
  owner: StoredObject,
  ownership: Ownership,
  child: string,
  namespace: string,
): OwnerReference {
  const { apiVersion, kind, metadata } = owner;
  if (metadata.namespace !== undefined && metadata.namespace !== namespace) {
    const why =
      namespace === ''
        ? 'a cluster-scoped object cannot have a namespaced owner'
        : 'an owner must be in the same namespace';
    throw new UsageError(
      `${child} cannot be owned by ${kind} ${idOf(metadata)}: ${why}; pass owner: false, and delete it in finalize`,
    );
  }
  const reference = { apiVersion, kind, name: metadata.name, uid: metadata.uid };
  return ownership === 'controller' ? { ...reference, controller: true, blockOwnerDeletion: true } : reference;
}

/**
 * Throws if applying would take over an object that belongs to somebody else. Otherwise returns preconditions that keep
 * this decision valid even if `existing` came from a stale cache.
 */
export function ownershipPreconditions(
  owner: StoredObject,
  ownership: Ownership,
  adopt: boolean,
  existing: StoredObject | undefined,
): Preconditions {
  // This makes the apply create-only: the server ignores the version when it creates, and rejects it if the object
  // exists.
  if (!existing) return { resourceVersion: '1' };
  const { uid, resourceVersion, ownerReferences = [] } = existing.metadata;
  const controller = ownerReferences.find((reference) => reference.controller);
  const isOurs = (reference: OwnerReference | undefined): boolean => reference?.uid === owner.metadata.uid;
  if (isOurs(controller) || (ownerReferences.some(isOurs) && (!controller || ownership === 'shared'))) return { uid };
  const child = `${existing.kind} ${idOf(existing.metadata)}`;
  if (controller) {
    const which = controller.kind === owner.kind && controller.name === owner.metadata.name ? 'an earlier ' : '';
    throw new Error(
      `${child} is controlled by ${which}${controller.kind} ${controller.name}; choose another name, or delete it`,
    );
  }
  if (ownership === 'shared' && ownerReferences.length > 0) return { uid };
  if (adopt) return { uid, resourceVersion };
  throw new Error(`${child} exists and is not ours; choose another name, or pass adopt: true to take it over`);
}

/**
 * Names the field manager for one owner of a shared object. Owners that shared one manager would remove each other's
 * owner references.
 */
export function sharedManager(controller: string, { kind, metadata }: StoredObject): string {
  const manager = `${controller}/${kind}/${idOf(metadata)}`;
  if (manager.length <= MAX_MANAGER) return manager;
  return `${manager.slice(0, MAX_MANAGER - 17)}-${createHash('sha256').update(manager).digest('hex').slice(0, 16)}`;
}
