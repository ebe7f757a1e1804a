import type { Http } from '../client/http.ts';
import type { KindPool } from '../client/kind-pool.ts';
import type { Clock, Random } from '../model/clock.ts';
import type { Logger } from '../model/log.ts';
import type { Activity } from './activity.ts';

/** The dependencies that all parts of one cluster's cache share. */
export interface ClusterDeps {
  readonly http: Http;
  readonly clock: Clock;
  readonly random: Random;
  readonly log: Logger;
  readonly activity: Activity;
  /** The namespaces that watches are narrowed to, sorted. For all, it holds only the empty string. */
  readonly namespaces: readonly string[];
  /** The cluster's name, unless it is our own. */
  readonly remote?: string;
  readonly kindPool?: KindPool;
  /** Whether a namespace is among this replica's shards. The objects of any other are cached only while they are read. */
  readonly inShards?: (namespace: string) => boolean;
}

/** How messages name a cluster. */
export function clusterTitle({ remote }: Pick<ClusterDeps, 'remote'>): string {
  return remote === undefined ? 'the cluster' : `cluster ${remote}`;
}

/** The suffix ` in cluster NAME` for messages. It is empty for the operator's own cluster. */
export function inCluster(remote: string | undefined): string {
  return remote === undefined ? '' : ` in cluster ${remote}`;
}

/** How long a watch or a connection stays open after its last reader has gone, so that the next run can reuse it. */
export const GRACE = 5000;
