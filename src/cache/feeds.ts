import type { ServedKind } from '../model/kind.ts';
import { Feed, type FeedOwner } from './feed.ts';

/** Beyond this many namespaces of other shards, one watch that keeps everything costs less than one for each. */
const MAX_FOREIGN = 4;

/**
 * The feeds of one kind. One serves everybody: the home feed, for all namespaces or for the operator's own. Another is
 * opened only for a namespace that the home feed does not, or may not, cover.
 */
export class Feeds {
  readonly #kind: ServedKind;
  readonly #owner: FeedOwner;
  readonly #home: string;
  readonly #feeds = new Map<string, Feed>();
  /** Set while the home feed keeps only the namespaces of this replica's shards. */
  #inShards: ((namespace: string) => boolean) | undefined;
  #stopped = false;

  constructor(kind: ServedKind, owner: Omit<FeedOwner, 'keeps'>) {
    this.#kind = kind;
    this.#owner = { ...owner, keeps: (namespace) => this.#keeps(namespace) };
    this.#home = kind.namespaced ? owner.around.namespace : '';
    this.#inShards = kind.namespaced ? owner.around.inShards : undefined;
  }

  get all(): Feed[] {
    return [...this.#feeds.values()];
  }

  get isSharded(): boolean {
    return this.#inShards !== undefined;
  }

  /** The home feed, started if need be. */
  home(): Feed {
    return this.#start(this.#home);
  }

  /** The feed that answers for a namespace, if it has been started. */
  find(namespace: string): Feed | undefined {
    return this.#feeds.get(namespace) ?? (this.#keeps(namespace) ? this.#feeds.get('') : undefined);
  }

  /** The feed that answers for a namespace, or with the empty string for all, started if need be. */
  for(namespace: string): Feed {
    const isOneTooMany = this.#feeds.size > MAX_FOREIGN && !this.find(namespace) && !this.#keeps(namespace);
    if (this.#inShards && (namespace === '' || isOneTooMany)) {
      this.widen();
      this.#inShards = undefined;
    }
    const own = this.#feeds.get(namespace);
    if (own) return own;
    if (this.#home !== '' || !this.#keeps(namespace)) return this.#start(namespace || this.#home);
    const home = this.home();
    return home.state.is === 'forbidden' ? this.#start(namespace) : home;
  }

  /** The home feed is to keep objects that it has been dropping. */
  widen(): void {
    if (this.#inShards) this.#feeds.get('')?.upgrade();
  }

  /** Stops the feeds of single namespaces that are not needed. */
  prune(isNeeded: (namespace: string) => boolean): void {
    for (const [namespace, feed] of this.#feeds) {
      if (namespace === this.#home || isNeeded(namespace)) continue;
      this.#feeds.delete(namespace);
      feed.stop();
    }
  }

  /** Stops every feed that is not in the middle of a list, the home feed too. They start again when they are needed. */
  rest(): void {
    for (const [namespace, feed] of this.#feeds) {
      if (feed.state.is === 'listing') continue;
      this.#feeds.delete(namespace);
      feed.stop();
    }
  }

  /** Lets a feed for all namespaces take over what it covers. It lists first, to overrule what the others said. */
  merge(feed: Feed): void {
    if (feed.target.namespace !== '' || feed.state.is !== 'current') return;
    const before = this.#feeds.size;
    this.prune((namespace) => !this.#keeps(namespace));
    if (this.#feeds.size < before) feed.doubt();
  }

  stop(): void {
    this.#stopped = true;
    for (const feed of this.all) feed.stop();
  }

  #keeps(namespace: string): boolean {
    return this.#inShards?.(namespace) ?? true;
  }

  #start(namespace: string): Feed {
    let feed = this.#feeds.get(namespace);
    if (!feed) this.#feeds.set(namespace, (feed = new Feed({ kind: this.#kind, namespace }, this.#owner)));
    if (this.#stopped) feed.stop();
    return feed;
  }
}
