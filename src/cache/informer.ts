import { hasCode } from '../client/api-error.ts';
import { getObject } from '../client/requests.ts';
import type { Cancel } from '../model/clock.ts';
import { messageOf } from '../model/errors.ts';
import { isSecret, type ServedKind } from '../model/kind.ts';
import { compareVersions, idOf, nameFromId, type ObjectName } from '../model/object.ts';
import { Subscribers } from './subscribers.ts';
import { DeferredWakes } from './deferred-wakes.ts';
import { type Entry, uidOf, versionOf, withoutBody } from './entry.ts';
import { type Reflector, type ReflectorOwner, isLasting, UNWATCHABLE_INTERVAL } from './reflector.ts';
import { Reflectors } from './reflectors.ts';
import { Lister } from './lister.ts';
import { LiveLists } from './live-lists.ts';
import { Lookups } from './indexer.ts';
import { Poller } from './poller.ts';
import { matches, type Query, type View } from './query.ts';
import { SchemaChanges } from './schema-changes.ts';
import { SecretTypes } from './secret-types.ts';
import { Store } from './store.ts';
import { distinctQueries, Subscription } from './subscription.ts';
import { GRACE } from './cluster-deps.ts';
import type { Change, Listener } from './tracking.ts';

export interface InformerOwner extends Pick<ReflectorOwner, 'deps' | 'reach' | 'abilities' | 'onDefinitionInDoubt'> {
  /** It has had no reader for a while. */
  onDeserted(): void;
}

/** How often an object is fetched when it may be got, and its kind's watch is forbidden or failing. */
const BLIND_INTERVAL = 4000;

/** Keeps the objects of one kind current for as long as somebody reads them. */
export class Informer {
  readonly kind: ServedKind;
  readonly store: Store;
  readonly reflectors: Reflectors;
  readonly live: LiveLists;
  readonly schema: SchemaChanges;
  /** Only Secrets have these. */
  readonly types: SecretTypes | undefined;
  readonly isWatchable: boolean;
  closed = false;
  readonly #owner: InformerOwner;
  readonly #lookups: Lookups;
  readonly #subscribers: Subscribers;
  readonly #deferred: DeferredWakes;
  readonly #poller: Poller;
  readonly #observers = new Set<(change: Change) => void>();
  /** The objects that we may not even get, which no poll need ask for. */
  readonly #unreadable = new Set<string>();
  /** For a kind that cannot be watched: when each object was last fetched. A doubt replaces the map. */
  #fetchedAt = new Map<string, number>();
  readonly #loads = new Map<string, Promise<void>>();
  #users = 0;
  #whole = false;
  /** The store is taking in the reply to a reader's request. */
  #isReading = false;
  /** The store may hold objects of shards that were given up. */
  #hasStrays = false;
  #tidying: Cancel | undefined;

