import type { ClientRequestArgs } from 'node:http';
import type { Duplex } from 'node:stream';
import type { SecureContext } from 'node:tls';
import type { Cluster } from '../kubeconfig/profile.ts';
import { type Dial, dial } from './dial.ts';
import { http } from './node-http.ts';

/** The options of a request that goes through a `Pool`. */
export interface PoolRequest extends ClientRequestArgs {
  /** An empty name keeps the agent from computing one for each request. The pool has only one server. */
  readonly servername: '';
  /** Told when the request needs a new connection, so that it can cancel it. */
  readonly dialing?: (dial: Dial) => void;
}

/**
 * The connections that share one set of certificates. It is a plain HTTP agent that is handed finished TLS sockets:
 * the HTTPS agent would build a key from the certificates for every request.
 */
export class Pool extends http.Agent {
  readonly secureContext: SecureContext | undefined;
  readonly #cluster: Cluster;

  constructor(cluster: Cluster, secureContext: SecureContext | undefined) {
    super({ keepAlive: true, keepAliveMsecs: 30_000 });
    this.#cluster = cluster;
    this.secureContext = secureContext;
  }

  override createConnection(options: PoolRequest, done: (error: Error | null, socket: Duplex) => void): undefined {
    const attempt = dial(this.#cluster, { secureContext: this.secureContext });
    options.dialing?.(attempt);
    attempt.socket.then((socket) => done(null, socket), done as (error: unknown) => void);
  }

  dropIdle(): void {
    for (const sockets of Object.values(this.freeSockets)) for (const socket of sockets ?? []) socket.destroy();
  }

  /** Lets the requests in flight finish, and then closes their connections. */
  retire(): void {
    this.maxFreeSockets = 0;
    this.dropIdle();
  }
}
