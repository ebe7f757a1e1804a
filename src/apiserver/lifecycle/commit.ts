import { toJson } from '../../model/json-text.ts';
import { isSameButForTimes } from '../ownership/track.ts';
import type { Resource } from '../resources/resource.ts';
import type { ApiObject } from '../schema/fields.ts';
import type { State } from '../state.ts';
import type { Stored } from '../storage/collection.ts';
import { unclassified } from '../wire/status.ts';

/** The largest object that etcd takes with its default settings. */
const MAX_STORED = 1.5 * 2 ** 20;

/** An object in a resource's version, if it exists. */
export function load({ store }: State, resource: Resource, namespace: string, name: string): Stored | undefined {
  const stored = store.collection(resource.id).get(namespace, name);
  return stored && resource.fromStorage(stored, store);
}

/** An object that is not stored, in the shape of one that is. */
export function unstored(object: ApiObject, { schema }: Pick<Resource, 'schema'>): Stored {
  return { object, json: toJson(object), schema };
}

/** The options of `commit`. */
export interface Commit {
  readonly dryRun?: boolean;
  readonly residue?: Stored['residue'];
}

/** Stores an object under a new version, unless that would change nothing, and gives what a read would now give. */
export function commit(
  { store, conversions }: State,
  resource: Resource,
  next: ApiObject,
  { dryRun, residue }: Commit = {},
): Stored {
  const { namespace = '', name = '' } = next.metadata;
  const before = store.collection(resource.id).get(namespace, name);
  const current = before?.object.metadata.resourceVersion;
  // The placeholder keeps the field's place among the others.
  const { object, schema } = resource.toStorage(
    {
      ...next,
      metadata: { ...next.metadata, resourceVersion: current ?? '0' },
    },
    store,
  );
  if (before && !residue && isSameButForTimes(object, before.object)) {
    if (!before.residue) return resource.fromStorage(before, store);
    object.metadata.managedFields = before.object.metadata.managedFields;
  }
  object.metadata.resourceVersion = dryRun ? current : String(store.revision + 1);
  const stored = { ...unstored(object, { schema }), residue };
  if (stored.json.length > MAX_STORED) throw unclassified('etcdserver: request is too large');
  // The attempt can be given up for a conversion webhook only until it has written.
  if (conversions) resource.fromStorage(stored, store);
  if (!dryRun) {
    for (const claim of (before && resource.rules.claims?.(before.object)) ?? []) store.claims.delete(claim);
    for (const claim of resource.rules.claims?.(object) ?? []) store.claims.add(claim);
    store.write(resource.id, namespace, name, stored);
  }
  return resource.fromStorage(stored, store);
}

/** Removes an object from the store. */
export function erase({ store }: State, resource: Resource, object: ApiObject): void {
  for (const claim of resource.rules.claims?.(object) ?? []) store.claims.delete(claim);
  store.write(resource.id, object.metadata.namespace ?? '', object.metadata.name ?? '', undefined);
}
