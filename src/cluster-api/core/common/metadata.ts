// Reads and edits an object's metadata: its owners, its annotations and its times.

import type { Frozen, KubeObject, OwnerReference } from 'evenkeel';
import { CORE } from '../../api/parts.ts';

/** How messages name an object, such as `Machine a`. */
export function titleOf({ kind, metadata }: Frozen<KubeObject>): string {
  return `${kind} ${metadata.name}`;
}

export function isDeleting({ metadata }: Frozen<KubeObject>): boolean {
  return metadata.deletionTimestamp !== undefined;
}

export function hasAnnotation({ metadata }: Frozen<KubeObject>, key: string): boolean {
  return metadata.annotations?.[key] !== undefined;
}

export function createdAt({ metadata }: Frozen<KubeObject>): number {
  return Date.parse(metadata.creationTimestamp);
}

export function referenceTo({ apiVersion, kind, metadata: { name, uid } }: Frozen<KubeObject>): OwnerReference {
  return { apiVersion, kind, name, uid };
}

export function asController(owner: Frozen<KubeObject>): OwnerReference {
  return { ...referenceTo(owner), controller: true, blockOwnerDeletion: true };
}

export function controllerOf({ metadata }: Frozen<KubeObject>): Frozen<OwnerReference> | undefined {
  return metadata.ownerReferences?.find(({ controller }) => controller);
}

export function isControlledBy(object: Frozen<KubeObject>, owner: Frozen<KubeObject>): boolean {
  return controllerOf(object)?.uid === owner.metadata.uid;
}

/** The name of an object's controller, if that is of this core kind. */
export function controllerNamed(object: Frozen<KubeObject>, kind: string): string | undefined {
  const owner = controllerOf(object);
  return owner?.kind === kind && groupOf(owner) === groupOf(CORE) ? owner.name : undefined;
}

export function groupOf({ apiVersion }: { readonly apiVersion: string }): string {
  return apiVersion.slice(0, Math.max(0, apiVersion.indexOf('/')));
}

/** Whether two references have the same group, kind and name. The API version and the UID are ignored. */
export function isSameOwner(a: Frozen<OwnerReference>, b: Frozen<OwnerReference>): boolean {
  return a.kind === b.kind && a.name === b.name && groupOf(a) === groupOf(b);
}

/** Adds an owner to a draft, or brings its entry up to date. */
export function addOwner({ metadata }: KubeObject, owner: Frozen<OwnerReference>): void {
  const owners = (metadata.ownerReferences ??= []);
  const index = owners.findIndex((other) => isSameOwner(other, owner));
  owners[index < 0 ? owners.length : index] = { ...owners[index], ...owner };
}

/** Whether the object is being deleted with the `orphan` propagation policy. */
export function leavesOrphans({ metadata }: Frozen<KubeObject>): boolean {
  return metadata.finalizers?.includes('orphan') ?? false;
}
