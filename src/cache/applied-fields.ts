import { entriesOf, ManagedText } from '../client/managed-text.ts';
import type { WireObject } from '../client/wire-object.ts';
import type { JsonObject } from '../model/json.ts';
import { BEFORE_FIRST_APPLY, FIRST_OWNER, type ManagedFields } from '../model/managed-fields.ts';

/**
 * The fields of an object that each field manager owns through server-side apply, and those of `BEFORE_FIRST_APPLY`. The
 * UID of the object's first owner is replaced by `FIRST_OWNER`, so that siblings can share one copy.
 */
export type AppliedFields = ReadonlyMap<string, JsonObject>;

/**
 * Fields that were applied at another API version cannot be compared with ours. This stands in for them, and equals no
 * manifest.
 */
const INCOMPARABLE = { 'f:': {} };
const FIRST_OWNER_JSON = JSON.stringify(FIRST_OWNER);
const TIME = /"time":"[^"]*"/g;
const MAX_SHARED = 256;

/**
 * Extracts from `managedFields` the part that is needed to skip an apply. Objects with the same fields share one copy.
 */
export class AppliedFieldsPool {
  readonly #shared = new Map<string, AppliedFields | undefined>();

  of({ metadata: { managedFields, ownerReferences } }: WireObject, apiVersion: string): AppliedFields | undefined {
    const owner = ownerReferences?.[0]?.uid;
    const ofEntries = (): AppliedFields | undefined => {
      const applied = appliedIn(entriesOf(managedFields), apiVersion);
      if (applied.length === 0) return undefined;
      const text = anonymous(JSON.stringify(applied), owner);
      return this.#share(text, () => new Map(JSON.parse(text) as typeof applied));
    };
    if (!(managedFields instanceof ManagedText)) return ofEntries();
    // Children of one controller differ only in their owner's UID and their timestamps, so only the first is parsed.
    const { text } = managedFields;
    return text.includes('"Apply"') ? this.#share(anonymous(text, owner).replaceAll(TIME, ''), ofEntries) : undefined;
  }

  #share(id: string, make: () => AppliedFields | undefined): AppliedFields | undefined {
    let shared = this.#shared.get(id);
    if (!shared) {
      if (this.#shared.size >= MAX_SHARED) this.#shared.clear();
      this.#shared.set(id, (shared = make()));
    }
    return shared;
  }
}

function appliedIn(entries: readonly ManagedFields[], apiVersion: string): [manager: string, fields: JsonObject][] {
  return entries
    .filter(
      ({ manager, operation, subresource }) =>
        (operation === 'Apply' || manager === BEFORE_FIRST_APPLY) && !subresource,
    )
    .map((entry) => [entry.manager ?? '', entry.apiVersion === apiVersion ? (entry.fieldsV1 ?? {}) : INCOMPARABLE]);
}

function anonymous(json: string, owner: string | undefined): string {
  return owner ? json.replaceAll(`"k:{\\"uid\\":\\"${owner}\\"}"`, FIRST_OWNER_JSON) : json;
}
