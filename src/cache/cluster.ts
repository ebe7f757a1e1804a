import { isUnserved } from '../client/api-error.ts';
import { WriteTimeouts } from '../client/write-timeouts.ts';
import { type Cancel, sleep } from '../model/clock.ts';
import { deepEqual } from '../model/json.ts';
import { groupKind, kind, type Kind, kindId, type ServedKind } from '../model/kind.ts';
import { Waiting } from '../model/waiting.ts';
import { Catalog } from './catalog.ts';
import { HomeRequests } from './home-requests.ts';
import { KindCache } from './kind-cache.ts';
import { deniedAccess, forbidden, Permissions } from './permissions.ts';
import { Reachability } from './reachability.ts';
import { RemoteRequests } from './remote-requests.ts';
import { clusterTitle, type Surroundings } from './surroundings.ts';
import type { Change, Reader } from './tracking.ts';

/** A kind appears when an object of one of these does. */
const DEFINING_KINDS = [
  kind('apiextensions.k8s.io/v1', 'CustomResourceDefinition'),
  kind('apiregistration.k8s.io/v1', 'APIService'),
];

const DRAIN_LIMIT = 2000;
const DRAIN_STEP = 50;

/** One cluster as all its readers share it: its kinds, their caches, and the obstacles that can be waited out. */
export class Cluster {
  readonly around: Surroundings;
  readonly reach: Reachability;
  readonly permissions: Permissions;
  readonly writeTimeouts: WriteTimeouts;
  readonly #catalog: Catalog;
  readonly #caches = new Map<string, KindCache>();
  readonly #abilities = { streamsLists: true, pagedKinds: new Set<string>() };
  readonly #life = new AbortController();
  readonly #remote: RemoteRequests | undefined;
  readonly #requests: HomeRequests | RemoteRequests;

