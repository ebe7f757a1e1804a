import type { IncomingMessage, ServerResponse } from 'node:http';
import type { Duplex } from 'node:stream';
import { http } from '../../../client/node/node-http.ts';
import { messageOf } from '../../../model/errors.ts';
import type { GlobalsProvider } from '../time/globals-provider.ts';
import { member } from '../../../model/json.ts';

/** How long a client has to begin its request. */
const FIRST_BYTES = 1000;
/** Headers that describe the connection, and must not be forwarded. */
const HOP_BY_HOP = new Set(['connection', 'keep-alive', 'transfer-encoding', 'expect', 'upgrade']);

export interface BridgeHooks {
  /** The call got no whole reply. */
  onFailure(error: Error): void;
  onOtherProtocol(): void;
  /** The client has sent no request. It may be waiting for the server to speak first. */
  onSilence(): void;
}

/** Reads an HTTP/1 request from a stream, and answers it through the simulation's `fetch`, where faults can strike it. */
export function serveHttp(stream: Duplex, protocol: string, simulation: GlobalsProvider, hooks: BridgeHooks): void {
  const closed = new AbortController();
  const cancel = simulation.clock.after(FIRST_BYTES, () => hooks.onSilence());
  stream.once('close', () => {
    cancel();
    closed.abort();
  });

  async function answer(request: IncomingMessage, reply: ServerResponse): Promise<void> {
    const { method = 'GET', url = '/', headersDistinct } = request;
    const chunks: Buffer[] = [];
    for await (const chunk of request) chunks.push(chunk as Buffer);
    const headers = Object.entries(headersDistinct)
      .filter(([name]) => !HOP_BY_HOP.has(name))
      .flatMap(([name, values = []]) => values.map((value): [string, string] => [name, value]));
    const body = chunks.length === 0 || method === 'GET' || method === 'HEAD' ? undefined : Buffer.concat(chunks);
    // A request that is meant for a proxy has the whole URL.
    const target = url.startsWith('/') ? `${protocol}//${request.headers.host ?? 'localhost'}${url}` : url;
    const response = await simulation.fetch(target, { method, headers, body, signal: closed.signal });
    for (const [name, value] of response.headers) if (!HOP_BY_HOP.has(name)) reply.appendHeader(name, value);
    // A kept-alive connection would carry state from one trial into the next.
    reply.setHeader('connection', 'close');
    reply.sendDate = false;
    reply.statusCode = response.status;
    for await (const chunk of response.body ?? []) reply.write(chunk);
    reply.end();
  }

  const server = http.createServer({ requireHostHeader: false, maxHeaderSize: 2 ** 20 }, (request, reply) => {
    cancel();
    answer(request, reply).catch((error: unknown) => {
      const cause = error instanceof Error ? (error.cause ?? error) : error;
      // A socket has the system's codes, and none of undici's.
      const given = String(member(cause, 'code'));
      const code = given.startsWith('E') ? given : 'ECONNRESET';
      hooks.onFailure(Object.assign(new Error(messageOf(cause)), { code }));
    });
  });
  server.on('clientError', (error: NodeJS.ErrnoException) => {
    // A client may give up in the middle of its request.
    if (error.code?.startsWith('HPE_') && error.code !== 'HPE_INVALID_EOF_STATE') hooks.onOtherProtocol();
    else hooks.onFailure(error);
  });
  // The client sent CONNECT, as to a proxy. Its next request comes on this stream, or on one from `tls.connect`.
  server.on('connect', () => {
    cancel();
    stream.write('HTTP/1.1 200 OK\r\n\r\n');
    server.emit('connection', stream);
  });
  server.emit('connection', stream);
}
