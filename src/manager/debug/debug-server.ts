import { randomBytes } from 'node:crypto';
import type { IncomingMessage } from 'node:http';
import { http } from '../../client/node/node-http.ts';
import { messageOf, UsageError } from '../../model/errors.ts';
import { isSameToken } from '../../model/token.ts';
import { type Answer, type BindAddress, listen, type Listener } from '../serving/listen.ts';
import { explain } from './explain.ts';
import { findObject, type ObjectQuery } from './find-object.ts';
import type { Snapshot } from './snapshot.ts';
import { clusterPage, type Filter, keyPage } from './lists.ts';
import type { ObjectNode } from './object-graph.ts';
import { overview } from './overview.ts';
import { keysBelow, waitersOf } from './relatives.ts';
import { readPageFile } from './page-files.ts';
import { unsettled } from './unsettled.ts';

const FILES = new Map([
  ['', ['index.html', 'text/html']],
  ['page.js', ['page.js', 'text/javascript']],
  ['page.css', ['page.css', 'text/css']],
] as const);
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

function filterOf(query: URLSearchParams): Filter {
  const text = (name: string): string => query.get(name) ?? '';
  const offset = Math.max(0, Number.parseInt(text('offset'), 10) || 0);
  return { search: text('search'), state: text('state'), controller: text('controller'), cause: text('cause'), offset };
}

function placeOf(query: URLSearchParams): Pick<ObjectQuery, 'namespace' | 'cluster'> {
  return { namespace: query.get('namespace') || undefined, cluster: query.get('cluster') || undefined };
}

function objectOf(snapshot: Snapshot, query: URLSearchParams): ObjectNode {
  const [kind, name] = [query.get('kind'), query.get('name')];
  if (!kind || !name) throw new UsageError('give a kind and a name');
  return findObject(snapshot, { kind, name, group: query.get('group') || undefined, ...placeOf(query) });
}

const RELATIONS = new Map([
  ['waiters', waitersOf],
  ['below', keysBelow],
]);

function keys(snapshot: Snapshot, query: URLSearchParams): unknown {
  const related = RELATIONS.get(query.get('relation') ?? '');
  return keyPage(snapshot, filterOf(query), related?.(snapshot, objectOf(snapshot, query)));
}

const VIEWS = new Map<string, (snapshot: Snapshot, query: URLSearchParams) => unknown>([
  ['api/overview', (snapshot, query) => overview(snapshot, { all: query.has('all') })],
  ['api/unsettled', (snapshot, query) => unsettled(snapshot, placeOf(query))],
  ['api/keys', keys],
  ['api/clusters', (snapshot, query) => clusterPage(snapshot, filterOf(query))],
  ['api/why', (snapshot, query) => explain(snapshot, objectOf(snapshot, query), { all: query.has('all') })],
]);

function json(status: number, body: unknown): Answer {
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

/**
 * Serves the live page, and the JSON API behind it and `evenkeel why`. `look` returns `undefined` until the manager
 * exists.
 */
export async function serveDebug(
  address: BindAddress,
  look: () => Snapshot | undefined,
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
    const route = rest.join('/');
    const [file, view] = [FILES.get(route as ''), VIEWS.get(route)];
    if (file) return { status: 200, text: await readPageFile(file[0]), type: `${file[1]}; charset=utf-8` };
    if (!view) return json(404, { error: 'there is no such page' });
    const snapshot = look();
    if (!snapshot) return json(503, { error: 'the operator is starting; ask again' });
    try {
      return json(200, view(snapshot, new URLSearchParams(request.url?.slice(path.length))));
    } catch (error) {
      // Sent with status 200, because a browser logs any other status as an error of the page.
      if (error instanceof UsageError) return json(200, { error: error.message });
      throw error;
    }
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
