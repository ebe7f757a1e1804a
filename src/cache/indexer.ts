import { MultiMap } from '../model/multi-map.ts';
import { fieldTexts } from '../model/selector.ts';
import type { Entry } from './entry.ts';
import { indexValues, isMetadataField, type Query } from './query.ts';
import type { Store } from './store.ts';
import type { Subscription } from './subscription.ts';

/** One way to file objects, such as by their labels. */
interface Family {
  readonly id: unknown;
  readonly termsOf: (entry: Entry) => readonly string[];
}

/** The objects, and the readers, under each term of a family. */
interface Lookup {
  readonly termsOf: Family['termsOf'];
  readonly objects: MultiMap<string>;
  readonly readers: MultiMap<Subscription>;
}

/** Every object that matches a query has one of these terms. */
interface Place {
  readonly lookup: Lookup;
  readonly terms: readonly string[];
}

const EVERYTHING: Family = { id: 'everything', termsOf: () => [''] };
const LABELS: Family = {
  id: 'labels',
  termsOf: ({ object }) => Object.entries(object.metadata.labels ?? {}).map(([key, value]) => `${key}=${value}`),
};
const LABEL_KEYS: Family = { id: 'label keys', termsOf: ({ object }) => Object.keys(object.metadata.labels ?? {}) };
const OWNERS: Family = {
  id: 'owners',
  termsOf: ({ object }) => object.metadata.ownerReferences?.map(({ uid }) => uid) ?? [],
};

/**
 * Files objects and list readers under the same terms. So a list costs what it finds, and an event costs the readers
 * that it may concern. A look-up is built when a query first needs it.
 */
export class Lookups {
  readonly #store: Pick<Store, 'all'>;
  readonly #metadataOnly: boolean;
  readonly #onIndexError: (id: Entry, error: unknown) => void;
  /** Those whose terms begin with the namespace, and those that span namespaces. */
  readonly #within = new Map<unknown, Lookup>();
  readonly #across = new Map<unknown, Lookup>();
  readonly #places = new Map<Subscription, Place>();

  /** With `metadataOnly`, the bodies of the objects are never all there, so nothing is filed by them. */
  constructor(store: Pick<Store, 'all'>, metadataOnly: boolean, onIndexError: (entry: Entry, error: unknown) => void) {
    this.#store = store;
    this.#metadataOnly = metadataOnly;
    this.#onIndexError = onIndexError;
  }

  get subscriptions(): Iterable<Subscription> {
    return this.#places.keys();
  }

  add(subscription: Subscription, query: Query): void {
    const place = this.#place(query);
    this.#places.set(subscription, place);
    for (const term of place.terms) place.lookup.readers.add(term, subscription);
  }

  remove(subscription: Subscription): void {
    const place = this.#places.get(subscription);
    this.#places.delete(subscription);
    for (const term of place?.terms ?? []) place?.lookup.readers.delete(term, subscription);
  }

  /** The ids of all objects that may match. */
  candidates(query: Query): Set<string> {
    const { lookup, terms } = this.#place(query);
    return new Set(terms.flatMap((term) => [...lookup.objects.get(term)]));
  }

  /** How many objects may match, at most. It does not visit them. */
  count(query: Query): number {
    const { lookup, terms } = this.#place(query);
    return terms.reduce((sum, term) => sum + lookup.objects.count(term), 0);
  }

  /** Adds all list readers whom an entry may concern. */
  collectReaders(entry: Entry | undefined, into: Set<Subscription>): void {
    if (!entry || this.#places.size === 0) return;
    for (const { termsOf, readers } of this.#all()) {
      for (const term of termsOf(entry)) for (const reader of readers.get(term)) into.add(reader);
    }
  }

  refile(id: string, before: Entry | undefined, after: Entry | undefined): void {
    if (this.#within.size + this.#across.size === 0) return;
    for (const { termsOf, objects } of this.#all()) {
      if (before) for (const term of termsOf(before)) objects.delete(term, id);
      if (after) for (const term of termsOf(after)) objects.add(term, id);
    }
  }

  /** Drops the look-ups that have no reader. */
  prune(): void {
    for (const lookups of [this.#within, this.#across]) {
      for (const [id, { readers }] of lookups) if (readers.size === 0) lookups.delete(id);
    }
  }

  #all(): Lookup[] {
    return [...this.#within.values(), ...this.#across.values()];
  }

  /** Of the places that hold all matches, the least crowded. */
  #place(query: Query): Place {
    const prefix = query.namespace === '' ? '' : `${query.namespace}/`;
    const places = this.#choices(query).map(([family, terms]) => ({
      lookup: this.#lookup(family, prefix !== ''),
      terms: terms.map((term) => prefix + term),
    }));
    const crowd = ({ lookup, terms }: Place): number =>
      terms.reduce((sum, term) => sum + lookup.objects.count(term) + lookup.readers.count(term), 0);
    return places.reduce((best, place) => (crowd(place) < crowd(best) ? place : best));
  }

  #choices({ labels, fields, owner, index }: Query): [Family, readonly string[]][] {
    const choices: [Family, readonly string[]][] = [];
    if (owner !== undefined) choices.push([OWNERS, [owner]]);
    if (index && (index.index.metadataOnly || !this.#metadataOnly)) {
      const termsOf = (entry: Entry): readonly string[] =>
        indexValues(index.index, entry, (error) => this.#onIndexError(entry, error));
      choices.push([{ id: index.index.values, termsOf }, [index.value]]);
    }
    for (const { key, operator, values } of labels) {
      if (operator === 'In') choices.push([LABELS, values.map((value) => `${key}=${value}`)]);
      if (operator === 'Exists') choices.push([LABEL_KEYS, [key]]);
    }
    for (const field of fields) {
      if (field.operator !== 'In' || (this.#metadataOnly && !isMetadataField(field))) continue;
      choices.push([
        { id: `field ${field.key}`, termsOf: ({ object }) => fieldTexts(object, field.key) },
        field.values,
      ]);
    }
    return choices.length > 0 ? choices : [[EVERYTHING, ['']]];
  }

  #lookup(family: Family, within: boolean): Lookup {
    const lookups = within ? this.#within : this.#across;
    let lookup = lookups.get(family.id);
    if (!lookup) {
      const prefixed = (entry: Entry): string[] =>
        family.termsOf(entry).map((term) => `${entry.object.metadata.namespace}/${term}`);
      lookup = { termsOf: within ? prefixed : family.termsOf, objects: new MultiMap(), readers: new MultiMap() };
      for (const [id, entry] of this.#store.all())
        for (const term of lookup.termsOf(entry)) lookup.objects.add(term, id);
      lookups.set(family.id, lookup);
    }
    return lookup;
  }
}
