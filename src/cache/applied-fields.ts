import type { WireObject } from '../client/wire-object.ts';
import type { JsonObject } from '../model/json.ts';
import type { StoredObject } from '../model/object.ts';

/** For each manager that applied an object, the fields that it owns there, as JSON. */
export type AppliedFields = ReadonlyMap<string, string>;

/** Stands for the UID of the object's first owner, which is all that tells the fields of sibling objects apart. */
const OWNER = '\0';
/** Fields that were named in another version cannot be compared, so they stand as something that no manifest has. */
const INCOMPARABLE = '{"f:":{}}';
const MAX_SHARED = 256;

/** Keeps what it takes to skip an apply, and no more of `managedFields`. Objects of the same shape share one copy. */
export class AppliedFieldsPool {
  readonly #shared = new Map<string, AppliedFields>();

  of({ metadata }: WireObject, apiVersion: string): AppliedFields | undefined {
    const owner = metadata.ownerReferences?.[0]?.uid;
    const applied: [string, string][] = [];
    for (const entry of metadata.managedFields ?? []) {
      if (entry.operation !== 'Apply' || entry.subresource) continue;
      const fields = entry.apiVersion === apiVersion ? JSON.stringify(entry.fieldsV1 ?? {}) : INCOMPARABLE;
      applied.push([entry.manager ?? '', owner ? fields.replaceAll(owner, OWNER) : fields]);
    }
    if (applied.length === 0) return undefined;
    const id = applied.flat().join('\n');
    let shared = this.#shared.get(id);
    if (!shared) {
      if (this.#shared.size === MAX_SHARED) this.#shared.clear();
      this.#shared.set(id, (shared = new Map(applied)));
    }
    return shared;
  }
}

/** The fields of an object that a manager owns by applying them. */
export function fieldsAppliedBy(
  manager: string,
  object: StoredObject,
  applied: AppliedFields | undefined,
): JsonObject | undefined {
  const text = applied?.get(manager)?.replaceAll(OWNER, () => object.metadata.ownerReferences?.[0]?.uid ?? '');
  return text === undefined ? undefined : (JSON.parse(text) as JsonObject);
}
