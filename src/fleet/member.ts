import { Beacon } from '../cache/beacon.ts';
import type { Cluster } from '../cache/cluster.ts';
import { GRACE, type Surroundings } from '../cache/surroundings.ts';
import type { Change, Dependency, Listener, Reader } from '../cache/tracking.ts';
import type { Cancel } from '../model/clock.ts';
import { Connection, type Dial, type Link } from './connection.ts';
import type { ClusterHealth } from './health.ts';
import type { Found, KubeconfigSource } from './kubeconfig-source.ts';

export interface MemberOptions {
  readonly around: Omit<Surroundings, 'http'>;
  readonly source: KubeconfigSource;
  readonly dial: Dial;
  /** It has had no reader for a while. */
  readonly onDeserted: () => void;
}

const FILES_RETRY = 4000;

/** One other cluster, for as long as somebody reads it. It has one connection, which follows its kubeconfig. */
export class Member implements Listener {
  readonly #options: MemberOptions;
  /** Every reader follows this, which fires when a connection has been given up. */
  readonly #replaced = new Beacon(() => this.#leaveSoon());
  #current: { readonly content: string; readonly connection: Connection } | undefined;
  /** Its own read of the kubeconfig, so that old credentials go at once, even while every reader is busy or paced. */
  #ownRead: Dependency[] | undefined;
  /** What last changed the kubeconfig. Readers are woken with it, so that a loop through the Secret is seen as one. */
  #cause: Change | undefined;
  #earlierSuccess: number | undefined;
  #leaving: Cancel | undefined;
  #retry: Cancel | undefined;
  #closed = false;

  constructor(options: MemberOptions) {
    this.#options = options;
  }

  /** What the kubeconfig leads to now, as a tracked read. It waits for the first answer of a new connection. */
  async link(reader: Reader): Promise<Link> {
    this.#leaving?.();
    reader.track(this.#replaced.follow(reader.listener));
    if (!this.#ownRead) this.wake();
    for (;;) {
      const found = await this.#options.source(reader);
      const connection = this.#adopt(found);
      if (!(connection instanceof Connection)) return connection;
      const link = connection.link ?? (await (reader.away?.(connection.opened) ?? connection.opened));
      if (this.#closed || connection === this.#current?.connection) return link;
    }
  }

  /** The cluster, or `Waiting` if there is no valid kubeconfig. */
  async connect(reader: Reader): Promise<Cluster> {
    const link = await this.link(reader);
    if (link.is === 'blocked') throw link.waiting;
    return link.cluster;
  }

  /** How a link stands, as a tracked read. */
  healthOf(link: Link, reader: Reader): ClusterHealth {
    const lastSuccess = this.#lastSuccess;
    if (link.is === 'blocked') return { state: 'down', cause: link.cause, message: link.waiting.message, lastSuccess };
    const { reach } = link.cluster;
    reader.track(reach.monitor(reader.listener));
    return reach.outage ? { state: 'down', ...reach.outage, lastSuccess } : { state: 'up', lastSuccess };
  }

  /** Asks our own cluster whether the Secret is really absent. */
  async lacksSecret(reader: Reader): Promise<boolean> {
    const found = await this.#options.source(reader, true);
    if (found.is === 'blocked' && found.cause === 'unreadable-secret') throw found.waiting;
    return found.is === 'blocked';
  }

  wake(change?: Change): void {
    if (this.#closed) return;
    const earlier = this.#ownRead ?? [];
    const reads: Dependency[] = (this.#ownRead = []);
    const track = (read: Dependency): void => (this.#ownRead === reads ? void reads.push(read) : read.cancel());
    this.#cause = change;
    void this.#options
      .source({ listener: this, track })
      // The readers make the same read, and it is for them to open a connection, or to retry.
      .then(
        (found) => this.#dropUnless(found),
        () => undefined,
      )
      .finally(() => earlier.forEach((read) => read.cancel()));
  }

  close(): void {
    this.#closed = true;
    this.#leaving?.();
    this.#retry?.();
    for (const read of this.#ownRead ?? []) read.cancel();
    this.#ownRead = [];
    this.#current?.connection.close();
  }

  get #lastSuccess(): number | undefined {
    return this.#current?.connection.lastSuccess ?? this.#earlierSuccess;
  }

  #adopt(found: Found): Connection | Link {
    this.#dropUnless(found);
    if (found.is === 'blocked') return found;
    const { around, dial } = this.#options;
    if (!this.#current) {
      const connection = new Connection(around, dial, found.read);
      this.#current = { content: found.content, connection };
      // Nothing tells when a broken file is mended.
      void connection.opened.then(({ is }) => {
        if (is === 'blocked' && found.namesFiles && !this.#closed)
          this.#retry = around.clock.after(FILES_RETRY, () => this.#drop());
      });
    }
    if (this.#closed) this.#current.connection.close();
    return this.#current.connection;
  }

  #dropUnless(found: Found): void {
    const current = this.#current;
    // A Secret that cannot be read for now may well be unchanged.
    if (!current || (found.is === 'found' ? found.content === current.content : found.cause !== 'no-secret')) return;
    this.#drop();
  }

  #drop(): void {
    const [current, cause] = [this.#current, this.#cause];
    this.#earlierSuccess = this.#lastSuccess;
    this.#current = this.#cause = undefined;
    current?.connection.close(cause);
    this.#replaced.fire(cause);
  }

  #leaveSoon(): void {
    const { around, onDeserted } = this.#options;
    if (!this.#closed) this.#leaving = around.clock.after(GRACE, onDeserted);
  }
}
