import { once } from 'node:events';
import type { IncomingMessage, Server, ServerResponse } from 'node:http';
import type { AddressInfo, Socket } from 'node:net';
import { systemClock } from '../../client/node/system-clock.ts';
import { sleep } from '../../model/clock.ts';
import { messageOf, UsageError } from '../../model/errors.ts';

/** Where to listen. Without a host, on every interface. */
export interface BindAddress {
  /** The flag that gave it. */
  readonly flag: string;
  readonly host: string | undefined;
  readonly port: number;
}

export interface Listener {
  /** Such as `127.0.0.1:8081`. */
  readonly address: string;
  close(): Promise<void>;
}

export interface Answer {
  readonly status: number;
  readonly text: string;
  readonly type?: string;
  readonly headers?: Readonly<Record<string, string>>;
}

/** How long a stop waits for the requests that are under way. A webhook has 8 s. */
const LAST_REPLIES = 8500;

/** An address as Go programs take it: `:8081`, `127.0.0.1:8081` or `[::1]:8081`. For `0` there is none. */
export function bindAddress(flag: string, text: unknown = '0'): BindAddress | undefined {
  if (text === '0') return undefined;
  const [, bracketed, bare, port] =
    (typeof text === 'string' && /^(?:\[([^\]]+)\]|([^:]*)):(\d{1,5})$/.exec(text)) || [];
  if (port === undefined || Number(port) > 65_535)
    throw new UsageError(`${flag} is not valid; write it like :8080 or 127.0.0.1:8080, or as 0 for none`);
  return { flag, host: bracketed ?? (bare || undefined), port: Number(port) };
}

/** Starts a server that routes the requests of one HTTP method by path. */
export async function listen(
  server: Server,
  { flag, host, port }: BindAddress,
  answer: (path: string, request: IncomingMessage) => Answer | Promise<Answer>,
  method: 'GET' | 'POST' = 'GET',
): Promise<Listener> {
  const respond = async (request: IncomingMessage, response: ServerResponse): Promise<void> => {
    const isServed = request.method === method || (method === 'GET' && request.method === 'HEAD');
    const path = request.url?.split('?')[0] ?? '';
    const { status, text, type, headers }: Answer = isServed
      ? await answer(path, request)
      : { status: 405, text: `only ${method} is served\n` };
    response.writeHead(status, { ...headers, 'content-type': type ?? 'text/plain; charset=utf-8' }).end(text);
  };
  const underWay = new Set<Promise<unknown>>();
  server.on('request', (request, response) => {
    const ended: Promise<unknown> = once(response, 'close')
      .catch(() => undefined)
      .then(() => underWay.delete(ended));
    underWay.add(ended);
    respond(request, response).catch(() => response.destroy());
  });
  // Node's `closeAllConnections` misses sockets that are still in their TLS handshake.
  const sockets = new Set<Socket>();
  server.on('connection', (socket: Socket) => sockets.add(socket.once('close', () => sockets.delete(socket))));
  try {
    await once(server.listen({ host, port }), 'listening');
  } catch (cause) {
    throw new UsageError(`${flag}: ${messageOf(cause)}; choose another address, or 0 for none`, { cause });
  }
  const bound = server.address() as AddressInfo;
  return {
    address: `${bound.family === 'IPv6' ? `[${bound.address}]` : bound.address}:${bound.port}`,
    async close() {
      const closed = new Promise((resolve) => server.close(resolve));
      const over = new AbortController();
      await Promise.race([Promise.all(underWay), sleep(systemClock, LAST_REPLIES, over.signal)]);
      over.abort();
      for (const socket of sockets) socket.destroy();
      await closed;
    },
  };
}
