import { hasCode } from '../client/api-error.ts';
import { getObject, listPages } from '../client/requests.ts';
import { type Cancel, jittered } from '../model/clock.ts';
import { messageOf } from '../model/errors.ts';
import { isSecret, type ServedKind } from '../model/kind.ts';
import { idOf, nameFromId, type ObjectName } from '../model/object.ts';
import { formatFields, formatLabels } from '../model/selector.ts';
import { Audience } from './audience.ts';
import { type Entry, uidOf, withoutBody } from './entry.ts';
import { type Feed, type FeedOwner, isLasting } from './feed.ts';
import { Feeds } from './feeds.ts';
import { Lookups } from './lookups.ts';
import { matches, type Query, type View } from './query.ts';
import { Refresh } from './refresh.ts';
import { Store } from './store.ts';
import { Subscription } from './subscription.ts';
import { GRACE } from './surroundings.ts';
import type { Change, Listener } from './tracking.ts';

export interface KindOwner extends Pick<FeedOwner, 'around' | 'reach' | 'abilities' | 'onDefinitionInDoubt'> {
  /** It has had no reader for a while. */
  onDeserted(): void;
}

/** How often an object is fetched when it can be got and not watched. */
const POLL_INTERVAL = 4000;
const MANY_LISTS = 4;
const SLOW_LIST = 1000;

/** Keeps the objects of one kind current for as long as somebody reads them. */
export class KindCache {
  readonly kind: ServedKind;
  readonly store: Store;
  readonly feeds: Feeds;
  closed = false;
  readonly #owner: KindOwner;
  readonly #lookups: Lookups;
  readonly #audience: Audience;
  readonly #observers = new Set<(change: Change) => void>();
  /** The objects that we may not even get, which no poll need ask for. */
  readonly #unreadable = new Set<string>();
  readonly #refreshes = new Map<string, { readonly refresh: Refresh; readonly since: number }>();
  #users = 0;
  #whole = false;
  /** The store may hold objects of shards that were given up. */
  #hasStrays = false;
  #tidying: Cancel | undefined;
  #polling: Cancel | undefined;

