import type { Index } from '../model/object-index.ts';
import type { StoredObject } from '../model/object.ts';
import { matchesFields, matchesLabels, type Requirement } from '../model/selector.ts';
import { type Entry, viewOf } from './entry.ts';

/** The selectors of a `ctx.list`. */
export interface Query {
  /** The empty string means all. */
  readonly namespace: string;
  readonly labels: readonly Requirement[];
  readonly fields: readonly Requirement[];
  /** The UID of an owner. */
  readonly owner?: string;
  readonly index?: { readonly index: Index<unknown>; readonly value: string };
}

/** The part of each object that a reader gets. */
export interface View {
  readonly metadataOnly: boolean;
  readonly select?: (object: StoredObject) => unknown;
}

/** The query for all objects of a namespace, or with the empty string of all. */
export function everythingIn(namespace: string): Query {
  return { namespace, labels: [], fields: [] };
}

export function isMetadataField({ key }: Requirement): boolean {
  return key.startsWith('metadata.');
}

/** Whether the query looks beyond metadata. */
export function needsWhole({ fields, index }: Query): boolean {
  return !fields.every(isMetadataField) || index?.index.metadataOnly === false;
}

/** Whether an entry matches. An entry without a body is judged by its metadata alone, so it may match too readily. */
export function matches(query: Query, entry: Entry): boolean {
  const { metadata } = entry.object;
  const { namespace, labels, fields, owner, index } = query;
  return (
    (namespace === '' || metadata.namespace === namespace) &&
    matchesLabels(labels, metadata.labels) &&
    matchesFields(entry.whole ? fields : fields.filter(isMetadataField), entry.object) &&
    (owner === undefined || (metadata.ownerReferences?.some(({ uid }) => uid === owner) ?? false)) &&
    (index === undefined ||
      (!entry.whole && !index.index.metadataOnly) ||
      indexValues(index.index, entry).includes(index.value))
  );
}

/**
 * The values of an entry in a user's index. If the index function throws, the entry has none, so that one bad object
 * does not break all lists.
 */
export function indexValues(
  index: Index<unknown>,
  entry: Entry,
  onError?: (error: unknown) => void,
): readonly string[] {
  if (!entry.whole && !index.metadataOnly) return [];
  try {
    const values = index.values(viewOf(entry, index.metadataOnly) as never);
    if (!Array.isArray(values)) throw new TypeError('it must return an array of strings');
    return values as readonly string[];
  } catch (error) {
    onError?.(error);
    return [];
  }
}

export function project(entry: Entry, { metadataOnly, select }: View): unknown {
  const object = viewOf(entry, metadataOnly);
  return select ? select(object) : object;
}
