import { formatFields, type Requirement } from '../model/selector.ts';
import { type Entry, uidOf } from './entry.ts';
import type { Lister } from './lister.ts';
import { isMetadataField, type Query } from './query.ts';
import type { Store } from './store.ts';

const SERVER_FIELDS = ['type', 'metadata.name', 'metadata.namespace'];

/** The selector for a list of whole Secrets that brings only those whose data the query needs, if there is one. */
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
 * Which Secrets a selector of `type` matches. The type is not in the metadata, but the server selects by it; so it can be
 * asked, with no data fetched. A Secret's type never changes, so the answer holds for as long as its UID does.
 */
export class SecretTypes {
  readonly #lister: Lister;
  readonly #store: Store;
  /** For each selector, whether it matches the Secret with a UID. */
  readonly #verdicts = new Map<string, Map<string | undefined, boolean>>();
  readonly #asking = new Map<string, Promise<void>>();

  constructor(lister: Lister, store: Store) {
    this.#lister = lister;
    this.#store = store;
  }

  rulesOut(query: Query, entry: Entry): boolean {
    return query.fields.length > 0 && this.#verdictsFor(query)?.get(uidOf(entry)) === false;
  }

  /** Whether the query selects by type, and one of these has a type that is not known. */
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
    if (this.#verdicts.size === 0) return;
    const used = new Set(queries.map((query) => formatFields(typeFieldsOf(query))));
    const uids = new Set(Array.from(this.#store.all(), ([, entry]) => uidOf(entry)));
    for (const [selector, verdicts] of this.#verdicts) {
      if (!used.has(selector)) this.#verdicts.delete(selector);
      else for (const uid of verdicts.keys()) if (!uids.has(uid)) verdicts.delete(uid);
    }
  }

  #verdictsFor(query: Query): ReadonlyMap<string | undefined, boolean> | undefined {
    return this.#verdicts.get(formatFields(typeFieldsOf(query)));
  }

  #unknown(query: Query, entries: readonly Entry[]): Entry[] {
    if (typeFieldsOf(query).length === 0) return [];
    const verdicts = this.#verdictsFor(query);
    return entries.filter((entry) => !entry.whole && !verdicts?.has(uidOf(entry)));
  }

  /** The entries were there before the list began, so one that it lacks has another type, or has gone for good. */
  async #ask(types: Requirement[], namespace: string, name: string | undefined, entries: Entry[]): Promise<void> {
    const named: Requirement[] = name === undefined ? [] : [{ key: 'metadata.name', operator: 'In', values: [name] }];
    const matching = new Set<string | undefined>();
    const query = { namespace, labels: [], fields: [...types, ...named] };
    await this.#lister.list(query, false, ({ metadata }) => matching.add(metadata.uid));
    const selector = formatFields(types);
    const verdicts = this.#verdicts.get(selector) ?? new Map<string | undefined, boolean>();
    this.#verdicts.set(selector, verdicts);
    for (const uid of [...matching, ...entries.map(uidOf)]) verdicts.set(uid, matching.has(uid));
  }
}
