import type { WireObject } from '../client/wire-object.ts';
import { inParallel } from '../model/in-parallel.ts';
import { isSecret, type ServedKind } from '../model/kind.ts';
import { compareVersions, idOf, nameFromId, type ObjectName, type StoredObject } from '../model/object.ts';
import { changesSince, type ObjectEvent } from './catch-up.ts';
import { type Entry, uidOf, versionOf } from './entry.ts';
import type { Lister } from './lister.ts';
import { FETCHED_AT_ONCE } from './poller.ts';
import { everythingIn, matches, type Query } from './query.ts';
import { type Share, SharedRequests } from './shared-requests.ts';
import type { Store } from './store.ts';
import type { ClusterDeps } from './cluster-deps.ts';

/** A list that would bring more unrelated objects than this is replaced by asking for the recent changes. */
const MAX_UNRELATED = 100;

export interface LiveListsOwner {
  readonly kind: ServedKind;
  readonly store: Store;
  wantsWhole(): boolean;
  select(query: Query): Entry[];
  /** An upper bound on how many cached objects match. */
  count(query: Query): number;
  /** The resourceVersion up to which the store has every change in a namespace, or the empty string. */
  position(namespace: string): string;
  fetch(name: ObjectName, whole: boolean): Promise<void>;
  /** Calls `take`, which puts a reply into the store, and delays the wake-ups that it causes. */
  takeReply(take: () => void): void;
}

/** How a list of metadata differed from the store. */
export interface Comparison {
  readonly listed: ReadonlySet<string>;
  /** The objects that the store lacked, or had in an earlier version. */
  readonly newer: readonly Entry[];
}

/**
 * The requests that bring the store up to date for a reader: for `live`, for `ctx.confirm`, or while the watch is
 * broken. Readers with the same selector share them.
 */
export class LiveLists {
  readonly #lister: Lister;
  readonly #owner: LiveListsOwner;
  readonly #fetches: SharedRequests<void>;
  readonly #comparisons: SharedRequests<Comparison>;
  readonly #gets: SharedRequests<void>;
  readonly #catchUps: SharedRequests<ReadonlyMap<string, ObjectEvent> | undefined>;
  readonly #deps: ClusterDeps;

  constructor(lister: Lister, deps: ClusterDeps, owner: LiveListsOwner) {
    const { clock } = deps;
    this.#deps = deps;
    this.#gets = new SharedRequests(clock);
    this.#catchUps = new SharedRequests(clock);
    this.#lister = lister;
    this.#owner = owner;
    this.#fetches = new SharedRequests(clock);
    this.#comparisons = new SharedRequests(clock);
  }

  /** Lists the objects that match the query's labels and fields, and puts them into the store. */
  fetch(query: Query, wantsWhole: boolean): Promise<void> {
    const whole = wantsWhole || this.#owner.wantsWhole();
    const selector = this.#selectorOf(query, this.#fetches);
    const list = (): Promise<void> => this.#fetch(selector, whole || this.#owner.wantsWhole());
    return this.#fetches.join(JSON.stringify([selector, whole]), this, list).result;
  }

  /** Puts one object into the store, by a GET that begins after this call. Readers that ask together share the GET. */
  fetchOne(name: ObjectName, whole: boolean): Promise<void> {
    return this.#gets.join(`${idOf(name)} ${whole}`, this, () => this.#owner.fetch(name, whole)).result;
  }

  /** Whether a list for this query would bring many objects that do not match. The server selects reliably only by labels. */
  isMostlyUnrelated(query: Query): boolean {
    const { namespace, labels, fields, owner, index } = query;
    if (fields.length === 0 && owner === undefined && index === undefined) return false;
    return this.#owner.count({ namespace, labels, fields: [] }) - this.#owner.count(query) > MAX_UNRELATED;
  }

  /** Like `outdated`, but from the changes that the watch has yet to bring. It gives `undefined` if a list is needed. */
  async outdatedByChanges(query: Query): Promise<string[] | undefined> {
    const { kind, store } = this.#owner;
    const { namespace } = query;
    const catchUp = async (): Promise<ReadonlyMap<string, ObjectEvent> | undefined> => {
      const from = this.#owner.position(namespace);
      const events = from === '' ? undefined : await changesSince(this.#deps, { kind, namespace }, from);
      return this.#owner.position(namespace) === '' ? undefined : events;
    };
    const events = await this.#catchUps.join(namespace, this, catchUp).result;
    const isOutdated = ([id, { type, object }]: [string, ObjectEvent]): boolean => {
      const cached = store.get(id);
      const wasInList = cached !== undefined && matches(query, cached);
      if (type === 'DELETED') return wasInList;
      const latest = { object, whole: false, applied: undefined, rewritten: undefined };
      return (wasInList || matches(query, latest)) && !this.#holds(object.metadata);
    };
    return events && [...events].filter(isOutdated).map(([id]) => id);
  }

  /** Whether `compare` would share the lists of another reader. */
  isComparing(query: Query): boolean {
    return this.#comparisons.has(JSON.stringify(this.#selectorToCompare(query)));
  }

  /** Compares the store with a list of metadata. If the store holds only metadata, it is updated from that list. */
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

  /** The selector to send to the server, which cannot select by owner or index. */
  #selectorOf({ namespace, labels, fields }: Query, lists: SharedRequests<unknown>): Query {
    // The server may scan the whole namespace for each selector. If it is falling behind, one shared list of everything
    // costs it less.
    return lists.isServerBehind && !isSecret(this.#owner.kind)
      ? everythingIn(namespace)
      : { namespace, labels, fields };
  }

  /**
   * Secrets are compared without the field selector. The store may lack their fields, so it could not tell whether one
   * that the list lacks was deleted.
   */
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
    // A cached object that the list lacks was deleted or no longer matches. A GET tells which, unless the watch has
    // done so meanwhile.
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
      if (this.#owner.wantsWhole()) newer.push(store.incoming(wire, false).entry);
      else this.#take(wire, false, since);
    });
    return { listed, newer };
  }

  #take(wire: WireObject, whole: boolean, since: number): void {
    const { store } = this.#owner;
    this.#owner.takeReply(() => store.read(store.incoming(wire, whole), since));
  }

  /** Whether the store has this version of an object, or a later one. */
  #holds(metadata: StoredObject['metadata']): boolean {
    const held = this.#owner.store.get(idOf(metadata));
    if (!held || uidOf(held) !== metadata.uid || !this.#owner.kind.verbs.includes('watch')) return false;
    return compareVersions(metadata.resourceVersion, versionOf(held)) <= 0;
  }
}
