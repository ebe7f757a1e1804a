import { hasCode, isSilence, isUnserved, retryAfterOf } from '../client/api-error.ts';
import { listPages, type Page } from '../client/requests.ts';
import type { Target } from '../client/target.ts';
import { ConnectionError } from '../client/transport.ts';
import { SHORTEST_WATCH, watch, type WatchEvent } from '../client/watch.ts';
import { type Cancel, doubling, jittered, sleep } from '../model/clock.ts';
import { messageOf } from '../model/errors.ts';
import { compareVersions } from '../model/object.ts';
import { Beacon } from './beacon.ts';
import { onSilence } from './on-silence.ts';
import type { Reachability } from './reachability.ts';
import type { Listing, Store } from './store.ts';
import { inCluster, type Surroundings } from './surroundings.ts';

export type FeedState =
  /** A list is under way, or about to be. */
  | { readonly is: 'listing' }
  /** The watch is open, or being renewed after a good life. */
  | { readonly is: 'current' }
  /** The watch broke, or the kind has none. The server may well answer other requests. */
  | { readonly is: 'behind' }
  /** Lists fail, or are silent. `lasting` once that has gone on too long to be a hiccup. */
  | { readonly is: 'failing'; readonly error: unknown; readonly lasting: boolean }
  | { readonly is: 'forbidden'; readonly verb: 'list' | 'watch' }
  | { readonly is: 'stopped' };

export function isLasting(state: FeedState): boolean {
  return state.is === 'failing' && state.lasting;
}

export interface FeedOwner {
  readonly around: Surroundings;
  readonly reach: Reachability;
  readonly store: Store;
  /** Shared by a cluster's feeds: a server that cannot stream one list cannot stream any. */
  readonly abilities: { streamsLists: boolean };
  wantsWhole(): boolean;
  /** Whether the feed for all namespaces keeps the objects of this one. */
  keeps(namespace: string): boolean;
  onState(feed: Feed): void;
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
const UNWATCHABLE_INTERVAL = 10_000;

/** Keeps the store current for one namespace, or for all: it lists, then watches, and heals whatever breaks. */
export class Feed {
  state: FeedState = { is: 'listing' };
  /** The version up to which the store has been told everything. Empty when the next step is a list. */
  position = '';
  /** Whether any list has been completed. */
  listed = false;
  /** Fires at each change of state. */
  readonly changed = new Beacon();
  readonly target: Target;
  readonly #owner: FeedOwner;
  readonly #life = new AbortController();
  #attempt = new AbortController();
  #begun = false;
  #failures = 0;
  /** The server may have been restored or replaced since we last heard from it. */
  #unverified = false;
  /** `raised` until a list begins, then `listing` until that list ends. */
  #doubt: 'none' | 'raised' | 'listing' = 'none';
  #relistTimer: Cancel | undefined;
  #listedAt = -Infinity;

