import { formatFields, type Requirement } from '../model/selector.ts';
import { type Entry, uidOf } from './entry.ts';
import type { Lister } from './lister.ts';
import { isMetadataField, type Query } from './query.ts';
import type { Store } from './store.ts';

const SERVER_FIELDS = ['type', 'metadata.name', 'metadata.namespace'];

/**
 * A server-side selector that returns only Secrets whose data the query needs, or `undefined` if there is no such
 * selector.
 */
export function selectorFor({ namespace, labels, fields, owner, index }: Query): Query | undefined {
  const isServers = ({ key }: Requirement): boolean => SERVER_FIELDS.includes(key);
  const isNarrower = fields.some((field) => isMetadataField(field) && !isServers(field));
  if (isNarrower || owner !== undefined || index?.index.metadataOnly) return undefined;
  return { namespace, labels, fields: fields.filter(isServers) };
}

function typeFieldsOf({ fields }: Query): Requirement[] {
  return fields.filter(({ key }) => key === 'type');
}

/**
 * Remembers which Secrets match a field selector on `type`. Only the metadata of Secrets is watched, and that lacks the
 * type. But a list of metadata can select by type, so no data is fetched. The type is immutable, so each answer is kept
 * by UID.
 */
export class SecretTypes {
  readonly #lister: Lister;
  readonly #store: Store;
  /** For each selector, whether it matches, by the Secret's UID. */
  readonly #matchesByUid = new Map<string, Map<string | undefined, boolean>>();
  readonly #asking = new Map<string, Promise<void>>();

  constructor(lister: Lister, store: Store) {
    this.#lister = lister;
    this.#store = store;
  }

  rulesOut(query: Query, entry: Entry): boolean {
    return query.fields.length > 0 && this.#matchesFor(query)?.get(uidOf(entry)) === false;
  }

  /** Whether the query selects by type, and the type of one of the entries is not known yet. */
  isUnknown(query: Query, entries: readonly Entry[]): boolean {
    return this.#unknown(query, entries).length > 0;
  }

  /** Asks the server about those of the entries whose type is not known. */
  async learn(query: Query, entries: readonly Entry[]): Promise<void> {
    const selector = formatFields(typeFieldsOf(query));
    for (let unknown; (unknown = this.#unknown(query, entries)).length > 0;) {
      const only = unknown.length === 1 ? unknown[0]?.object.metadata : undefined;
      const namespace = only?.namespace ?? query.namespace;
      const key = JSON.stringify([selector, namespace, only?.name]);
      const asking =
        this.#asking.get(key) ??
        this.#ask(typeFieldsOf(query), namespace, only?.name, unknown).finally(() => this.#asking.delete(key));
      this.#asking.set(key, asking);
      await asking;
    }
  }

  /** Forgets the selectors that none of these queries has, and the Secrets that have gone. */
  prune(queries: readonly Query[]): void {
    if (this.#matchesByUid.size === 0) return;
    const used = new Set(queries.map((query) => formatFields(typeFieldsOf(query))));
    const uids = new Set(Array.from(this.#store.all(), ([, entry]) => uidOf(entry)));
    for (const [selector, matchesByUid] of this.#matchesByUid) {
      if (!used.has(selector)) this.#matchesByUid.delete(selector);
      else for (const uid of matchesByUid.keys()) if (!uids.has(uid)) matchesByUid.delete(uid);
    }
  }

  #matchesFor(query: Query): ReadonlyMap<string | undefined, boolean> | undefined {
    return this.#matchesByUid.get(formatFields(typeFieldsOf(query)));
  }

  #unknown(query: Query, entries: readonly Entry[]): Entry[] {
    if (typeFieldsOf(query).length === 0) return [];
    const matchesByUid = this.#matchesFor(query);
    return entries.filter((entry) => !entry.whole && !matchesByUid?.has(uidOf(entry)));
  }

  /**
   * The entries existed before the list began. So an entry that the list lacks has another type, or has been deleted.
   */
  async #ask(types: Requirement[], namespace: string, name: string | undefined, entries: Entry[]): Promise<void> {
    const named: Requirement[] = name === undefined ? [] : [{ key: 'metadata.name', operator: 'In', values: [name] }];
    const matching = new Set<string | undefined>();
    const query = { namespace, labels: [], fields: [...types, ...named] };
    await this.#lister.list(query, false, ({ metadata }) => matching.add(metadata.uid));
    const selector = formatFields(types);
    const matchesByUid = this.#matchesByUid.get(selector) ?? new Map<string | undefined, boolean>();
    this.#matchesByUid.set(selector, matchesByUid);
    for (const uid of [...matching, ...entries.map(uidOf)]) matchesByUid.set(uid, matching.has(uid));
  }
}
