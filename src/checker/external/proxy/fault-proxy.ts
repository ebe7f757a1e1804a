import type { IncomingMessage, ServerResponse } from 'node:http';
import { createServer } from 'node:https';
import type { Server, Socket } from 'node:net';
import { buffer } from 'node:stream/consumers';
import { refusal } from '../../../apiserver/handle.ts';
import type { HttpResponse, RawRequest } from '../../../apiserver/wire/exchange.ts';
import { StatusError } from '../../../apiserver/wire/status.ts';
import type { Cancel } from '../../../model/clock.ts';
import { hasBearerToken } from '../../../model/token.ts';
import { REFUSALS } from '../../clusters/refusals.ts';
import type { RequestFault } from '../../faults/fault.ts';
import { type ApiRequest, describeRequest } from './api-request.ts';
import type { Credentials } from './credentials.ts';
import type { Link } from './link.ts';
import { ProxiedWatch } from './proxied-watch.ts';

/** How a proxy reports to its trial. */
export interface ProxyHooks {
  /** Whether the program runs. What a killed one has sent is dropped. */
  isAlive(): boolean;
  /** A request has come. The result is called when it is answered, or is a watch and has begun. */
  begin(request: ApiRequest): Cancel;
  /** Gives the fault that the request meets, once any action of the user at this point has been taken. */
  pass(request: ApiRequest): Promise<RequestFault | undefined>;
  onAnswer(request: ApiRequest, status: number): void;
  onEvent(): void;
  crash(): void;
}

const UNAUTHORIZED = new StatusError(401, 'Unauthorized', 'Unauthorized');
const UNAVAILABLE = new StatusError(503, 'ServiceUnavailable', 'the server is currently unable to handle the request');
const NO_STREAMING = new StatusError(
  422,
  'Invalid',
  'sendInitialEvents is forbidden for watch unless the WatchList feature gate is enabled',
);

/** Passes the program's requests to one cluster, and injects faults. */
export class FaultProxy {
  readonly #link: Link;
  readonly #hooks: ProxyHooks;
  readonly #listener: Server;
  readonly #sockets = new Set<Socket>();

  constructor(listener: Server, link: Link, { cert, key, token }: Credentials, hooks: ProxyHooks) {
    this.#link = link;
    this.#hooks = hooks;
    this.#listener = listener;
    const server = createServer({ cert, key, keepAliveTimeout: 0 }, (request, response) => {
      if (hasBearerToken(request.headers.authorization, token))
        this.#serve(request, response).catch(() => response.destroy());
      else send(response, refusal(UNAUTHORIZED));
    });
    listener.on('connection', (socket) => {
      this.#sockets.add(socket.setNoDelay().once('close', () => this.#sockets.delete(socket)));
      server.emit('connection', socket);
    });
  }

  /** Ends every connection. */
  disconnect(): void {
    for (const socket of this.#sockets) socket.destroy();
  }

  close(): void {
    this.#listener.close();
    this.disconnect();
  }

  async #serve(incoming: IncomingMessage, response: ServerResponse): Promise<void> {
    const headers = Object.fromEntries(Object.entries(incoming.headers).map(([name, value]) => [name, String(value)]));
    const raw = { method: incoming.method ?? '', path: incoming.url ?? '', headers, body: await buffer(incoming) };
    if (!this.#hooks.isAlive()) return void response.destroy();
    const request = describeRequest(this.#link.cluster, raw);
    for (const listener of this.#link.onRequest) listener(request);
    if (this.#link.is('frozen')) await this.#untilThawed(request, response);
    const end = this.#hooks.begin(request);
    const answer = await this.#answer(request, raw).finally(end);
    if (!answer || response.destroyed) {
      if (typeof answer?.body === 'object') answer.body.end('cancelled');
      return void response.destroy();
    }
    if (typeof answer.body === 'string') return send(response, answer);
    response.writeHead(answer.status, answer.headers).flushHeaders();
    const watch = new ProxiedWatch(request, response, () => request.sort === 'background' || this.#hooks.onEvent());
    this.#link.watches.add(watch);
    await watch.relay(answer.body, () => this.#link.holds(watch));
    this.#link.watches.delete(watch);
  }

  /** Rejects if the program gives up first. */
  async #untilThawed(request: ApiRequest, response: ServerResponse): Promise<void> {
    await new Promise<void>((resume, reject) => {
      this.#link.unanswered.set(request, resume);
      response.once('close', () => reject(new Error('the program has given up')));
    }).finally(() => this.#link.unanswered.delete(request));
  }

  /** Gives nothing if the connection is to break. */
  async #answer(request: ApiRequest, raw: RawRequest): Promise<HttpResponse | undefined> {
    if (this.#link.is('down')) return refusal(UNAVAILABLE);
    const fault = await this.#hooks.pass(request);
    if (fault?.is === 'crash' && fault.when === 'before') this.#hooks.crash();
    if (!this.#hooks.isAlive()) return undefined;
    const refused = fault && REFUSALS[fault.is];
    if (refused) return refusal(new StatusError(...refused));
    // Only an async webhook or a real server lets time pass here. Otherwise the crash comes before any watch event.
    const pending = this.#forward(request, raw);
    const answer = pending instanceof Promise ? await pending : pending;
    this.#hooks.onAnswer(request, answer.status);
    if (fault?.is === 'crash') this.#hooks.crash();
    if (!fault) return answer;
    if (typeof answer.body !== 'string') answer.body.end('cancelled');
    return undefined;
  }

  /**
   * A server that is behind may give its old state only to a list with the resourceVersion 0. Like Kubernetes 1.33, it
   * streams no lists, so client-go falls back to such a list.
   */
  #forward({ verb }: ApiRequest, raw: RawRequest): HttpResponse | Promise<HttpResponse> {
    const { behind, cluster } = this.#link;
    const { pathname, searchParams: query } = new URL(raw.path, 'https://localhost');
    if (behind && query.has('sendInitialEvents')) return refusal(NO_STREAMING);
    if (!behind || verb !== 'list' || query.get('resourceVersion') !== '0') return cluster.handle(raw, 'operator');
    behind.hasServed = true;
    query.set('resourceVersion', String(behind.revision));
    query.set('resourceVersionMatch', 'Exact');
    return cluster.handle({ ...raw, path: `${pathname}?${query.toString()}` }, 'operator');
  }
}

function send(response: ServerResponse, { status, headers, body }: HttpResponse): void {
  response.writeHead(status, headers).end(body);
}
