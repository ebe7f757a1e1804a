import { isSilence } from '../client/api-error.ts';
import type { Target } from '../client/target.ts';
import { messageOf } from '../model/errors.ts';
import { idOf, nameOf, type ObjectName } from '../model/object.ts';
import { Waiting } from '../model/waiting.ts';
import type { Cluster } from './cluster.ts';
import type { Entry } from './entry.ts';
import type { Feed } from './feed.ts';
import type { KindCache } from './kind-cache.ts';
import { forbidden } from './permissions.ts';
import type { Query, View } from './query.ts';
import type { Subscription } from './subscription.ts';
import type { Surroundings } from './surroundings.ts';
import type { Reader } from './tracking.ts';

/** With more Secrets than this to fetch, one list costs less than a request for each. */
const FETCHED_SINGLY = 4;

/** Why a feed cannot list, if that is so: what a reader of its lists must wait out. */
export function obstacleOf({ state, target }: Feed, { remote }: Surroundings): Waiting | undefined {
  const { kind, namespace } = target;
  if (state.is === 'forbidden')
    return new Waiting(
      forbidden({ verb: state.verb, group: kind.group, resource: kind.plural, namespace }, remote),
      'permission',
    );
  if (state.is !== 'failing') return undefined;
  const message = messageOf(state.error);
  const remedy = `mend what keeps the server from listing ${kind.plural}, such as a conversion webhook or an APIService`;
  return new Waiting(state.lasting ? { finding: 'failing', message, remedy } : message, 'list');
}

/** One reader's reads of one kind. The store answers only when it can vouch for the answer; otherwise it is refreshed first. */
export class Reading {
  readonly cache: KindCache;
  readonly cluster: Cluster;
  readonly #reader: Reader;

  constructor(cluster: Cluster, cache: KindCache, reader: Reader) {
    this.cluster = cluster;
    this.cache = cache;
    this.#reader = reader;
  }

  /** A tracked read of one object. */
  get(name: ObjectName, view: View, live = false): Promise<Entry | undefined> {
    return this.peek(name, !view.metadataOnly, live, this.subscribe(idOf(name), view));
  }

  /** A read of one object that is tracked only by `subscription`, which opens in the same tick as the answer is taken. */
  async peek(name: ObjectName, whole: boolean, live = false, subscription?: Subscription): Promise<Entry | undefined> {
    try {
      let feed = this.cache.feeds.for(name.namespace);
      if (!live && feed.state.is === 'listing') feed = await this.ready(name.namespace);
      // A request for one object would hang as the list does.
      if (feed.state.is === 'failing' && isSilence(feed.state.error)) this.#refuseIfObstructed(feed);
      for (let fetch = live || !feed.trusted; ; fetch = true) {
        if (fetch) await this.guard('get', name, () => this.cache.fetch(name, whole));
        const entry = this.cache.store.entries.get(idOf(name));
        if (!whole || entry?.whole !== false) return entry;
      }
    } finally {
      subscription?.open();
    }
  }

  /** A tracked read of the objects that match, sorted by namespace and name. */
  async list(query: Query, view: View, live = false): Promise<Entry[]> {
    const subscription = this.subscribe(query, view);
    try {
      const whole = subscription.needsWhole;
      const feed = await this.ready(query.namespace);
      this.#refuseIfObstructed(feed);
      if (live || !feed.trusted) await this.refresh(query, whole);
      for (let round = 0; ; round++) {
        const entries = this.cache.select(query);
        const partial = whole ? entries.filter((entry) => !entry.whole) : [];
        if (partial.length === 0) return entries.sort(byName);
        if (round === 0 && partial.length > FETCHED_SINGLY) await this.refresh(query, true);
        else
          for (const name of partial.map(({ object }) => nameOf(object)))
            await this.guard('get', name, () => this.cache.fetch(name, true));
      }
    } finally {
      subscription.open();
    }
  }

  /** Brings the objects that match up to date with the server. */
  refresh(query: Query, whole: boolean): Promise<void> {
    return this.guard('list', { namespace: query.namespace }, () => this.cache.fetchAll(query, whole));
  }

  /** The feed for a namespace, once it is not in the middle of a list. */
  async ready(namespace: string): Promise<Feed> {
    for (;;) {
      const feed = this.cache.feeds.for(namespace);
      if (feed.state.is !== 'listing') return feed;
      await this.cluster.waitFor(this.#reader, feed.changed.next());
    }
  }

  /** Tracks a read that is yet to be answered. The caller opens the subscription when it is. */
  subscribe(subject: string | Query, view: View): Subscription {
    const subscription = this.cache.subscribe(this.#reader.listener, subject, view);
    this.#reader.track(subscription);
    return subscription;
  }

  /** Makes a request about this kind, as `Cluster.guard` does. */
  guard<T>(verb: string, target: Omit<Target, 'kind'>, request: () => Promise<T>): Promise<T> {
    const { kind } = this.cache;
    const reply = this.cluster.guard(this.#reader, request, kind);
    this.#reader.onRequest?.({ ...target, verb, kind, cluster: this.cluster.around.remote }, reply);
    return reply;
  }

  #refuseIfObstructed(feed: Feed): void {
    const obstacle = obstacleOf(feed, this.cluster.around);
    if (!obstacle) return;
    this.#reader.track(feed.changed.follow(this.#reader.listener));
    throw obstacle;
  }
}

function byName({ object: { metadata: a } }: Entry, { object: { metadata: b } }: Entry): number {
  if (a.namespace !== b.namespace) return (a.namespace ?? '') < (b.namespace ?? '') ? -1 : 1;
  return a.name < b.name ? -1 : 1;
}
