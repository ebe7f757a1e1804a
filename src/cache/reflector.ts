import { hasCode, isSilence, isUnserved, retryAfterOf } from '../client/api-error.ts';
import { listPages, type Page } from '../client/requests.ts';
import type { Target } from '../client/target.ts';
import { ConnectionError } from '../client/transport.ts';
import { SHORTEST_WATCH, watch, type WatchEvent, watchSeconds } from '../client/watch.ts';
import { type Cancel, doubling, jittered, sleep } from '../model/clock.ts';
import { messageOf } from '../model/errors.ts';
import { kindId } from '../model/kind.ts';
import { compareVersions, idOf } from '../model/object.ts';
import { Notifier } from './notifier.ts';
import type { Lister } from './lister.ts';
import { everythingIn } from './query.ts';
import type { Reachability } from './reachability.ts';
import type { Listing, Store } from './store.ts';
import { StreamedList } from './streamed-list.ts';
import { inCluster, type ClusterDeps } from './cluster-deps.ts';
import { Watchdog } from './watchdog.ts';

export type ReflectorState =
  /** A list is under way, or about to be. */
  | { readonly is: 'listing' }
  /** The watch is open, or being renewed after a good life. For a kind with no watch, the last poll went well. */
  | { readonly is: 'current' }
  /** The watch broke. The server may well answer other requests. */
  | { readonly is: 'behind' }
  /** Lists fail, or are silent. `lasting` once that has gone on too long to be a hiccup. */
  | { readonly is: 'failing'; readonly error: unknown; readonly lasting: boolean }
  | { readonly is: 'forbidden'; readonly verb: 'list' | 'watch' }
  | { readonly is: 'stopped' };

export function isLasting(state: ReflectorState): boolean {
  return state.is === 'failing' && state.lasting;
}

export interface ReflectorOwner {
  readonly deps: ClusterDeps;
  readonly reach: Reachability;
  readonly store: Store;
  readonly lister: Lister;
  /** Shared by a cluster's feeds. A server that refuses to stream one list refuses all; one that ignores it may be aggregated. */
  readonly abilities: { streamsLists: boolean; readonly pagedKinds: Set<string> };
  wantsWhole(): boolean;
  /** Whether the feed for all namespaces keeps the objects of this one. */
  keeps(namespace: string): boolean;
  onState(reflector: Reflector): void;
  /** The watch has reported on this object, or with no id a list on all. */
  onReport(id?: string): void;
  /** A watch has ended. The server cuts it short, or forgets its version, when the kind's CRD changes. */
  onWatchEnd(isSuspect: boolean): void;
  /** The kind may have been redefined or removed. */
  onDefinitionInDoubt(): void;
}

const FIRST_PAUSE = 50;
const LONGEST_PAUSE = 3000;
/** A watch that lived this long has ended for no bad reason. */
const GOOD_LIFE = 5000;
/** How long a resumed watch must stay open, and may take to catch up, before the cache answers again. */
const PROBATION = 500;
const LASTING_FAILURES = 8;
/** Failures are lasting, however few they were, once no list can succeed within this long of the first. */
const LASTING_TIME = 30_000;
/** The longest pause after lists that fetched objects and then failed, since each of those is a load on the server. */
const LONGEST_COSTLY_PAUSE = 60_000;
/** How long a list may bring nothing before its readers stop holding their workers for it. */
const PATIENCE = 5000;
/** A watch that ends this much before its time has been cut short. */
const EARLY = 250;
/** How often a kind that has no watch is polled. */
export const UNWATCHABLE_INTERVAL = 10_000;

/** Keeps the store current for one namespace, or for all: it lists, then watches, and heals whatever breaks. */
export class Reflector {
  state: ReflectorState = { is: 'listing' };
  /** The version up to which the store has been told everything. Empty when the next step is a list. */
  position = '';
  /** Whether any list has been completed. */
  listed = false;
  /** Fires at each change of state. */
  readonly changed = new Notifier();
  readonly target: Target;
  readonly #owner: ReflectorOwner;
  readonly #life = new AbortController();
  #attempt = new AbortController();
  #begun = false;
  #failures = 0;
  /** The lists since the last that ended well: when the first began, and how many attempts fetched objects in vain. */
  #unfinished: { readonly since: number; costly: number } | undefined;
  /** The server may have been restored or replaced since we last heard from it. */
  #unverified = false;
  /** `raised` until a list begins, then `listing` until that list ends. */
  #doubt: 'none' | 'raised' | 'listing' = 'none';
  #relistTimer: Cancel | undefined;
  #listedAt = -Infinity;