  constructor(target: Target, owner: FeedOwner) {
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
    if (this.#life.signal.aborted || !this.#watchable) return;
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
    const { around, reach } = this.#owner;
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
      const began = around.clock.now();
      let failure: unknown;
      await this.#follow(signal).catch((error: unknown) => (failure = error));
      if (!signal.aborted) await this.#review(around.clock.now() - began, failure);
      const pause = this.#watchable
        ? doubling(Math.max(1, this.#failures), FIRST_PAUSE, LONGEST_PAUSE)
        : UNWATCHABLE_INTERVAL;
      await sleep(around.clock, Math.max(jittered(pause, around.random), retryAfterOf(failure)), this.#life.signal);
    }
  }

  /** Draws the lessons of one attempt. */
  async #review(life: number, failure: unknown): Promise<void> {
    const { log } = this.#owner.around;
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
      if (this.#watchable && this.#owner.abilities.streamsLists && (await this.#stream(whole, signal))) return;
      await this.#list(whole, signal);
    }
    if (this.#watchable) await this.#watch(whole, signal, undefined);
    else this.position = '';
  }

  /** A server that was restored or built anew would accept our position, and tell nothing of what came before it. */
  async #verify(signal: AbortSignal): Promise<void> {
    const options = { metadataOnly: true, query: { limit: 1 }, signal };
    try {
      const first = await listPages(this.#owner.around.http, this.target, options).next();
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

  /** Lists and watches in one request. False if pages have to serve. */
  async #stream(whole: boolean, signal: AbortSignal): Promise<boolean> {
    const listing = this.#beginListing();
    try {
      await this.#watch(whole, signal, listing);
    } catch (error) {
      if (this.position !== '' || !hasCode(error, 400, 405, 410, 422, 500, 504)) throw error;
      if (hasCode(error, 400, 422, 500)) this.#owner.abilities.streamsLists = false;
    } finally {
      listing.close();
    }
    signal.throwIfAborted();
    return this.position !== '';
  }

  async #list(whole: boolean, signal: AbortSignal): Promise<void> {
    const listing = this.#beginListing();
    try {
      let version = '';
      // Continue tokens that keep expiring would never let a paged list end.
      const expiring = this.state.is === 'failing' && hasCode(this.state.error, 410);
      const options = { metadataOnly: !whole, signal, query: expiring ? { limit: undefined } : {} };
      for await (const page of listPages(this.#owner.around.http, this.target, options)) {
        for (const item of page.items) listing.add(item, whole);
        version = page.resourceVersion;
      }
      signal.throwIfAborted();
      this.#finishListing(listing, version);
    } finally {
      listing.close();
    }
  }

  #beginListing(): Listing {
    if (this.#doubt === 'raised') this.#doubt = 'listing';
    this.#relistTimer?.();
    this.#relistTimer = undefined;
    if (this.state.is === 'behind' && this.#watchable) this.#enter({ is: 'listing' });
    const { store, around, reach } = this.#owner;
    return onSilence(store.beginListing(this.covers), around.clock, () => {
      const message = `the server is slow to list ${this.target.kind.plural}${inCluster(around.remote)}`;
      const error = new ConnectionError(message, { fault: 'timeout', sent: true });
      if (this.state.is === 'listing') this.#enter({ is: 'failing', error, lasting: false });
      void reach.examine(error);
    });
  }

  #finishListing(listing: Listing, version: string): void {
    listing.finish(version);
    listing.close();
    this.position = version || '0';
    this.listed = true;
    this.#listedAt = this.#owner.around.clock.now();
    this.#unverified = false;
    if (this.#doubt === 'listing') this.#doubt = 'none';
    if (this.#doubt === 'raised') this.#relistSoon();
    this.#enter({ is: this.#watchable ? 'current' : 'behind' });
  }

  async #watch(whole: boolean, signal: AbortSignal, listing: Listing | undefined): Promise<void> {
    const { around, store } = this.#owner;
    let probation: Cancel | undefined;
    const onOpen = (): void => {
      if (listing || this.state.is === 'current' || signal.aborted) return;
      this.#enter({ is: 'behind' });
      probation = around.clock.after(PROBATION, () => signal.aborted || this.#enter({ is: 'current' }));
    };
    const onEvent = (event: WatchEvent): void => {
      if (listing && this.position === '') {
        if (event.type === 'ADDED') listing.add(event.object, whole);
        else if (event.type === 'BOOKMARK' && event.endsList) this.#finishListing(listing, event.resourceVersion);
        return;
      }
      const version = event.type === 'BOOKMARK' ? event.resourceVersion : event.object.metadata.resourceVersion;
      if (!(compareVersions(version, this.position) < 0)) this.position = version;
      if (event.type !== 'BOOKMARK' && this.covers(event.object.metadata.namespace ?? ''))
        store.event(event.type, event.object, whole);
    };
    const from = listing ? undefined : this.position;
    try {
      await watch(around.http, this.target, {
        from,
        metadataOnly: !whole,
        spread: around.random(),
        signal,
        onOpen,
        onEvent,
      });
    } finally {
      probation?.();
    }
  }

  async #fail(error: unknown): Promise<void> {
    const { around, reach } = this.#owner;
    around.log.debug('a watch broke, and will be resumed', { kind: this.target.kind.kind, cause: messageOf(error) });
    if (hasCode(error, 403)) {
      return this.#enter({ is: 'forbidden', verb: error.message.startsWith('cannot list') ? 'list' : 'watch' });
    }
    if (isUnserved(error)) this.#owner.onDefinitionInDoubt();
    if (this.position === '') {
      await reach.examine(error);
      if (reach.outage === undefined)
        this.#enter({ is: 'failing', error, lasting: this.#failures >= LASTING_FAILURES });
    } else if (hasCode(error, 410) || (hasCode(error, 504) && error.message.includes('Too large resource version'))) {
      this.position = '';
      this.#enter({ is: 'listing' });
    } else {
      this.#unverified ||= !hasCode(error, 429);
      this.#enter({ is: 'behind' });
      await reach.examine(error);
    }
  }

  #relistSoon(): void {
    const { around, store } = this.#owner;
    const delay = Math.min(store.entries.size, this.#listedAt + store.entries.size - around.clock.now());
    this.#relistTimer ??= around.clock.after(Math.max(0, delay), () => this.#relist());
  }

  #enter(state: FeedState): void {
    const before = this.state;
    if (before.is === 'stopped') return;
    this.state = state;
    this.#report();
    if (before.is === state.is && isLasting(before) === isLasting(state)) return;
    this.#owner.onState(this);
    this.changed.fire();
  }

  #report(): void {
    const { state } = this;
    const { around, reach } = this.#owner;
    // In a fleet some cluster is always down, and the operator is settled all the same.
    const isExcused = around.remote !== undefined && reach.outage !== undefined;
    const givenUp = state.is === 'forbidden' || state.is === 'stopped' || isLasting(state) || isExcused;
    around.activity.set(this, !givenUp && (state.is === 'listing' || state.is === 'failing' || this.#doubt !== 'none'));
  }
}
