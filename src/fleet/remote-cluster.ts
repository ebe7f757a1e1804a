import { Notifier } from '../cache/notifier.ts';
import type { Cluster } from '../cache/cluster.ts';
import { GRACE, type ClusterDeps } from '../cache/cluster-deps.ts';
import type { Change, Dependency, Listener, Reader } from '../cache/tracking.ts';
import type { Cancel } from '../model/clock.ts';
import { Connection, type Dial, type Link } from './connection.ts';
import type { ClusterHealth } from './health.ts';
import type { KubeconfigLookup, KubeconfigSource } from './kubeconfig-source.ts';

export interface RemoteClusterOptions {
  readonly deps: Omit<ClusterDeps, 'http'>;
  readonly source: KubeconfigSource;
  readonly dial: Dial;
  /** Resolves when a connection may be opened. */
  readonly nextTurn: () => Promise<void>;
  /** The cluster has had no reader for a while, and can be closed. */
  readonly onUnused: () => void;
}

const FILES_RETRY = 4000;

/**
 * One other cluster, for as long as somebody reads it; like an entry of Cluster API's ClusterCache. It watches the
 * kubeconfig itself, so that a connection with old credentials is closed at once, even while no key runs. The next
 * reader opens a new connection.
 */
export class RemoteCluster implements Listener {
  readonly #options: RemoteClusterOptions;
  readonly #began: number;
  /** Notifies all readers when the kubeconfig has changed. */
  readonly #changed = new Notifier(() => this.#scheduleClose());
  #known: KubeconfigLookup | undefined;
  #connection: Connection | undefined;
  #following: Dependency[] | undefined;
  /**
   * The last change of the Secret. Readers are woken with it, so that loop detection sees a loop that passes through
   * the Secret.
   */
  #cause: Change | undefined;
  #earlierSuccess: number | undefined;
  #closeTimer: Cancel | undefined;
  #retry: Cancel | undefined;
  #closed = false;

  constructor(options: RemoteClusterOptions) {
    this.#options = options;
    this.#began = options.deps.clock.now();
  }

  /** The cluster's health, as far as it is known. Sends nothing. */
  get health(): ClusterHealth | undefined {
    const link = this.#known?.is === 'blocked' ? this.#known : this.#connection?.link;
    return link && this.#healthOf(link);
  }

  /** The cluster, while a connection is open. */
  get cluster(): Cluster | undefined {
    const link = this.#connection?.link;
    return link?.is === 'open' ? link.cluster : undefined;
  }

  /** Connects with the current kubeconfig, as a tracked read. For a new connection, it waits for the first probe. */
  async link(reader: Reader): Promise<Link> {
    this.#closeTimer?.();
    reader.track(this.#changed.follow(reader.listener));
    if (!this.#following) this.wake();
    for (;;) {
      // Each reader reads the cached Secret itself, and so sees the operator's own writes to it.
      const found = await this.#options.source(reader, 'look');
      this.#note(found);
      if (found.is === 'blocked') return found;
      const connection = (this.#connection ??= this.#open(found));
      const link = connection.link ?? (await (reader.withoutWorker?.(connection.opened) ?? connection.opened));
      if (this.#closed || connection === this.#connection) return link;
    }
  }

  /** The cluster, or `Waiting` if there is no valid kubeconfig. */
  async connect(reader: Reader): Promise<Cluster> {
    const link = await this.link(reader);
    if (link.is === 'blocked') throw link.waiting;
    return link.cluster;
  }

  /** The cluster's health, as a tracked read. */
  monitor(link: Link, reader: Reader): ClusterHealth {
    if (link.is === 'open') reader.track(link.cluster.reachability.monitor(reader.listener));
    return this.#healthOf(link);
  }

  /** Asks our own cluster whether the Secret is really absent. */
  async lacksSecret(reader: Reader): Promise<boolean> {
    const found = await this.#options.source(reader, 'confirm');
    if (isUnreadable(found)) throw found.waiting;
    return found.is === 'blocked';
  }

  /** Reads the kubeconfig again, because the Secret may have changed. */
  wake(change?: Change): void {
    if (this.#closed) return;
    const earlier = this.#following ?? [];
    const reads: Dependency[] = (this.#following = []);
    const track = (read: Dependency): void => (this.#following === reads ? void reads.push(read) : read.cancel());
    this.#cause = change;
    void this.#options
      .source({ listener: this, track }, 'follow')
      .then(
        (found) => this.#note(found),
        // The read failed. Wake the readers: each reads the Secret itself, and retries with its own backoff.
        () => this.#changed.notify(change),
      )
      .finally(() => earlier.forEach((read) => read.cancel()));
  }

  invalidateAll(): void {
    const link = this.#connection?.link;
    if (link?.is === 'open') link.cluster.invalidateAll();
  }

  close(): void {
    this.#closed = true;
    this.#closeTimer?.();
    this.#retry?.();
    for (const read of this.#following ?? []) read.cancel();
    this.#following = [];
    this.#connection?.close();
  }

  #healthOf(link: Link): ClusterHealth {
    const lastSuccess = this.#connection?.lastSuccess ?? this.#earlierSuccess;
    const down = { state: 'down', lastSuccess, since: lastSuccess ?? this.#began } as const;
    if (link.is === 'blocked') return { ...down, cause: link.cause, message: link.waiting.message };
    const { outage } = link.cluster.reachability;
    return outage ? { ...down, ...outage } : { state: 'up', lastSuccess };
  }

  #note(found: KubeconfigLookup): void {
    const known = this.#known;
    // Keep the connection while the Secret cannot be read, since it is probably unchanged.
    if (known && isUnreadable(found)) return;
    this.#known = found;
    if (known && !isUnreadable(known) && contentOf(known) !== contentOf(found)) this.#reconnect();
  }

  #open({ read, namesFiles }: Extract<KubeconfigLookup, { is: 'found' }>): Connection {
    const { deps, dial, nextTurn } = this.#options;
    const connection = new Connection(deps, dial, read, nextTurn());
    if (this.#closed) connection.close();
    // Files are not watched, so retry in case a broken one has been fixed.
    void connection.opened.then(({ is }) => {
      if (is === 'blocked' && namesFiles && !this.#closed)
        this.#retry = deps.clock.after(FILES_RETRY, () => this.#reconnect());
    });
    return connection;
  }

  #reconnect(): void {
    const [connection, cause] = [this.#connection, this.#cause];
    this.#earlierSuccess = connection?.lastSuccess ?? this.#earlierSuccess;
    this.#connection = this.#cause = undefined;
    connection?.close(cause);
    this.#changed.notify(cause);
  }

  #scheduleClose(): void {
    const { deps, onUnused } = this.#options;
    if (!this.#closed) this.#closeTimer = deps.clock.after(GRACE, onUnused);
  }
}

function isUnreadable(
  found: KubeconfigLookup,
): found is Extract<KubeconfigLookup, { is: 'blocked' }> & { cause: 'unreadable-secret' } {
  return found.is === 'blocked' && found.cause === 'unreadable-secret';
}

function contentOf(found: KubeconfigLookup): string | undefined {
  return found.is === 'found' ? found.content : undefined;
}
