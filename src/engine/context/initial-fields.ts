// `initial` hands fields over to other writers. Leaving such a field out of later applies would not do: server-side
// apply removes a field that its only owner leaves out. So the manager goes on applying the field's current value, until
// another writer has changed it and so become its owner.

import type { Entry } from '../../cache/entry.ts';
import { UsageError } from '../../model/errors.ts';
import { isRecord, type JsonObject, member } from '../../model/json.ts';
import { exactFormOf } from '../../model/large-integers.ts';

/** The manifest with the initial fields: all of them for a new object, and otherwise those that the manager still owns. */
export function withInitialFields<Body extends JsonObject>(
  body: Body,
  initial: JsonObject,
  existing: Entry | undefined,
  manager: string,
): Body {
  const created = merged(body, initial, '');
  if (!existing) return created as Body;
  const kept = stillOwned(initial, exactFormOf(existing.object), existing.applied?.get(manager));
  return (isRecord(kept) ? merged(body, kept, '') : body) as Body;
}

function merged(body: JsonObject, initial: JsonObject, path: string): JsonObject {
  const entries = Object.entries(initial).map(([key, value]) => {
    const given = member(body, key);
    if (given === undefined) return [key, value];
    if (isRecord(given) && isRecord(value)) return [key, merged(given, value, `${path}${key}.`)];
    throw new UsageError(`${path}${key} is both in the manifest and in "initial"; leave it out of one`);
  });
  return { ...body, ...(Object.fromEntries(entries) as JsonObject) };
}

/** The current values of those fields of `initial` that are in the field set. */
function stillOwned(initial: unknown, current: unknown, owned: unknown): unknown {
  if (!isRecord(owned)) return undefined;
  if (!isRecord(initial) || Object.keys(initial).length === 0) return current;
  // An atomic map is owned whole. Fields that were applied at another API version are unknown, so all count as owned.
  const isWhole = Object.keys(owned).every((part) => part === 'f:');
  const entries = Object.entries(initial)
    .map(([key, value]) => [key, stillOwned(value, member(current, key), isWhole ? {} : member(owned, `f:${key}`))])
    .filter(([, value]) => value !== undefined);
  return entries.length > 0 ? Object.fromEntries(entries) : undefined;
}
