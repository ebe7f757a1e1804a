import type { ServedKind } from '../model/kind.ts';
import { Feed, type FeedOwner } from './feed.ts';

/**
 * The feeds of one kind. One serves everybody: the home feed, for all namespaces or for the operator's own. Another is
 * opened only for a namespace that the home feed does not, or may not, cover.
 */
export class Feeds {
  readonly #kind: ServedKind;
  readonly #owner: FeedOwner;
  readonly #home: string;
  readonly #feeds = new Map<string, Feed>();
  #stopped = false;

  constructor(kind: ServedKind, owner: FeedOwner) {
    this.#kind = kind;
    this.#owner = owner;
    this.#home = kind.namespaced ? owner.around.namespace : '';
  }

  get all(): Feed[] {
    return [...this.#feeds.values()];
  }

  /** The home feed, started if need be. */
  home(): Feed {
    return this.#start(this.#home);
  }

  /** The feed that answers for a namespace, if it has been started. */
  find(namespace: string): Feed | undefined {
    return this.#feeds.get(namespace) ?? this.#feeds.get('');
  }

  /** The feed that answers for a namespace, started if need be. */
  for(namespace: string): Feed {
    const own = this.#feeds.get(namespace);
    if (own) return own;
    if (this.#home !== '') return this.#start(namespace || this.#home);
    const home = this.home();
    return home.state.is === 'forbidden' ? this.#start(namespace) : home;
  }

  /** Stops the feeds of single namespaces that nobody reads. */
  prune(isRead: (namespace: string) => boolean): void {
    for (const [namespace, feed] of this.#feeds) {
      if (namespace === this.#home || isRead(namespace)) continue;
      this.#feeds.delete(namespace);
      feed.stop();
    }
  }

  /** Lets a feed for all namespaces take over, once it is allowed. It lists first, to overrule what the others said. */
  merge(feed: Feed): void {
    if (feed.target.namespace !== '' || feed.state.is !== 'current' || this.#feeds.size === 1) return;
    this.prune(() => false);
    feed.doubt();
  }

  stop(): void {
    this.#stopped = true;
    for (const feed of this.all) feed.stop();
  }

  #start(namespace: string): Feed {
    let feed = this.#feeds.get(namespace);
    if (!feed) this.#feeds.set(namespace, (feed = new Feed({ kind: this.#kind, namespace }, this.#owner)));
    if (this.#stopped) feed.stop();
    return feed;
  }
}
