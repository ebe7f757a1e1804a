import type { Clock } from '../../model/clock.ts';
import { IdlePool } from '../../model/idle-pool.ts';
import type { Tunnel } from '../transport.ts';
import type { Route } from './fetch-agent.ts';
import { Http2Connection } from './http2-connection.ts';
import { dialHttp2, type Http2Options } from './http2-dial.ts';
import { systemClock } from './system-clock.ts';

/** Longer than a minute, so that a connection lasts from one poll to the next. */
const IDLE = 90_000;

/** The part of `fetch` that speaks HTTP/2. It keeps a connection after each request that got its reply. */
export class Http2Client {
  readonly #route: Route;
  readonly #clock: Clock;
  readonly #closed: AbortSignal;
  readonly #idle: IdlePool<Http2Connection>;
  /** A connection through a tunnel lasts as long as the tunnel. */
  readonly #tunnelled = new WeakMap<Tunnel, { readonly key: string; readonly connection: Http2Connection }>();

  /** `closed` ends every request and every direct connection. */
  constructor(route: Route, closed: AbortSignal) {
    this.#route = route;
    this.#clock = route.clock ?? systemClock;
    this.#closed = closed;
    this.#idle = new IdlePool(this.#clock);
    closed.addEventListener('abort', () => this.#idle.close());
  }

  /** Sends a request, once. As with the standard `fetch`, a failure is a `TypeError` with a cause. */
  async fetch(url: string | URL, { signal, ...init }: RequestInit, options: Http2Options): Promise<Response> {
    const request = new Request(url, init);
    const server = new URL(request.url);
    if (!/^https?:$/.test(server.protocol)) throw new TypeError(`HTTP/2 cannot reach a ${server.protocol} URL`);
    const body = new Uint8Array(await request.arrayBuffer());
    const target = { ':method': request.method, ':authority': server.host, ':path': server.pathname + server.search };
    const [key, { tunnel }] = [`${server.origin} ${options.id}`, options];
    const signals = signal ? [signal, this.#closed] : [this.#closed];
    for (const each of signals) each.throwIfAborted();

    let connection = tunnel ? this.#takeFrom(tunnel, key) : this.#idle.take(key);
    const aborted = new AbortController();
    const abort = (): void => {
      aborted.abort();
      connection?.close();
    };
    for (const each of signals) each.addEventListener('abort', abort);
    try {
      if (connection && !(await connection.isAlive())) {
        connection.close();
        connection = undefined;
        if (tunnel) throw Object.assign(new Error('the tunnel no longer answers'), { code: 'ERR_STALE_TUNNEL' });
      }
      aborted.signal.throwIfAborted();
      connection ??= new Http2Connection(
        server,
        await dialHttp2(server, options, this.#route, aborted.signal),
        this.#clock,
      );
      aborted.signal.throwIfAborted();
      const reply = await connection.send({ ...Object.fromEntries(request.headers), ...target }, body);
      aborted.signal.throwIfAborted();
      if (tunnel) this.#tunnelled.set(tunnel, { key, connection });
      else this.#idle.put(key, connection, IDLE);
      return reply;
    } catch (cause) {
      connection?.close();
      for (const each of signals) each.throwIfAborted();
      throw new TypeError('fetch failed', { cause });
    } finally {
      for (const each of signals) each.removeEventListener('abort', abort);
    }
  }

  /** A connection that was made with other certificates is closed, so that the tunnel then counts as stale. */
  #takeFrom(tunnel: Tunnel, key: string): Http2Connection | undefined {
    const kept = this.#tunnelled.get(tunnel);
    if (kept && kept.key !== key) kept.connection.close();
    return kept?.connection;
  }
}
