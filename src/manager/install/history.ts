import { createHash } from 'node:crypto';
import { isRecord, type JsonObject, listAt, member, textAt } from '../../model/json.ts';
import { DEFINITIONS } from './names.ts';

const MAX_DEFINITIONS = 50;
/** A suffix on the hash of a definition whose validation was once installed in full. */
const ENFORCED = '!';

function hashOf(crd: JsonObject): string {
  const schemas = listAt(crd.spec, 'versions').map((version) => [textAt(version, 'name'), member(version, 'schema')]);
  const text = JSON.stringify(Object.fromEntries(schemas), (_, value: unknown) => {
    if (typeof value === 'bigint') return Number(value);
    return isRecord(value) ? Object.fromEntries(Object.entries(value).toSorted(([a], [b]) => (a < b ? -1 : 1))) : value;
  });
  return createHash('sha256').update(text).digest('hex').slice(0, 12);
}

/**
 * The definitions that have been installed in a CRD, oldest first, as its annotation records them. It tells an upgrade
 * from a rollback.
 */
export class History {
  readonly #entries: readonly string[];
  readonly #hash: string;

  constructor(installed: JsonObject | undefined, wanted: JsonObject) {
    const recorded = textAt(member(installed?.metadata, 'annotations'), DEFINITIONS);
    // A CRD with no record is its own first definition.
    this.#entries = recorded ? recorded.split(',') : installed ? [hashOf(installed) + ENFORCED] : [];
    this.#hash = hashOf(wanted);
  }

  get isOlder(): boolean {
    return this.#entries.slice(0, -1).some((entry) => entry.startsWith(this.#hash));
  }

  /** Whether this definition is the newest, and all of its validation has been enforced before. */
  get mayRestore(): boolean {
    return this.#entries.at(-1) === this.#hash + ENFORCED;
  }

  /** The CRD with a record in which the definition is the newest. */
  asNewest(crd: JsonObject, isEnforced: boolean): JsonObject {
    const others = this.#entries.filter((entry) => !entry.startsWith(this.#hash));
    return withRecord(crd, [...others, this.#hash + (isEnforced ? ENFORCED : '')]);
  }

  /** The CRD with the record as it was. */
  unchanged(crd: JsonObject): JsonObject {
    return withRecord(crd, this.#entries);
  }
}

function withRecord(crd: JsonObject, entries: readonly string[]): JsonObject {
  const metadata = crd.metadata as JsonObject;
  const record = entries.slice(-MAX_DEFINITIONS).join(',');
  return {
    ...crd,
    metadata: { ...metadata, annotations: { ...(metadata.annotations as JsonObject), [DEFINITIONS]: record } },
  };
}
