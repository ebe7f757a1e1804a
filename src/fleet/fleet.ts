import type { Cluster } from '../cache/cluster.ts';
import { KindReader } from '../cache/kind-reader.ts';
import type { View } from '../cache/query.ts';
import type { Reader } from '../cache/tracking.ts';
import { KindPool } from '../client/kind-pool.ts';
import type { Profile } from '../client/kubeconfig/profile.ts';
import { loggerOf } from '../model/log.ts';
import type { Requirement } from '../model/selector.ts';
import { type Address, clusterName, type SecretAddress } from './address.ts';
import type { Dial } from './connection.ts';
import type { ClusterHealth } from './health.ts';
import { contextSource, SECRET, secretSource } from './kubeconfig-source.ts';
import { RemoteCluster } from './remote-cluster.ts';
import type { TenantPermissions } from './tenant-kubeconfig.ts';

/** How other clusters are reached. */
export interface FleetOptions extends TenantPermissions {
  readonly dial: Dial;
  /** The contexts of our own kubeconfig that may be used, by name. The default is none. */
  readonly contexts?: ReadonlyMap<string, Profile>;
}

/** Which Secrets hold the kubeconfigs of a controller's clusters. */
export interface ClusterSelector {
  readonly labels: readonly Requirement[];
  readonly key: string;
}

export interface ClusterReport {
  readonly name: string;
  /** It is undefined until the cluster has first been probed. */
  readonly health: ClusterHealth | undefined;
}

/** The other clusters that are in use. All controllers share them. */
export class Fleet {
  readonly #home: Cluster;
  readonly #options: FleetOptions;
  readonly #remoteClusters = new Map<string, RemoteCluster>();
  readonly #kindPool = new KindPool();
  #lastTurn = Promise.resolve();
  #closed = false;

  constructor(home: Cluster, options: FleetOptions) {
    this.#home = home;
    this.#options = options;
  }

  /** The cluster at an address. Read from it at once, because it is closed when it has no readers. */
  remoteCluster(address: Address): RemoteCluster {
    const name = clusterName(address);
    return this.#remoteClusters.get(name) ?? this.#add(address, name);
  }

  /** The addresses of the matching Secrets, as a tracked read of their metadata. */
  async select({ labels, key }: ClusterSelector, reader: Reader): Promise<SecretAddress[]> {
    const home = this.#home;
    const kindReader = new KindReader(home, await home.open(SECRET, reader), reader);
    const view: View = { metadataOnly: true, select: ({ metadata }) => metadata.name };
    const lists = home.deps.namespaces.map((namespace) => kindReader.list({ namespace, labels, fields: [] }, view));
    return (await Promise.all(lists)).flat().map(({ object: { metadata } }) => ({
      secret: metadata.name,
      namespace: metadata.namespace ?? '',
      key,
    }));
  }

  /** The health of each cluster that is in use. */
  report(): ClusterReport[] {
    return [...this.#remoteClusters]
      .map(([name, { health }]) => ({ name, health }))
      .sort((a, b) => (a.name < b.name ? -1 : 1));
  }

  /** The cluster of this name, while a connection is open. */
  connected(name: string): Cluster | undefined {
    return this.#remoteClusters.get(name)?.cluster;
  }

  /** Sends all reads to the servers until each kind has been listed again. */
  invalidateAll(): void {
    for (const remoteCluster of this.#remoteClusters.values()) remoteCluster.invalidateAll();
  }

  close(): void {
    this.#closed = true;
    for (const remoteCluster of this.#remoteClusters.values()) remoteCluster.close();
    this.#remoteClusters.clear();
  }

  /**
   * Spaces new connections one tick of the event loop apart. A thousand TLS handshakes at once would keep this process
   * so busy that healthy clusters would time out.
   */
  #nextTurn(): Promise<void> {
    const { clock } = this.#home.deps;
    return (this.#lastTurn = this.#lastTurn.then(() => new Promise((resolve) => clock.after(0, resolve))));
  }

  #add(address: Address, name: string): RemoteCluster {
    const { dial, contexts, ...permissions } = this.#options;
    const { clock, random, activity, log: common } = this.#home.deps;
    const log = loggerOf((level, message, fields) => common[level](message, { ...fields, cluster: name }));
    const remoteCluster = new RemoteCluster({
      deps: { clock, random, activity, log, namespaces: [''], remote: name, kindPool: this.#kindPool },
      source:
        'context' in address
          ? contextSource(address.context, contexts?.get(address.context))
          : secretSource(this.#home, address, { ...permissions, warn: log.warn }),
      dial,
      nextTurn: () => this.#nextTurn(),
      onUnused: () => {
        this.#remoteClusters.delete(name);
        remoteCluster.close();
      },
    });
    if (this.#closed) remoteCluster.close();
    else this.#remoteClusters.set(name, remoteCluster);
    return remoteCluster;
  }
}
