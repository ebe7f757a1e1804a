import type { Http } from '../../client/http.ts';
import { entriesOf } from '../../client/managed-text.ts';
import type { Target } from '../../client/target.ts';
import { type WireObject, wireObject } from '../../client/wire-object.ts';
import { sendWrite } from '../../client/write.ts';
import { isList, isRecord, type JsonObject, member, setMember } from '../../model/json.ts';
import { exactFormOf } from '../../model/large-integers.ts';
import { createMergePatch } from '../../model/merge-patch.ts';
import { FILE_MANAGER } from './names.ts';

export interface Removal {
  /** As it was written, with its nulls. */
  readonly manifest: object;
  /** What is applied, which has none. */
  readonly body: JsonObject;
  readonly existing: WireObject;
  /** Whether the apply alone would change nothing. */
  readonly isApplied: boolean;
}

/** What the nulls have removed. A field that no manager owns is a default, which the server would put back. */
type Removed = Set<'owned' | 'default'>;

/**
 * Removes from an object the fields that are null in its manifest, which an apply cannot do to those of other managers
 * or to defaults. The manifest's values go into the same patch, since a field may be valid only in place of another.
 */
export async function removeNulls(http: Http, target: Target, removal: Removal): Promise<WireObject> {
  const { manifest, body, existing, isApplied } = removal;
  const stored = exactFormOf(existing);
  const owners = entriesOf(existing.metadata.managedFields).map(({ fieldsV1 }) => fieldsV1);
  // As with kubectl, a null clears neither all annotations nor what the server sets.
  const { labels, annotations, finalizers, ownerReferences } = member(manifest, 'metadata') as JsonObject;
  const metadata = { labels, annotations: annotations ?? undefined, finalizers, ownerReferences };
  const nulls = { ...manifest, metadata, ...(target.kind.subresources.status && { status: undefined }) };
  const removed: Removed = new Set();
  const merged = merge(stored, body, nulls, owners, removed);
  if (!removed.has('owned') && (isApplied || removed.size === 0)) return existing;

  const send = async ({ metadata: { resourceVersion } }: WireObject, patch: JsonObject = {}): Promise<WireObject> =>
    wireObject(
      await sendWrite(http, {
        verb: 'patch',
        target,
        body: { ...patch, metadata: { ...(patch.metadata as JsonObject | undefined), resourceVersion } },
        query: { fieldManager: FILE_MANAGER, fieldValidation: 'Strict' },
      }),
    );
  const patched = await send(existing, createMergePatch(stored, merged as JsonObject));
  // The patch now owns what it set, and would keep those fields when a later manifest drops them.
  const entries = entriesOf(patched.metadata.managedFields);
  const others = entries.filter(({ manager, operation }) => manager !== FILE_MANAGER || operation !== 'Update');
  if (others.length === entries.length) return patched;
  return send(patched, { metadata: { managedFields: others.length > 0 ? others : [{}] } });
}

/** `owners` holds each manager's fields at this place. */
function merge(stored: unknown, body: unknown, nulls: unknown, owners: readonly unknown[], removed: Removed): unknown {
  if (isList(stored) && isList(body)) return mergeItems(stored, body, isList(nulls) ? nulls : [], owners, removed);
  if (!isRecord(stored) || !isRecord(body)) return body;
  const result = { ...stored };
  for (const [name, value] of Object.entries(body))
    setMember(result, name, merge(member(stored, name), value, member(nulls, name), at(owners, `f:${name}`), removed));
  for (const [name, value] of Object.entries(stored)) {
    if (value === null || member(nulls, name) !== null || member(body, name) !== undefined) continue;
    delete result[name];
    removed.add(at(owners, `f:${name}`).length > 0 ? 'owned' : 'default');
  }
  return result;
}

/** Merges list items by the keys that `managedFields` shows. A list without keys is left to the apply. */
function mergeItems(
  stored: readonly unknown[],
  body: readonly unknown[],
  nulls: readonly unknown[],
  owners: readonly unknown[],
  removed: Removed,
): readonly unknown[] {
  const parts = new Set(owners.filter(isRecord).flatMap((fields) => Object.keys(fields)));
  const keys = [...parts]
    .filter((part) => part.startsWith('k:'))
    .map((part) => ({ part, fields: Object.entries(JSON.parse(part.slice(2)) as JsonObject) }));
  if (keys.length === 0) return stored;
  const result = [...stored];
  for (const [index, item] of body.entries()) {
    // A manifest may leave out a part of the key that has a default, such as a port's protocol.
    const key = keys.find(({ fields }) => fields.every(([name, value]) => (member(item, name) ?? value) === value));
    const place = key
      ? stored.findIndex((each) => key.fields.every(([name, value]) => member(each, name) === value))
      : -1;
    if (key && place >= 0) result[place] = merge(stored[place], item, nulls[index], at(owners, key.part), removed);
    else result.push(item);
  }
  return result;
}

function at(owners: readonly unknown[], part: string): unknown[] {
  return owners.map((fields) => member(fields, part)).filter((fields) => fields !== undefined);
}