  constructor(around: Surroundings) {
    this.around = around;
    this.writeTimeouts = new WriteTimeouts(around.clock, around.http.caution.timeout);
    this.reach = new Reachability(around);
    this.#remote = around.remote === undefined ? undefined : new RemoteRequests(around, this.reach);
    this.#requests = this.#remote ?? new HomeRequests(around.http.throttle);
    this.permissions = new Permissions(around, this.reach);
    this.#catalog = new Catalog(around, this.reach, {
      watchDefinitions: (onChange) => this.#watchDefinitions(onChange),
      beforeLoss: (kinds) => this.#drain(kinds),
      onChange: () => this.#dropUnserved(),
    });
    this.reach.changed.follow({
      wake: () => {
        if (this.reach.outage === undefined) return;
        for (const cache of this.#caches.values()) for (const feed of cache.feeds.all) feed.disconnect();
        if (this.#remote) around.http.abortAll(this.reach.outage.message);
      },
    });
  }

  /** The cache of a kind, if the kind is known to be served. No watch starts until somebody reads. */
  find(wanted: Kind<unknown>): KindCache | undefined {
    const cache = this.#caches.get(kindId(wanted));
    if (cache) return cache;
    const served = this.#catalog.find(wanted);
    return served && this.#create(served);
  }

  /** The cache of a kind. If the kind is not served, it throws `Waiting` and the reader wakes when it is. */
  async open(wanted: Kind<unknown>, reader: Reader): Promise<KindCache> {
    const isUnsure = (): boolean => !this.#catalog.current && !this.#catalog.find(wanted);
    // By the time that this reader has its turn, another may have asked.
    if (isUnsure()) await this.guard(reader, async () => isUnsure() && this.#catalog.refresh());
    const cache = this.find(wanted);
    if (!cache) throw this.#catalog.awaitKind(wanted, reader);
    return cache;
  }

  serves(wanted: Kind<unknown>): boolean {
    return this.#catalog.find(wanted) !== undefined;
  }

  /** Stops trusting every cache until it has been listed again. */
  doubtAll(): void {
    for (const cache of this.#caches.values()) for (const feed of cache.feeds.all) feed.doubt();
  }

  /** This replica's shards have changed. */
  reshard(how: 'more' | 'fewer'): void {
    for (const cache of this.#caches.values()) {
      if (how === 'more') cache.feeds.widen();
      else cache.narrow();
    }
  }

  get caches(): KindCache[] {
    return [...this.#caches.values()];
  }

  /** How many objects of each kind are cached. */
  census(): { readonly kind: ServedKind; readonly objects: number }[] {
    return [...this.#caches.values()].map(({ kind, store }) => ({ kind, objects: store.entries.size }));
  }

  rediscover(): Promise<void> {
    return this.#catalog.refresh();
  }

  /** The served kinds, as a tracked read. */
  async kinds(reader: Reader): Promise<readonly ServedKind[]> {
    if (!this.#catalog.current) await this.guard(reader, () => this.#catalog.refresh());
    return this.#catalog.all(reader);
  }

  /** The caches that hold the same objects at other versions. */
  siblingsOf(cache: KindCache): KindCache[] {
    return [...this.#caches.values()].filter(
      (other) =>
        other.kind.kind === cache.kind.kind && other !== cache && groupKind(other.kind) === groupKind(cache.kind),
    );
  }

  /**
   * Makes requests about a kind. An obstacle that will pass by itself, or by somebody's mending, is thrown as `Waiting`,
   * and the reader wakes when it has passed.
   */
  async guard<T>(reader: Reader, requests: () => Promise<T>, about?: Kind): Promise<T> {
    this.#requireReach(reader);
    return this.waitFor(reader, this.#attempt(reader, requests, about));
  }

  /** Waits for something that takes this cluster's answer. */
  waitFor<T>(reader: Reader, wait: Promise<T>): Promise<T> {
    return this.around.remote !== undefined && reader.away ? reader.away(wait) : wait;
  }

  get closed(): boolean {
    return this.#life.signal.aborted;
  }

  /** Throws `Waiting` once the connection is closed. Whoever closed it has woken the readers. */
  requireOpen(): void {
    if (this.closed) throw new Waiting(`the connection to ${clusterTitle(this.around)} was closed`, 'cluster');
  }

  /** Ends every watch and request. `cause` is the change that the readers are woken with. */
  close(cause?: Change): void {
    this.#life.abort();
    this.#remote?.close();
    this.#catalog.close();
    this.permissions.close();
    for (const cache of this.#caches.values()) cache.close(cause);
    this.#caches.clear();
    this.reach.close(cause);
    this.around.http.close();
  }

  async #attempt<T>(reader: Reader, requests: () => Promise<T>, about: Kind | undefined): Promise<T> {
    const inTurn = (): Promise<T> => {
      this.#requireReach(reader);
      return requests();
    };
    try {
      return await this.#requests.make(reader, inTurn);
    } catch (error) {
      if (error instanceof Waiting) throw error;
      const denied = deniedAccess(error);
      if (denied) {
        reader.track(this.permissions.follow(denied, reader.listener));
        throw new Waiting(forbidden(denied, this.around.remote), 'permission');
      }
      if (about && isUnserved(error)) {
        await this.guard(reader, () => this.#catalog.refresh());
        if (!this.#catalog.find(about)) throw this.#catalog.awaitKind(about, reader);
      }
      if (!this.#remote) await this.reach.examine(error);
      this.#requireReach(reader);
      throw error;
    }
  }

  #requireReach(reader: Reader): void {
    this.requireOpen();
    if (this.reach.outage === undefined) return;
    reader.track(this.reach.changed.follow(reader.listener));
    throw new Waiting(`${clusterTitle(this.around)} is unreachable: ${this.reach.outage.message}`, 'cluster');
  }

  #create(served: ServedKind): KindCache {
    const cache = new KindCache(served, {
      around: this.around,
      reach: this.reach,
      abilities: this.#abilities,
      onDefinitionInDoubt: () => void this.#catalog.refresh().catch(() => undefined),
      onDeserted: () => this.#drop(cache),
    });
    if (this.closed) cache.close();
    else this.#caches.set(kindId(served), cache);
    return cache;
  }

  #drop(cache: KindCache): void {
    this.#caches.delete(kindId(cache.kind));
    cache.close();
  }

  /** The objects of a kind go just before it does. Discovery may outrun the watch, whose last events must not be lost. */
  async #drain(kinds: readonly ServedKind[]): Promise<void> {
    const isEmpty = (lost: ServedKind): boolean => !this.#caches.get(kindId(lost))?.store.entries.size;
    for (let waited = 0; waited < DRAIN_LIMIT && !kinds.every(isEmpty); waited += DRAIN_STEP) {
      await sleep(this.around.clock, DRAIN_STEP, this.#life.signal);
    }
  }

  #dropUnserved(): void {
    for (const cache of Array.from(this.#caches.values())) {
      if (!deepEqual(this.#catalog.find(cache.kind), cache.kind)) this.#drop(cache);
    }
  }

  #watchDefinitions(onChange: () => void): Cancel {
    const cancels = DEFINING_KINDS.map((defining) => this.find(defining)?.observe(onChange, true));
    // A definition may have come between the last look and now, to a cache that was open already.
    onChange();
    return () => cancels.forEach((cancel) => cancel?.());
  }
}
