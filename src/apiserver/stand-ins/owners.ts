import type { OwnerReference } from '../../model/object.ts';
import { matchesLabels } from '../../model/selector.ts';
import { selectorAt } from '../resources/built-in/checks.ts';
import type { ApiObject } from '../schema/fields.ts';

export function controllerOf({ metadata }: ApiObject): OwnerReference | undefined {
  return metadata.ownerReferences?.find(({ controller }) => controller);
}

/** The reference that makes an object the controller of another. */
export function referenceTo({ apiVersion, kind, metadata: { name = '', uid = '' } }: ApiObject): OwnerReference {
  return { apiVersion, kind, name, uid, controller: true, blockOwnerDeletion: true };
}

/** Whether an object's `spec.selector` matches another object. */
export function selects(object: ApiObject, other: ApiObject): boolean {
  const selector = selectorAt(object, 'spec.selector');
  return selector !== undefined && matchesLabels(selector, other.metadata.labels);
}

export function mayAdopt(object: ApiObject, other: ApiObject): boolean {
  return !controllerOf(other) && selects(object, other);
}