  constructor(target: Target, owner: ReflectorOwner) {
    this.target = target;
    this.#owner = owner;
    this.#report();
    void this.#run();
  }

  /** Whether the store may answer for this feed's objects. */
  get trusted(): boolean {
    return this.state.is === 'current' && this.#doubt === 'none';
  }

  /** Whether it tells of no changes for now, though single objects may well be got. */
  get isBlind(): boolean {
    const { state } = this;
    return state.is === 'forbidden' || (state.is === 'failing' && !isSilence(state.error));
  }

  /** Whether it keeps the store current for a namespace. */
  readonly covers = (namespace: string): boolean =>
    this.target.namespace === '' ? this.#owner.keeps(namespace) : this.target.namespace === namespace;

  /** Stops trusting the store until a list has begun and ended. Large kinds are listed less often. */
  doubt(): void {
    if (this.#life.signal.aborted) return;
    this.#doubt = 'raised';
    this.#report();
    if (this.position !== '') this.#relistSoon();
  }

  /** More is wanted from now on: whole objects, or those of further namespaces. */
  upgrade(): void {
    if (this.#begun) this.#relist();
  }

  #relist(): void {
    this.position = '';
    // Readers wait for a list that is under way, and during an outage none is.
    if (this.#owner.reach.outage !== undefined) return;
    if (this.state.is === 'current' || this.state.is === 'behind') this.#enter({ is: 'listing' });
    this.#attempt.abort();
  }

  /** The cluster is down, so the connection is as good as dead, whatever it seems. */
  disconnect(): void {
    this.#unverified = true;
    this.#unfinished = undefined;
    const isSilent = this.state.is === 'failing' && isSilence(this.state.error);
    if (isSilent || this.state.is === 'current' || this.state.is === 'listing') this.#enter({ is: 'behind' });
    this.#report();
    this.#attempt.abort();
  }

  stop(): void {
    this.#enter({ is: 'stopped' });
    this.#relistTimer?.();
    this.#life.abort();
    this.#attempt.abort();
  }

  get #watchable(): boolean {
    return this.target.kind.verbs.includes('watch');
  }

  async #run(): Promise<void> {
    const { deps, reach } = this.#owner;
    // The first readers of a kind come in one turn, and between them decide whether whole objects are wanted.
    await Promise.resolve();
    this.#begun = true;
    while (!this.#life.signal.aborted) {
      if (reach.outage !== undefined) {
        this.disconnect();
        await reach.changed.next();
        continue;
      }
      const { signal } = (this.#attempt = new AbortController());
      const began = deps.clock.now();
      let failure: unknown;
      await this.#follow(signal).catch((error: unknown) => (failure = error));
      if (!signal.aborted) await this.#review(deps.clock.now() - began, failure);
      // The wait for the next poll is cut short when a list is needed sooner.
      const isPolling = !this.#watchable && failure === undefined && !signal.aborted;
      const pause = jittered(isPolling ? UNWATCHABLE_INTERVAL : this.#backOff, deps.random);
      await sleep(deps.clock, Math.max(pause, retryAfterOf(failure)), isPolling ? signal : this.#life.signal);
    }
  }

  get #backOff(): number {
    const costly = Math.min(LONGEST_COSTLY_PAUSE, FIRST_PAUSE * 3 ** ((this.#unfinished?.costly ?? 0) - 1));
    return Math.max(costly, doubling(Math.max(1, this.#failures), FIRST_PAUSE, LONGEST_PAUSE));
  }

  /** Updates the failure count after a list or watch ends, and decides whether to relist. */
  async #review(life: number, failure: unknown): Promise<void> {
    const { log } = this.#owner.deps;
    const wentWell = this.#watchable ? life >= GOOD_LIFE && this.position !== '' : failure === undefined;
    this.#failures = wentWell ? 0 : this.#failures + 1;
    if (failure !== undefined) await this.#fail(failure);
    else if (this.#watchable) {
      if (!wentWell && this.state.is === 'current') this.#enter({ is: 'behind' });
      this.#unverified ||= life < SHORTEST_WATCH;
      // That is how the server tells a watcher that its CRD has changed.
      if (life < SHORTEST_WATCH && this.#failures <= 1) this.#owner.onDefinitionInDoubt();
    }
    const isHeldOff = this.state.is === 'forbidden' || hasCode(failure, 429) || this.#owner.reach.outage !== undefined;
    if (wentWell || this.#failures % LASTING_FAILURES !== 0 || isHeldOff) return;
    log.warn(`${this.target.kind.plural} cannot be watched, so their changes are noticed late`, {
      cause: failure === undefined ? undefined : messageOf(failure),
    });
    // Lists may work where watches do not.
    this.position = '';
  }

  async #follow(signal: AbortSignal): Promise<void> {
    const whole = this.#owner.wantsWhole();
    if (this.position !== '' && this.#unverified) await this.#verify(signal);
    if (this.position === '') {
      const hasWatched = await this.#list(whole, signal);
      if (hasWatched) return;
    }
    if (this.#watchable) await this.#watch(whole, signal, undefined);
  }

  /** A server that was restored or built anew would accept our position, and tell nothing of what came before it. */
  async #verify(signal: AbortSignal): Promise<void> {
    const options = { metadataOnly: true, query: { limit: 1 }, signal };
    try {
      const first = await listPages(this.#owner.deps.http, this.target, options).next();
      const isSame = ({ resourceVersion, items }: Page): boolean =>
        !(compareVersions(resourceVersion, this.position) < 0) &&
        this.#owner.store.recognizes(this.target.namespace, items[0]);
      if (!first.done && !isSame(first.value)) this.position = '';
    } catch (error) {
      if (!hasCode(error, 403)) throw error;
      this.position = '';
    }
    this.#unverified = false;
  }

  /** Makes a full list. True if that was streamed, in which case the watch that followed it has ended too. */
  async #list(whole: boolean, signal: AbortSignal): Promise<boolean> {
    const { deps, store, lister, abilities } = this.#owner;
    const { kind, namespace } = this.target;
    const unfinished = (this.#unfinished ??= { since: deps.clock.now(), costly: 0 });
    if (this.#doubt === 'raised') this.#doubt = 'listing';
    this.#relistTimer?.();
    this.#relistTimer = undefined;
    if (this.state.is === 'behind') this.#enter({ is: 'listing' });
    const silence = new Watchdog(deps.clock, PATIENCE, 1, () => this.#onSilence());
    let hasFetched = false;
    const begin = (): Listing => {
      const listing = store.beginListing(this.covers);
      return {
        ...listing,
        add(wire) {
          hasFetched = true;
          silence.step();
          listing.add(wire, whole);
        },
        finish: (version) => {
          silence.stop();
          listing.finish(version);
          listing.close();
          this.#onListed(version);
        },
      };
    };
    let listing = begin();
    try {
      const mayStream = this.#watchable && abilities.streamsLists && !abilities.pagedKinds.has(kindId(kind));
      const outcome = mayStream ? await this.#stream(whole, signal, listing) : undefined;
      if (outcome === 'listed') return true;
      listing.close();
      listing = begin();
      listing.finish(await lister.list(everythingIn(namespace), whole, (wire) => listing.add(wire, whole), signal));
      if (outcome === 'unfinished') abilities.pagedKinds.add(kindId(kind));
      return false;
    } finally {
      if (hasFetched && !signal.aborted) unfinished.costly++;
      silence.stop();
      listing.close();
    }
  }

  /** Lists and watches in one request. Unless it has `listed`, pages have to serve. */
  async #stream(whole: boolean, signal: AbortSignal, listing: Listing): Promise<'listed' | 'refused' | 'unfinished'> {
    const request = new AbortController();
    const abort = (): void => request.abort();
    const stream = new StreamedList(listing, whole, this.#owner.deps.clock, abort);
    let isRefused = false;
    signal.throwIfAborted();
    signal.addEventListener('abort', abort);
    try {
      await this.#watch(whole, request.signal, stream);
    } catch (error) {
      // Until its own cache of a kind is ready, as for a new CRD, the server refuses watches and still serves pages.
      const isStarting = hasCode(error, 429) && error.message.includes('storage is (re)initializing');
      isRefused = isStarting || hasCode(error, 400, 405, 410, 422, 500, 504);
      if (this.position !== '' || !(isRefused || request.signal.aborted)) throw error;
      if (hasCode(error, 400, 422, 500)) this.#owner.abilities.streamsLists = false;
    } finally {
      stream.stop();
      signal.removeEventListener('abort', abort);
    }
    signal.throwIfAborted();
    return this.position !== '' ? 'listed' : isRefused ? 'refused' : 'unfinished';
  }

  #onSilence(): void {
    const { deps, reach } = this.#owner;
    const message = `the server is slow to list ${this.target.kind.plural}${inCluster(deps.remote)}`;
    const error = new ConnectionError(message, { fault: 'timeout', sent: true });
    if (this.state.is === 'listing') this.#enter({ is: 'failing', error, lasting: false });
    void reach.examine(error);
  }

  #onListed(version: string): void {
    this.position = this.#watchable ? version || '0' : '';
    this.listed = true;
    this.#listedAt = this.#owner.deps.clock.now();
    this.#unfinished = undefined;
    this.#unverified = false;
    if (this.#doubt === 'listing') this.#doubt = 'none';
    if (this.#doubt === 'raised' && this.#watchable) this.#relistSoon();
    this.#owner.onReport();
    this.#enter({ is: 'current' });
  }

  async #watch(whole: boolean, signal: AbortSignal, stream: StreamedList | undefined): Promise<void> {
    const { deps, store } = this.#owner;
    let probation: Cancel | undefined;
    const onOpen = (): void => {
      if (stream) return stream.opened();
      if (this.state.is === 'current' || signal.aborted) return;
      this.#enter({ is: 'behind' });
      probation = deps.clock.after(PROBATION, () => signal.aborted || this.#enter({ is: 'current' }));
    };
    const onEvent = (event: WatchEvent, length: number): void => {
      if (stream && this.position === '') return stream.take(event, length);
      const version = event.type === 'BOOKMARK' ? event.resourceVersion : event.object.metadata.resourceVersion;
      // An aggregated API may give no versions.
      if (version && !(compareVersions(version, this.position) < 0)) this.position = version;
      if (event.type === 'BOOKMARK' || !this.covers(event.object.metadata.namespace ?? '')) return;
      this.#owner.onReport(idOf(event.object.metadata));
      store.event(event.type, event.object, whole);
    };
    const from = stream ? undefined : this.position;
    const seconds = watchSeconds(deps.random());
    const due = deps.clock.now() + seconds * 1000 - EARLY;
    try {
      await watch(deps.http, this.target, { from, metadataOnly: !whole, seconds, signal, onOpen, onEvent });
      if (this.#failures === 0 || deps.clock.now() >= due) this.#owner.onWatchEnd(deps.clock.now() < due);
    } finally {
      probation?.();
    }
  }

  async #fail(error: unknown): Promise<void> {
    const { deps, reach } = this.#owner;
    deps.log.debug('a watch broke, and will be resumed', { kind: this.target.kind.kind, cause: messageOf(error) });
    if (hasCode(error, 403)) {
      this.#unfinished = undefined;
      return this.#enter({ is: 'forbidden', verb: error.message.startsWith('cannot list') ? 'list' : 'watch' });
    }
    if (isUnserved(error)) this.#owner.onDefinitionInDoubt();
    if (this.position === '') {
      await reach.examine(error);
      const isOverdue = deps.clock.now() + this.#backOff - (this.#unfinished?.since ?? Infinity) >= LASTING_TIME;
      if (reach.outage === undefined)
        this.#enter({ is: 'failing', error, lasting: this.#failures >= LASTING_FAILURES || isOverdue });
    } else if (hasCode(error, 410) || (hasCode(error, 504) && error.message.includes('Too large resource version'))) {
      this.position = '';
      this.#enter({ is: 'listing' });
      this.#owner.onWatchEnd(true);
    } else {
      this.#unverified ||= !hasCode(error, 429);
      this.#enter({ is: 'behind' });
      await reach.examine(error);
    }
  }

  #relistSoon(): void {
    const { deps, store } = this.#owner;
    const delay = Math.min(store.size, this.#listedAt + store.size - deps.clock.now());
    this.#relistTimer ??= deps.clock.after(Math.max(0, delay), () => this.#relist());
  }

  #enter(state: ReflectorState): void {
    const before = this.state;
    if (before.is === 'stopped') return;
    this.state = state;
    this.#report();
    if (before.is === state.is && isLasting(before) === isLasting(state)) return;
    this.#owner.onState(this);
    this.changed.notify();
  }

  #report(): void {
    const { state } = this;
    const { deps, reach } = this.#owner;
    // In a fleet some cluster is always down, and the operator is settled all the same.
    const isExcused = deps.remote !== undefined && reach.outage !== undefined;
    const givenUp = state.is === 'forbidden' || state.is === 'stopped' || isLasting(state) || isExcused;
    const awaitsList = this.#doubt !== 'none' && this.#watchable;
    deps.activity.set(this, !givenUp && (state.is === 'listing' || state.is === 'failing' || awaitsList));
  }
}
