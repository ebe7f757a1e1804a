import { createHash } from 'node:crypto';
import type { Environment } from 'evenkeel';
import { etcdAt, type EtcdClient, etcdThrough, type EtcdTls } from '../../../etcd-client/index.ts';
import { OWN_ANNOTATION } from '../../api/names.ts';
import { workloadOf } from '../../core/common/cluster-facts.ts';
import { BACKDATED, type Cryptography, type KeyPair } from '../../core/pki/certificates.ts';
import { DAY } from '../../core/pki/cluster-certificates.ts';
import type { ControlPlaneScope } from './scope.ts';
import type { Etcd } from './state.ts';

/** How to connect to one Machine's etcd member. */
export interface Route {
  readonly node: string;
  /** The member's URL, if the provider has published one. Otherwise a port-forward is used. */
  readonly endpoint: string | undefined;
}

/** Connects to a member. `limit` is the timeout for all calls in `use` together. */
export type Dial = <T>(route: Route, limit: number, use: (client: EtcdClient) => Promise<T>) => Promise<T>;

/** The function that connects to etcd, or why etcd cannot be seen, such as unusable credentials. */
export type EtcdConnection = { readonly is: 'open'; readonly dial: Dial } | Extract<Etcd, { is: 'unseen' }>;

export type OpenEtcd = () => Promise<EtcdConnection>;

/** Reaches the members of each cluster's etcd. A client certificate is kept for a day, and lasts two. */
export class EtcdAccess {
  readonly #issued = new Map<string, { readonly tls: EtcdTls; readonly until: number }>();
  readonly #world: Pick<Environment, 'fetch' | 'clock'>;

  constructor(world: Pick<Environment, 'fetch' | 'clock'>) {
    this.#world = world;
  }

  async open({ ctx, cluster, cryptography }: ControlPlaneScope, authority: KeyPair): Promise<Dial> {
    const tls = await this.#credentials(authority, ctx.now(), cryptography);
    const { fetch, clock } = this.#world;
    return async ({ node, endpoint }, limit, use) => {
      if (endpoint !== undefined && URL.parse(endpoint)?.protocol !== 'https:')
        throw new Error(`the annotation ${OWN_ANNOTATION.etcdEndpoint} of its host must be https://HOST:PORT`);
      const late = new AbortController();
      const cancel = clock.after(limit, () => late.abort(new Error(`etcd on ${node} is silent`)));
      const options = { tls, fetch, clock, signal: AbortSignal.any([ctx.signal, late.signal]) };
      try {
        return await use(
          endpoint === undefined
            ? etcdThrough(workloadOf(ctx, cluster.name), `etcd-${node}`, options)
            : etcdAt(endpoint, { ...options, untrusted: true }),
        );
      } finally {
        cancel();
      }
    };
  }

  async #credentials(authority: KeyPair, now: number, cryptography: Cryptography): Promise<EtcdTls> {
    // The cache key includes the private key. A certificate is public, so a tenant could copy another cluster's to get
    // its credentials.
    const id = createHash('sha256').update(authority.cert).update(authority.key).digest('base64');
    const kept = this.#issued.get(id);
    if (kept && now < kept.until) return kept.tls;
    for (const [key, { until }] of this.#issued) if (until <= now) this.#issued.delete(key);
    const validity = { from: now - BACKDATED, until: now + 2 * DAY };
    const identity = { user: 'cluster-api.x-k8s.io', group: 'cluster-api', ...validity };
    const tls = { ca: authority.cert, ...(await cryptography.client(authority, identity)) };
    this.#issued.set(id, { tls, until: now + DAY });
    return tls;
  }
}
