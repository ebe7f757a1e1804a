import { ConnectionError, type Reply, type Request, type Transport } from '../client/transport.ts';
import type { EventStream } from './wire/event-stream.ts';
import type { HttpResponse, RawRequest } from './wire/exchange.ts';

/** A transport that calls a server directly. `handle` throws a `ConnectionError` once the server is closed. */
export function connectInProcess(handle: (request: RawRequest) => HttpResponse | Promise<HttpResponse>): Transport {
  const streams = new Set<EventStream>();
  let closed = false;

  function checkOpen(signal: AbortSignal, sent: boolean): void {
    signal.throwIfAborted();
    if (closed) throw new ConnectionError('the connection is closed', { fault: sent ? 'reset' : 'refused', sent });
  }

  async function* read(body: HttpResponse['body'], signal: AbortSignal): AsyncIterable<string> {
    for await (const chunk of typeof body === 'string' ? [body] : body) {
      checkOpen(signal, true);
      yield chunk;
    }
    if (typeof body !== 'string') checkOpen(signal, true);
  }

  function attach(stream: EventStream, signal: AbortSignal): void {
    const cancel = (): void => stream.end('cancelled');
    streams.add(stream);
    signal.addEventListener('abort', cancel);
    stream.onEnd(() => {
      streams.delete(stream);
      signal.removeEventListener('abort', cancel);
    });
  }

  return {
    async send(request: Request): Promise<Reply> {
      checkOpen(request.signal, false);
      const answer = handle(request);
      const { status, headers, body } = answer instanceof Promise ? await answer : answer;
      if (typeof body !== 'string') attach(body, request.signal);
      return { status, headers, body: read(body, request.signal) };
    },
    // No connection is kept between requests.
    dropIdle() {},
    close() {
      closed = true;
      for (const stream of streams) stream.end('cancelled');
    },
  };
}
