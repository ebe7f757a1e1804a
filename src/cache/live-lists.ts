import type { WireObject } from '../client/wire-object.ts';
import type { Clock } from '../model/clock.ts';
import { inParallel } from '../model/in-parallel.ts';
import { isSecret, type ServedKind } from '../model/kind.ts';
import { compareVersions, idOf, nameFromId, type ObjectName, type StoredObject } from '../model/object.ts';
import { type Entry, uidOf, versionOf } from './entry.ts';
import type { Lister } from './lister.ts';
import { FETCHED_AT_ONCE } from './poller.ts';
import { everythingIn, matches, type Query } from './query.ts';
import { type Share, SharedLists } from './shared-lists.ts';
import type { Store } from './store.ts';

export interface LiveListsOwner {
  readonly kind: ServedKind;
  readonly store: Store;
  wantsWhole(): boolean;
  select(query: Query): Entry[];
  fetch(name: ObjectName, whole: boolean): Promise<void>;
  /** Does what puts a reply into the store. */
  takeReply(take: () => void): void;
}

/** How a list of metadata differed from the store. */
export interface Comparison {
  readonly listed: ReadonlySet<string>;
  /** The objects that the store lacked, or had in an earlier version. */
  readonly newer: readonly Entry[];
}

/** The lists that readers ask the server for, when the store will not do. Readers with one selector share them. */
export class LiveLists {
  readonly #lister: Lister;
  readonly #owner: LiveListsOwner;
  readonly #fetches: SharedLists<void>;
  readonly #comparisons: SharedLists<Comparison>;

  constructor(lister: Lister, clock: Clock, owner: LiveListsOwner) {
    this.#lister = lister;
    this.#owner = owner;
    this.#fetches = new SharedLists(clock);
    this.#comparisons = new SharedLists(clock);
  }

  /** Takes the objects that match the query's labels and fields into the store. */
  fetch(query: Query, wantsWhole: boolean): Promise<void> {
    const whole = wantsWhole || this.#owner.wantsWhole();
    const selector = this.#selectorOf(query, this.#fetches);
    const list = (): Promise<void> => this.#fetch(selector, whole || this.#owner.wantsWhole());
    return this.#fetches.join(JSON.stringify([selector, whole]), this, list).result;
  }

  /** Whether `compare` would share the lists of another reader. */
  isComparing(query: Query): boolean {
    return this.#comparisons.has(JSON.stringify(this.#selectorToCompare(query)));
  }

  /** Compares the store with a list of metadata. A store that holds no more than metadata takes the list in. */
  compare(query: Query, reader: object): Share<Comparison> {
    const selector = this.#selectorToCompare(query);
    const size = (): number => this.#owner.select(selector).length;
    return this.#comparisons.join(JSON.stringify(selector), reader, () => this.#compare(selector), size);
  }

  /** The ids of the objects that must be fetched before the store can answer a query as the server would. */
  outdated(query: Query, { listed, newer }: Comparison): string[] {
    const cached = new Set(this.#owner.select(query).map(({ object }) => idOf(object.metadata)));
    const changed = newer
      .filter((entry) => cached.has(idOf(entry.object.metadata)) || matches(query, entry))
      .filter(({ object }) => !this.#holds(object.metadata))
      .map(({ object }) => idOf(object.metadata));
    return [...changed, ...[...cached].filter((id) => !listed.has(id))];
  }

  close(): void {
    this.#fetches.close();
    this.#comparisons.close();
  }

  /** What the server is asked for. It knows no owners or indexes. */
  #selectorOf({ namespace, labels, fields }: Query, lists: SharedLists<unknown>): Query {
    // A server may read all of a namespace for each selector. Once it falls behind, more of those would keep it there.
    return lists.isServerBehind && !isSecret(this.#owner.kind)
      ? everythingIn(namespace)
      : { namespace, labels, fields };
  }

  /** The store may not know a Secret's fields, so it could not tell why one is left out of a list by them. */
  #selectorToCompare(query: Query): Query {
    return this.#selectorOf(isSecret(this.#owner.kind) ? { ...query, fields: [] } : query, this.#comparisons);
  }

  async #fetch(selector: Query, whole: boolean): Promise<void> {
    const { store } = this.#owner;
    const missing = new Set(this.#owner.select(selector).map(({ object }) => idOf(object.metadata)));
    const since = store.updates;
    await this.#lister.list(selector, whole, (wire) => {
      missing.delete(idOf(wire.metadata));
      this.#take(wire, whole, since);
    });
    // Each of these is gone or no longer matches; the list does not say which. The watch may have said so by now.
    const unexplained = this.#owner.select(selector).map(({ object }) => idOf(object.metadata));
    const names = unexplained.filter((id) => missing.has(id)).map(nameFromId);
    await inParallel(names, FETCHED_AT_ONCE, (name) => this.#owner.fetch(name, false));
  }

  async #compare(selector: Query): Promise<Comparison> {
    const { store } = this.#owner;
    const listed = new Set<string>();
    const newer: Entry[] = [];
    const since = store.updates;
    await this.#lister.list(selector, false, (wire) => {
      listed.add(idOf(wire.metadata));
      if (this.#holds(wire.metadata)) return;
      if (this.#owner.wantsWhole()) newer.push(store.arrival(wire, false).entry);
      else this.#take(wire, false, since);
    });
    return { listed, newer };
  }

  #take(wire: WireObject, whole: boolean, since: number): void {
    const { store } = this.#owner;
    this.#owner.takeReply(() => store.read(store.arrival(wire, whole), since));
  }

  /** Whether the store has this version of an object, or a later one. */
  #holds(metadata: StoredObject['metadata']): boolean {
    const held = this.#owner.store.entries.get(idOf(metadata));
    if (!held || uidOf(held) !== metadata.uid || !this.#owner.kind.verbs.includes('watch')) return false;
    return compareVersions(metadata.resourceVersion, versionOf(held)) <= 0;
  }
}