  constructor(kind: ServedKind, owner: InformerOwner) {
    this.kind = kind;
    this.isWatchable = kind.verbs.includes('watch');
    this.#owner = owner;
    const { deps } = owner;
    const lister = new Lister(kind, deps);
    this.store = new Store(kind, {
      cluster: deps.remote,
      position: (namespace) => this.reflectors.find(namespace)?.position ?? '',
      doubt: (namespace) => this.doubt(namespace),
      onReplace: (id, before, after) => this.#lookups.refile(id, before, after),
      onChange: (change) => this.#tell(change),
    });
    this.#lookups = new Lookups(this.store, isSecret(kind), ({ object }, error) => {
      const { namespace, name } = object.metadata;
      const cause = isSecret(kind) ? undefined : messageOf(error);
      deps.log.error(`an index of ${kind.kind} fails on an object, which it therefore leaves out`, {
        namespace,
        name,
        cause,
      });
    });
    this.#subscribers = new Subscribers(this.#lookups, (id, readers) =>
      deps.activity.during(this.#examine(id, readers)),
    );
    this.#deferred = new DeferredWakes(deps.clock);
    this.types = isSecret(kind) ? new SecretTypes(lister, this.store) : undefined;
    this.live = new LiveLists(lister, deps, {
      kind,
      store: this.store,
      wantsWhole: () => this.#whole,
      select: (query) => this.select(query),
      count: (query) => this.#lookups.count(query),
      position: (namespace) => {
        const reflector = this.reflectors.find(namespace);
        return reflector?.trusted ? reflector.position : '';
      },
      fetch: (name, whole) => this.fetch(name, whole),
      takeReply: (take) => this.#takeReply(take),
    });
    this.schema = new SchemaChanges(kind, deps, () => {
      // A field that the old schema pruned may be welcome now.
      for (const [, entry] of this.store.all()) entry.rewritten = undefined;
    });
    this.#poller = new Poller(deps, this.isWatchable ? BLIND_INTERVAL : UNWATCHABLE_INTERVAL, {
      isNeeded: () =>
        this.isWatchable ? this.reflectors.all.some(({ isBlind }) => isBlind) : this.#subscribers.byId.size > 0,
      ids: () => this.#subscribers.byId.keys(),
      poll: (id) => this.#poll(id),
    });
    this.reflectors = new Reflectors(kind, {
      ...owner,
      store: this.store,
      lister,
      wantsWhole: () => this.#whole,
      onState: (reflector) => this.#onState(reflector),
      onReport: (id) => (id === undefined ? this.#deferred.releaseAll() : this.#deferred.release(id)),
      onWatchEnd: (isSuspect) => this.schema.check(isSuspect),
    });
    this.#tidySoon();
  }

  /** The name of its cluster, unless that is our own. */
  get cluster(): string | undefined {
    return this.#owner.deps.remote;
  }

  /** The cached version of an object. Unlike a read, this is not tracked, sends nothing, and may be out of date. */
  cached(id: string): Entry | undefined {
    return this.store.get(id);
  }

  /** Every cached object with its id, in no order. */
  allCached(): Iterable<[string, Entry]> {
    return this.store.all();
  }

  get size(): number {
    return this.store.size;
  }

  subscribe(listener: Listener, subject: string | Query, view: View): Subscription {
    const subscription = new Subscription(this, listener, subject, view);
    this.#subscribers.add(subscription);
    this.#users++;
    if (subscription.needsWhole) this.#wantWhole();
    if (!this.isWatchable && typeof subject === 'string') this.#poller.start();
    return subscription;
  }

  unsubscribe(subscription: Subscription): void {
    this.#subscribers.remove(subscription);
    this.#release();
  }

  /** Follows every object that the home feed covers. */
  observe(observer: (change: Change) => void, metadataOnly: boolean): Cancel {
    this.#observers.add(observer);
    this.#users++;
    if (!metadataOnly) this.#wantWhole();
    this.reflectors.home();
    return () => {
      if (this.#observers.delete(observer)) this.#release();
    };
  }

  /** Whether an entry matches, as far as is known without fetching more of it. */
  matches(query: Query, entry: Entry): boolean {
    return matches(query, entry) && !this.types?.rulesOut(query, entry);
  }

  /** The cached entries that match. */
  select(query: Query): Entry[] {
    const entries = [...this.#lookups.candidates(query)].map((id) => this.store.get(id));
    return entries.filter((entry): entry is Entry => entry !== undefined && this.matches(query, entry));
  }

  /** For a kind that cannot be watched: whether the store has what the latest poll said of an object. */
  isPolled(id: string): boolean {
    const age = this.#owner.deps.clock.now() - (this.#fetchedAt.get(id) ?? -Infinity);
    return age <= UNWATCHABLE_INTERVAL || this.#isListed(id);
  }

  /** Asks the server for one object, and takes the answer into the store. */
  async fetch(name: ObjectName, whole = this.#whole): Promise<void> {
    const id = idOf(name);
    const { store } = this;
    const [held, since, fetchedAt] = [store.get(id), store.updates, this.#fetchedAt];
    const pending = store.pendingRequests.begin(id);
    whole ||= this.#whole;
    try {
      const wire = await getObject(this.#owner.deps.http, { kind: this.kind, ...name }, !whole);
      if (!this.isWatchable) fetchedAt.set(id, this.#owner.deps.clock.now());
      this.#takeReply(() =>
        wire ? store.read(store.arrival(wire, whole), since, pending) : held && store.gone(id, uidOf(held)),
      );
      this.#unreadable.delete(id);
    } catch (error) {
      if (hasCode(error, 403)) this.#unreadable.add(id);
      throw error;
    } finally {
      store.pendingRequests.end(pending);
      this.#tidySoon();
    }
  }

  /** Like `fetch`, but it shares a request that is under way, and makes none if the store has what is needed by now. */
  async load(name: ObjectName, whole: boolean): Promise<void> {
    const id = idOf(name);
    const lacksBody = whole && this.store.get(id)?.whole === false;
    if (!lacksBody && (this.isWatchable || this.isPolled(id))) return;
    const key = `${id} ${whole}`;
    const load = this.#loads.get(key) ?? this.fetch(name, whole).finally(() => this.#loads.delete(key));
    this.#loads.set(key, load);
    await load;
  }

  /** Asks the server for the objects that match, and takes the answer into the store. */
  fetchAll(query: Query, whole: boolean): Promise<void> {
    return this.live.fetch(query, whole);
  }

  /** A write may have taken effect unseen, so reads go to the server until the kind has been listed again. */
  doubt(namespace: string): void {
    if (!this.isWatchable) this.#fetchedAt = new Map();
    for (const reflector of this.reflectors.all)
      if (reflector.target.namespace === '' || reflector.target.namespace === namespace) reflector.doubt();
  }

  /** This replica has fewer shards. What is still read of the others gets feeds of its own, and the rest is let go. */
  narrow(): void {
    if (!this.reflectors.isSharded) return;
    for (const namespace of this.#namespacesRead()) this.reflectors.for(namespace);
    this.#hasStrays = true;
    this.#tidySoon();
  }

  close(cause?: Change): void {
    this.closed = true;
    this.#tidying?.();
    this.#poller.stop();
    this.live.close();
    this.schema.close();
    this.reflectors.stop();
    this.#deferred.releaseAll();
    this.#subscribers.wakeAll(cause);
  }

  /** A Secret's data is fetched when it is read, and never watched. */
  #wantWhole(): void {
    if (this.#whole || isSecret(this.kind)) return;
    this.#whole = true;
    for (const reflector of this.reflectors.all) reflector.upgrade();
  }

  #takeReply(take: () => unknown): void {
    this.#isReading = true;
    try {
      take();
    } finally {
      this.#isReading = false;
      this.#tidySoon();
    }
  }

  #tell(change: Change): void {
    const { id, before, after, origin } = change;
    const isDeferred = this.#isReading && origin === undefined;
    if (!isDeferred) this.#deferred.release(id);
    this.#subscribers.tell(change, isDeferred ? this.#deferred : undefined);
    // Observers follow every real change at once. Only a reply that differs without one could keep them busy.
    const isSameObject = isDeferred && before && after && uidOf(before) === uidOf(after);
    const mayWait = isSameObject && !(this.isWatchable && compareVersions(versionOf(after), versionOf(before)) > 0);
    for (const observer of this.#observers) {
      if (mayWait) this.#deferred.add(id, observer, () => this.#observers.has(observer) && observer(change));
      else observer(change);
    }
  }

  /** Finds out as much about a changed Secret as it takes to tell whether its readers would see a difference. */
  async #examine(id: string, readers: () => Subscription[]): Promise<Entry | undefined> {
    // All readers of one change are known by the end of this turn.
    await Promise.resolve();
    for (;;) {
      for (const query of distinctQueries(readers())) {
        const entry = this.store.get(id);
        if (entry) await this.types?.learn(query, [entry]);
      }
      const entry = this.store.get(id);
      if (!entry || entry.whole || !readers().some((reader) => reader.covers(entry))) return entry;
      await this.load(nameFromId(id), true);
    }
  }

  #onState(reflector: Reflector): void {
    this.reflectors.merge(reflector);
    if (reflector.isBlind) this.#poller.start();
    if (reflector.listed && (reflector.state.is === 'forbidden' || isLasting(reflector.state)))
      this.#subscribers.wakeAll();
  }

  #isListed(id: string): boolean {
    return this.store.get(id) !== undefined && (this.reflectors.find(nameFromId(id).namespace)?.trusted ?? false);
  }

  async #poll(id: string): Promise<void> {
    const name = nameFromId(id);
    const isDue = this.isWatchable ? this.reflectors.find(name.namespace)?.isBlind : !this.#isListed(id);
    if (!isDue || this.#unreadable.has(id) || this.#owner.reach.outage !== undefined) return;
    await this.fetch(name);
    this.#deferred.release(id);
  }

  #release(): void {
    // The last reader starts a full period of grace.
    if (--this.#users === 0) {
      this.#tidying?.();
      this.#tidying = undefined;
    }
    this.#tidySoon();
  }

  #tidySoon(): void {
    if (!this.closed) this.#tidying ??= this.#owner.deps.clock.after(GRACE, () => this.#tidy());
  }

  #namespacesRead(): Set<string> {
    const subjects = this.#subscribers.all().map(({ subject }) => subject);
    return new Set(subjects.map((subject) => (typeof subject === 'string' ? nameFromId(subject) : subject).namespace));
  }

  /** The ids of the objects that these readers read, or might if their bodies matched. */
  #idsReadBy(readers: readonly Subscription[]): Set<string> {
    const ids = new Set(readers.map(({ subject }) => subject).filter((subject) => typeof subject === 'string'));
    for (const query of distinctQueries(readers)) {
      for (const id of this.#lookups.candidates(query)) {
        const entry = ids.has(id) ? undefined : this.store.get(id);
        if (entry && this.matches(query, withoutBody(entry))) ids.add(id);
      }
    }
    return ids;
  }

  /** Lets go of whatever has lost its last reader. */
  #tidy(): void {
    this.#tidying = undefined;
    if (this.#users === 0) return this.#owner.onDeserted();
    this.#lookups.prune();
    for (const ids of [this.#unreadable, this.#fetchedAt])
      for (const id of ids.keys()) if (this.#subscribers.byId.count(id) === 0) ids.delete(id);
    const [lister] = this.#lookups.subscriptions;
    if (!this.isWatchable && !lister && this.#observers.size === 0) this.reflectors.rest();
    const { all } = this.reflectors;
    if (this.#hasStrays || all.length !== 1 || !all[0]?.listed) {
      this.#hasStrays = false;
      const namespaces = this.#namespacesRead();
      this.reflectors.prune((namespace) => namespaces.has(namespace));
      const read = this.#idsReadBy(this.#subscribers.all());
      const isFed = (reflector?: Reflector): boolean =>
        reflector !== undefined && (reflector.listed || reflector.state.is !== 'forbidden');
      this.store.forget((id) => !isFed(this.reflectors.find(nameFromId(id).namespace)) && !read.has(id));
    }
    if (!this.types) return;
    const readers = this.#subscribers.all().filter(({ needsWhole }) => needsWhole);
    const read = this.#idsReadBy(readers);
    for (const [id, { whole }] of this.store.all()) if (whole && !read.has(id)) this.store.trim(id);
    this.types.prune(distinctQueries(readers));
  }
}
