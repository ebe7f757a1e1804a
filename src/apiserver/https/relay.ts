import type { IncomingMessage, ServerResponse } from 'node:http';
import { pipeline } from 'node:stream/promises';
import { hasBearerToken } from '../../model/token.ts';
import type { ApiServer } from '../api-server.ts';
import { refusal } from '../handle.ts';
import { bodyTooLarge, MAX_BODY } from '../wire/body.ts';
import type { HttpResponse } from '../wire/exchange.ts';
import { StatusError } from '../wire/status.ts';

/** Why a request is turned away before its body is read. */
function rejectionOf({ headers, socket }: IncomingMessage, token: string): StatusError | undefined {
  // Guards against DNS rebinding, by which a web page could reach loopback.
  const hosts = [`127.0.0.1:${socket.localPort}`, `localhost:${socket.localPort}`];
  if (!hosts.includes(headers.host?.toLowerCase() ?? ''))
    return new StatusError(403, 'Forbidden', `the Host header must be ${hosts.join(' or ')}`);
  if (!hasBearerToken(headers.authorization, token)) return new StatusError(401, 'Unauthorized', 'Unauthorized');
  return Number(headers['content-length']) > MAX_BODY ? bodyTooLarge() : undefined;
}

/** The body, or `undefined` as soon as it is too large. The rest is then discarded, so that the client can read why. */
function bodyOf(request: IncomingMessage): Promise<Buffer | undefined> {
  return new Promise((resolve, reject) => {
    const chunks: Buffer[] = [];
    let size = 0;
    request.on('data', (chunk: Buffer) => {
      if ((size += chunk.length) <= MAX_BODY) chunks.push(chunk);
      else resolve(undefined);
    });
    request.on('end', () => resolve(Buffer.concat(chunks)));
    request.on('error', reject);
  });
}

async function send(response: ServerResponse, { status, headers, body }: HttpResponse): Promise<void> {
  response.writeHead(status, headers);
  if (typeof body === 'string') return void response.end(body);
  response.flushHeaders();
  response.on('close', () => body.end('cancelled'));
  // A client that is too far behind would not read a clean end either, so close its connection.
  body.onEnd((ending) => ending === 'dropped' && response.destroy());
  await pipeline(body, response);
}

/** Passes one HTTP request to a server, if it has the token and the right host. It rejects if either side has gone. */
export async function relay(
  server: ApiServer,
  token: string,
  request: IncomingMessage,
  response: ServerResponse,
): Promise<void> {
  const objection = rejectionOf(request, token);
  if (objection) return send(response, refusal(objection));
  const body = await bodyOf(request);
  if (!body) return send(response, refusal(bodyTooLarge()));
  if (request.socket.destroyed) return;
  const headers = Object.fromEntries(Object.entries(request.headers).map(([name, value]) => [name, String(value)]));
  return send(
    response,
    await server.answer({ method: request.method ?? '', path: request.url ?? '', headers, body }, 'admin'),
  );
}
