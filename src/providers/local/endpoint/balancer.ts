import { once } from 'node:events';
import { get } from 'node:https';
import { connect, createServer, type Server, type Socket } from 'node:net';
import type { Endpoint } from '../host/address.ts';

interface Backend extends Endpoint {
  /** How many checks in a row it has failed. It starts as unready. */
  failures: number;
  readonly clients: Set<Socket>;
}

const FAILURES = 3;
const CHECK_TIMEOUT = 3000;

/**
 * Whether an API server is ready. A 401 counts too, since a server that rejects anonymous requests has at least
 * started.
 */
function isReady({ host, port }: Endpoint): Promise<boolean> {
  return new Promise((resolve) => {
    // Nothing secret is sent, and clients check the certificate themselves, since TLS passes through.
    const options = {
      host,
      port,
      path: '/readyz',
      rejectUnauthorized: false,
      signal: AbortSignal.timeout(CHECK_TIMEOUT),
    };
    get(options, (reply) => resolve([200, 401].includes(reply.resume().statusCode ?? 0))).on('error', () =>
      resolve(false),
    );
  });
}

/** A round-robin TCP load balancer over the API servers that are ready. If none is ready, it tries the others. */
export class Balancer {
  readonly #backends = new Map<string, Backend>();
  readonly #isReady: typeof isReady;
  #turn = 0;

  constructor(check = isReady) {
    this.#isReady = check;
  }

  async listen({ host, port }: Endpoint): Promise<Server> {
    const server = createServer({ noDelay: true, allowHalfOpen: true }, (client) => {
      client.on('error', () => client.destroy());
      this.#pass(client, this.#candidates());
    });
    await once(server.listen(port, host), 'listening');
    return server;
  }

  /** The clients of a server that is no longer listed are cut off, so that they connect to another. */
  use(endpoints: readonly Endpoint[]): void {
    const wanted = new Map(endpoints.map((endpoint) => [`${endpoint.host}:${endpoint.port}`, endpoint]));
    for (const [key, backend] of this.#backends) {
      if (wanted.has(key)) continue;
      this.#backends.delete(key);
      for (const client of backend.clients) client.destroy();
    }
    for (const [key, endpoint] of wanted)
      if (!this.#backends.has(key)) this.#backends.set(key, { ...endpoint, failures: FAILURES, clients: new Set() });
  }

  /** Checks every server once. The clients of one that stays unready are cut off too, if another is ready. */
  async check(): Promise<void> {
    const all = [...this.#backends.values()];
    await Promise.all(all.map(async (each) => (each.failures = (await this.#isReady(each)) ? 0 : each.failures + 1)));
    if (all.every(({ failures }) => failures > 0)) return;
    for (const { failures, clients } of all) if (failures >= FAILURES) for (const client of clients) client.destroy();
  }

  #candidates(): Backend[] {
    const all = [...this.#backends.values()];
    const ready = all.filter(({ failures }) => failures === 0);
    const first = this.#turn++ % (ready.length || 1);
    const unready = all.filter(({ failures }) => failures > 0).toSorted((a, b) => a.failures - b.failures);
    return [...ready.slice(first), ...ready.slice(0, first), ...unready];
  }

  #pass(client: Socket, [backend, ...others]: readonly Backend[]): void {
    if (!backend || client.destroyed) return void client.destroy();
    const server = connect({ host: backend.host, port: backend.port, noDelay: true, allowHalfOpen: true });
    const tryNext = (): void => this.#pass(client, others);
    server.once('error', tryNext).once('connect', () => {
      server.off('error', tryNext).on('error', () => client.destroy());
      if (client.destroyed) return void server.destroy();
      backend.clients.add(client);
      client.once('close', () => {
        backend.clients.delete(client);
        server.destroy();
      });
      client.pipe(server).pipe(client);
    });
  }
}