  constructor(kind: ServedKind, owner: KindOwner) {
    this.kind = kind;
    this.#owner = owner;
    const { around } = owner;
    this.store = new Store(kind, {
      cluster: around.remote,
      position: (namespace) => this.feeds.find(namespace)?.position ?? '',
      doubt: (namespace) => this.doubt(namespace),
      onReplace: (id, before, after) => this.#lookups.refile(id, before, after),
      onChange: (change) => {
        this.#audience.tell(change);
        for (const observer of this.#observers) observer(change);
      },
    });
    this.#lookups = new Lookups(this.store.entries, isSecret(kind), ({ object }, error) => {
      const { namespace, name } = object.metadata;
      const cause = isSecret(kind) ? undefined : messageOf(error);
      around.log.error(`an index of ${kind.kind} fails on an object, which it therefore leaves out`, {
        namespace,
        name,
        cause,
      });
    });
    this.#audience = new Audience(this.#lookups, (id) => around.activity.during(this.#loadWhole(nameFromId(id))));
    this.feeds = new Feeds(kind, {
      ...owner,
      store: this.store,
      wantsWhole: () => this.#whole,
      onState: (feed) => this.#onState(feed),
      onDefinitionInDoubt: () => {
        // A field that the old schema pruned may be welcome now.
        for (const entry of this.store.entries.values()) entry.rewritten = undefined;
        owner.onDefinitionInDoubt();
      },
    });
    this.#tidySoon();
  }

  /** The name of its cluster, unless that is our own. */
  get cluster(): string | undefined {
    return this.#owner.around.remote;
  }

  subscribe(listener: Listener, subject: string | Query, view: View): Subscription {
    const subscription = new Subscription(this, listener, subject, view);
    this.#audience.add(subscription);
    this.#users++;
    if (subscription.needsWhole) this.#wantWhole();
    return subscription;
  }

  unsubscribe(subscription: Subscription): void {
    this.#audience.remove(subscription);
    this.#release();
  }

  /** Follows every object that the home feed covers. */
  observe(observer: (change: Change) => void, metadataOnly: boolean): Cancel {
    this.#observers.add(observer);
    this.#users++;
    if (!metadataOnly) this.#wantWhole();
    this.feeds.home();
    return () => {
      if (this.#observers.delete(observer)) this.#release();
    };
  }

  /** The cached entries that match. */
  select(query: Query): Entry[] {
    const entries = [...this.#lookups.candidates(query)].map((id) => this.store.entries.get(id));
    return entries.filter((entry): entry is Entry => entry !== undefined && matches(query, entry));
  }

  /** Asks the server for one object, and takes the answer into the store. */
  async fetch(name: ObjectName, whole = this.#whole): Promise<void> {
    const id = idOf(name);
    const held = this.store.entries.get(id);
    const inquiry = this.store.inquiries.begin(id);
    whole ||= this.#whole;
    try {
      const wire = await getObject(this.#owner.around.http, { kind: this.kind, ...name }, !whole);
      if (wire) this.store.found(this.store.arrival(wire, whole), inquiry);
      else this.store.gone(id, uidOf(held));
      this.#unreadable.delete(id);
    } catch (error) {
      if (hasCode(error, 403)) this.#unreadable.add(id);
      throw error;
    } finally {
      this.store.inquiries.end(inquiry);
      this.#tidySoon();
    }
  }

  /**
   * Asks the server for the objects that match, and takes the answer into the store. The server knows no owners or
   * indexes, so queries that differ only in those share their lists.
   */
  fetchAll(query: Query, wantsWhole: boolean): Promise<void> {
    const whole = wantsWhole || this.#whole;
    // A server may read all of a namespace for each selector. Once it falls behind, more of those would keep it there.
    const shares = whole === this.#whole && this.#isServerBehind;
    const { namespace, labels, fields } = shares ? { namespace: query.namespace, labels: [], fields: [] } : query;
    const id = JSON.stringify([namespace, labels, fields, whole]);
    const load = (): Promise<void> => this.#list({ namespace, labels, fields }, whole || this.#whole);
    const pending = this.#refreshes.get(id) ?? {
      refresh: new Refresh(load, () => this.#refreshes.delete(id)),
      since: this.#owner.around.clock.now(),
    };
    this.#refreshes.set(id, pending);
    return pending.refresh.fresh();
  }

  get #isServerBehind(): boolean {
    const [oldest] = this.#refreshes.values();
    const now = this.#owner.around.clock.now();
    return this.#refreshes.size >= MANY_LISTS && now - (oldest?.since ?? now) >= SLOW_LIST;
  }

  async #list(query: Query, whole: boolean): Promise<void> {
    const missing = new Set(this.select(query).map(({ object }) => idOf(object.metadata)));
    const list = async (fieldSelector: string): Promise<void> => {
      const options = { metadataOnly: !whole, query: { labelSelector: formatLabels(query.labels), fieldSelector } };
      for await (const page of listPages(
        this.#owner.around.http,
        { kind: this.kind, namespace: query.namespace },
        options,
      )) {
        for (const wire of page.items) {
          missing.delete(idOf(wire.metadata));
          this.store.found(this.store.arrival(wire, whole));
        }
      }
    };
    try {
      await list(formatFields(query.fields));
    } catch (error) {
      // The cache selects by any field, and the server by only a few.
      if (!hasCode(error, 400) || query.fields.length === 0) throw error;
      await list('');
    } finally {
      this.#tidySoon();
    }
    // Each of these is gone or no longer matches; the list does not say which.
    for (const id of missing) await this.fetch(nameFromId(id), whole);
  }

  /** A write may have taken effect unseen, so reads go to the server until the kind has been listed again. */
  doubt(namespace: string): void {
    for (const feed of this.feeds.all)
      if (feed.target.namespace === '' || feed.target.namespace === namespace) feed.doubt();
  }

  /** This replica has fewer shards. What is still read of the others gets feeds of its own, and the rest is let go. */
  narrow(): void {
    if (!this.feeds.isSharded) return;
    for (const namespace of this.#namespacesRead()) this.feeds.for(namespace);
    this.#hasStrays = true;
    this.#tidySoon();
  }

  close(cause?: Change): void {
    this.closed = true;
    this.#tidying?.();
    this.#polling?.();
    this.feeds.stop();
    this.#audience.wakeAll(cause);
  }

  /** A Secret's data is fetched when it is read, and never watched. */
  #wantWhole(): void {
    if (this.#whole || isSecret(this.kind)) return;
    this.#whole = true;
    for (const feed of this.feeds.all) feed.upgrade();
  }

  async #loadWhole(name: ObjectName): Promise<Entry | undefined> {
    for (;;) {
      const entry = this.store.entries.get(idOf(name));
      if (!entry || entry.whole) return entry;
      await this.fetch(name, true);
    }
  }

  #onState(feed: Feed): void {
    this.feeds.merge(feed);
    if (feed.isBlind) this.#pollSoon();
    if (feed.listed && (feed.state.is === 'forbidden' || isLasting(feed.state))) this.#audience.wakeAll();
  }

  #pollSoon(): void {
    const { clock, random } = this.#owner.around;
    if (!this.closed) this.#polling ??= clock.after(jittered(POLL_INTERVAL, random), () => void this.#poll());
  }

  async #poll(): Promise<void> {
    for (const id of this.#audience.byId.keys()) {
      const name = nameFromId(id);
      if (this.closed || this.#owner.reach.outage !== undefined) break;
      if (this.#unreadable.has(id) || !this.feeds.find(name.namespace)?.isBlind) continue;
      await this.fetch(name).catch(() => undefined);
    }
    this.#polling = undefined;
    if (this.feeds.all.some(({ isBlind }) => isBlind)) this.#pollSoon();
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
    if (!this.closed) this.#tidying ??= this.#owner.around.clock.after(GRACE, () => this.#tidy());
  }

  #namespacesRead(): Set<string> {
    const subjects = this.#audience.all().map(({ subject }) => subject);
    return new Set(subjects.map((subject) => (typeof subject === 'string' ? nameFromId(subject) : subject).namespace));
  }

  /** Lets go of whatever has lost its last reader. */
  #tidy(): void {
    this.#tidying = undefined;
    if (this.#users === 0) return this.#owner.onDeserted();
    this.#lookups.prune();
    for (const id of this.#unreadable) if (this.#audience.byId.count(id) === 0) this.#unreadable.delete(id);
    const readers = (id: string): Subscription[] => {
      const entry = this.store.entries.get(id);
      return [...this.#audience.of(id, entry)].filter(
        (reader) => reader.covers(entry && withoutBody(entry)) || reader.subject === id,
      );
    };
    const { all } = this.feeds;
    if (this.#hasStrays || all.length !== 1 || !all[0]?.listed) {
      this.#hasStrays = false;
      const read = this.#namespacesRead();
      this.feeds.prune((namespace) => read.has(namespace));
      const isFed = (feed?: Feed): boolean => feed !== undefined && (feed.listed || feed.state.is !== 'forbidden');
      this.store.forget((id) => !isFed(this.feeds.find(nameFromId(id).namespace)) && readers(id).length === 0);
    }
    if (!isSecret(this.kind)) return;
    for (const [id, { whole }] of this.store.entries)
      if (whole && !readers(id).some(({ needsWhole }) => needsWhole)) this.store.trim(id);
  }
}
