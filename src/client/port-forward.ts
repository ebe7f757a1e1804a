import { type Http, protocolError } from './http.ts';
import { describe, pathOf, type Target } from './target.ts';
import type { Tunnel } from './transport.ts';

/**
 * In this protocol, the first byte of each message is its channel. The first message on a channel then has two bytes
 * for the port.
 */
const PROTOCOL = 'v4.channel.k8s.io';
const [DATA, PORT_BYTES] = [0, 2];
const MAX_REFUSAL = 500;

/** Connects to a port of a Pod, through the API server and its kubelet. */
export function forwardPort(http: Http, pod: Target, port: number, signal: AbortSignal | undefined): Promise<Tunnel> {
  const purpose = { action: `forward to port ${port} of ${describe(pod)}` };
  const path = pathOf({ ...pod, subresource: 'portforward' }, { ports: port });
  return http.exchange({ method: 'GET', path, headers: {}, upgrade: PROTOCOL, purpose, signal }, async (reply) => {
    await http.textOf(reply, MAX_REFUSAL);
    const { socket } = reply;
    if (!socket) throw protocolError('a reply that is no WebSocket');
    const data = dataOf(socket, http.located(purpose).action);
    return {
      [Symbol.asyncIterator]: () => data,
      write(bytes) {
        const message = new Uint8Array(bytes.length + 1);
        message.set([DATA]);
        message.set(bytes, 1);
        return socket.write(message);
      },
      close: () => socket.close(),
    };
  });
}

async function* dataOf(messages: Tunnel, action: string): AsyncGenerator<Uint8Array> {
  const begun = new Set<number | undefined>();
  for await (const message of messages) {
    const [channel] = message;
    const bytes = message.subarray(begun.has(channel) ? 1 : 1 + PORT_BYTES);
    begun.add(channel);
    if (bytes.length === 0) continue;
    if (channel !== DATA)
      throw new Error(`cannot ${action}: ${new TextDecoder().decode(bytes.subarray(0, MAX_REFUSAL))}`);
    yield bytes;
  }
}
