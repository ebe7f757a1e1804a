// The names by which findings and reports refer to objects and their fields.

import { type Entry, viewOf } from '../../cache/entry.ts';
import { inCluster } from '../../cache/cluster-deps.ts';
import type { Change } from '../../cache/tracking.ts';
import { type FieldChange, fieldChanges } from '../../model/changed-fields.ts';
import { identityOf, idOf, type StoredObject } from '../../model/object.ts';

/** Such as `ConfigMap default/page`. */
export function objectTitle({ kind, metadata }: StoredObject, cluster: Change['cluster']): string {
  return `${kind} ${idOf(metadata)}${inCluster(cluster)}`;
}

/** Like `objectTitle`, but the same for all objects whose names were generated from one prefix. */
export function familyTitle({ kind, metadata }: StoredObject, cluster: Change['cluster']): string {
  const { namespace, generateName, name } = metadata;
  return `${kind} ${idOf({ namespace, name: generateName ?? name })}${inCluster(cluster)}`;
}

/** Such as `ConfigMap objects in default`. */
export function kindTitle({ kind, metadata: { namespace } }: StoredObject, cluster: Change['cluster']): string {
  return `${kind} objects${namespace ? ` in ${namespace}` : ''}${inCluster(cluster)}`;
}

/** One field of one object. The empty path stands for the object's existence. */
export interface Field {
  /** The object's title, as `objectTitle` gives it. */
  readonly object: string;
  readonly path: string;
}

/** Such as `data.color of ConfigMap default/page`. */
export function fieldName({ object, path }: Field): string {
  return `${path || 'the existence'} of ${object}`;
}

/** Returns the changed fields, comparing only metadata if either entry has no more. The empty path stands for creation
 * or deletion.
 */
export function changesBetween(before: Entry | undefined, after: Entry | undefined): FieldChange[] {
  if (!before || !after) return before === after ? [] : [{ path: '', before: !!before, after: !!after }];
  const metadataOnly = !before.whole || !after.whole;
  return fieldChanges(viewOf(before, metadataOnly), viewOf(after, metadataOnly));
}

export function pathsBetween(before: Entry | undefined, after: Entry | undefined): string[] {
  return changesBetween(before, after).map(({ path }) => path);
}

/** The object that a change is about, in its latest known state. */
export function objectOf({ before, after }: Pick<Change, 'before' | 'after'>): StoredObject | undefined {
  return (after ?? before)?.object;
}

/** The identity of the object that has changed. */
export function identityIn(change: Change | undefined): string | undefined {
  const object = change && objectOf(change);
  return object && identityOf(object);
}

/** The first three of some names, and how many more there are. */
export function summarizeNames(names: Iterable<string>): string {
  const all = [...new Set(names)];
  return all.slice(0, 3).join(', ') + (all.length > 3 ? ` and ${all.length - 3} more` : '');
}

/** Names the fields that a change touched. For a Secret, whose data is not watched, there may be none. */
export function changedFieldNames(change: Change): string[] {
  const object = objectOf(change);
  if (!object) return [];
  const title = objectTitle(object, change.cluster);
  return pathsBetween(change.before, change.after).map((path) => fieldName({ object: title, path }));
}
