import { hasCode } from './api-error.ts';
import { type Exchange, type Http, protocolError } from './http.ts';
import { spdyTunnel } from './spdy-tunnel.ts';
import { describe, pathOf, type Target } from './target.ts';
import type { Tunnel } from './transport.ts';

/**
 * In this protocol, the first byte of each message is its channel. The first message on a channel then has two bytes
 * for the port.
 */
const PROTOCOL = 'v4.channel.k8s.io';
const [DATA, PORT_BYTES] = [0, 2];
const MAX_REFUSAL = 500;

/** How servers and proxies refuse an upgrade. RBAC too may refuse only one of the two, since their verbs differ. */
const REFUSALS = [400, 403, 405, 426, 501, 502];

/** Connects to a port of a Pod, through the API server and its kubelet: by WebSocket, or else by SPDY, as kubectl does. */
export async function forwardPort(
  http: Http,
  pod: Target,
  port: number,
  signal: AbortSignal | undefined,
): Promise<Tunnel> {
  const purpose = { action: `forward to port ${port} of ${describe(pod)}` };
  const target = { ...pod, subresource: 'portforward' };
  const failure = (text: Uint8Array): Error =>
    new Error(`cannot ${http.located(purpose).action}: ${new TextDecoder().decode(text.subarray(0, MAX_REFUSAL))}`);
  const upgrade = (request: Omit<Exchange, 'purpose'>, open: (socket: Tunnel) => Tunnel | Promise<Tunnel>) =>
    http.exchange({ ...request, purpose, signal }, async (reply) => {
      await http.textOf(reply, MAX_REFUSAL);
      const { socket } = reply;
      if (!socket) throw protocolError('a reply that upgrades nothing');
      try {
        return await open(socket);
      } catch (error) {
        socket.close();
        throw error;
      }
    });

  try {
    const path = pathOf(target, { ports: port });
    return await upgrade({ method: 'GET', path, headers: {}, upgrade: PROTOCOL }, (socket) =>
      channelTunnel(socket, failure),
    );
  } catch (refusal) {
    if (!hasCode(refusal, ...REFUSALS)) throw refusal;
    const headers = { 'x-stream-protocol-version': 'portforward.k8s.io' };
    const request = { method: 'POST', path: pathOf(target), headers, rawUpgrade: 'SPDY/3.1' } as const;
    return upgrade(request, (socket) => spdyTunnel(socket, port, failure)).catch((error: unknown) => {
      // A 400 may say only that WebSocket is unknown there. Any other refusal is the more telling one.
      throw refusal.code !== 400 && hasCode(error, ...REFUSALS) ? refusal : error;
    });
  }
}

function channelTunnel(socket: Tunnel, failure: (text: Uint8Array) => Error): Tunnel {
  const data = dataOf(socket, failure);
  return {
    [Symbol.asyncIterator]: () => data,
    write: (bytes) => socket.write(Buffer.concat([Buffer.of(DATA), bytes])),
    close: () => socket.close(),
  };
}

async function* dataOf(messages: Tunnel, failure: (text: Uint8Array) => Error): AsyncGenerator<Uint8Array> {
  const begun = new Set<number | undefined>();
  for await (const message of messages) {
    const [channel] = message;
    const bytes = message.subarray(begun.has(channel) ? 1 : 1 + PORT_BYTES);
    begun.add(channel);
    if (bytes.length === 0) continue;
    if (channel !== DATA) throw failure(bytes);
    yield bytes;
  }
}
