import { randomBytes } from 'node:crypto';
import type { IncomingMessage } from 'node:http';
import { http } from '../../client/node/node-http.ts';
import { messageOf } from '../../model/errors.ts';
import { isSameToken } from '../../model/token.ts';
import { type Answer, type BindAddress, listen, type Listener } from './listen.ts';

const HEADERS = {
  'cache-control': 'no-store',
  // The token is in the address.
  'referrer-policy': 'no-referrer',
  'x-content-type-options': 'nosniff',
  'content-security-policy':
    "default-src 'none'; script-src 'self'; style-src 'self' 'unsafe-inline'; connect-src 'self'; img-src data:; base-uri 'none'; form-action 'none'; frame-ancestors 'none'",
};
/** The page polls, so a stalled browser holds at most one response for each connection, and for at most this long. */
const RESPONSE_TIMEOUT = 30_000;
const MAX_CONNECTIONS = 64;

export function json(status: number, body: unknown): Answer {
  return { status, text: JSON.stringify(body), type: 'application/json' };
}

/** Checks the Host header against DNS rebinding. Any port is allowed, so that `kubectl port-forward` works. */
function isOurHost({ headers, socket }: IncomingMessage, bound: string): boolean {
  const name = headers.host
    ?.toLowerCase()
    .replace(/:\d+$/, '')
    .replace(/^\[(.*)\]$/, '$1');
  const local = socket.localAddress?.replace(/^::ffff:/, '');
  return name !== undefined && ['localhost', '127.0.0.1', '::1', bound.toLowerCase(), local].includes(name);
}

/** Serves a live page below a secret path, by default on loopback. `route` gets what follows that path. */
export async function servePage(
  address: BindAddress,
  route: (path: string, query: URLSearchParams) => Promise<Answer>,
  token = randomBytes(16).toString('base64url'),
): Promise<Listener & { url: string }> {
  const { host = '127.0.0.1' } = address;

  async function answer(path: string, request: IncomingMessage): Promise<Answer> {
    if (!isOurHost(request, host))
      return json(403, { error: 'the Host is not ours; use localhost, or the address that is listened on' });
    const [, given = '', ...rest] = path.split('/');
    if (!isSameToken(given, token))
      return json(403, {
        error: 'the token is missing or wrong; use the whole URL that the operator logged at its last start',
      });
    if (rest.length === 0) return { status: 308, text: '', headers: { location: `${token}/` } };
    return route(rest.join('/'), new URLSearchParams(request.url?.slice(path.length)));
  }

  const server = http.createServer().setTimeout(RESPONSE_TIMEOUT);
  server.maxConnections = MAX_CONNECTIONS;
  // Pipelined requests are refused, since each would keep a response in memory.
  const answering = new WeakSet<object>();
  server.prependListener('request', ({ socket }, response) => {
    if (answering.has(socket)) socket.destroy();
    answering.add(socket);
    response.once('finish', () => answering.delete(socket));
  });
  const listener = await listen(server, { ...address, host }, async (path, request) => {
    if (request.socket.destroyed) return json(400, {});
    const { headers, ...rest } = await answer(path, request).catch((error: unknown) =>
      json(500, { error: messageOf(error) }),
    );
    return { ...rest, headers: { ...HEADERS, ...headers } };
  });
  return { ...listener, url: `http://${listener.address.replace(/^(?:0\.0\.0\.0|\[::\]):/, 'localhost:')}/${token}/` };
}
