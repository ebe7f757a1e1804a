import { once } from 'node:events';
import { type ClientHttp2Session, connect, type IncomingHttpHeaders, type OutgoingHttpHeaders } from 'node:http2';
import type { Duplex } from 'node:stream';
import type { Clock } from '../../model/clock.ts';

/** gRPC's default limit for a message. */
const MAX_REPLY = 4 * 2 ** 20;
/** A connection that has been quiet for this long must answer a ping, within the same time, before it is used. */
const QUIET = 1000;
const WITHOUT_BODY = [204, 205, 304];

/** One HTTP/2 connection, for one request at a time. */
export class Http2Connection {
  readonly #session: ClientHttp2Session;
  readonly #socket: Duplex;
  readonly #clock: Clock;
  #heardAt = -Infinity;

  constructor(server: URL, socket: Duplex, clock: Clock) {
    this.#socket = socket;
    this.#clock = clock;
    this.#session = connect(server.origin, { createConnection: () => socket, settings: { enablePush: false } });
    // A request that is under way gets the error too.
    this.#session.on('error', () => undefined).on('close', () => socket.destroy());
  }

  /**
   * Whether a request can be sent. A host that has lost power or its address closes no connection, and a request that
   * was sent to it could not safely be repeated.
   */
  async isAlive(): Promise<boolean> {
    const session = this.#session;
    if (session.closed || session.destroyed) return false;
    if (this.#clock.now() - this.#heardAt < QUIET) return true;
    return new Promise((resolve) => {
      const cancel = this.#clock.after(QUIET, () => resolve(false));
      session.ping((error) => {
        cancel();
        resolve(!error && !session.closed);
      });
    });
  }

  /** Sends a request, and reads the whole reply. Its trailers are added to its headers. */
  async send(headers: OutgoingHttpHeaders, body: Uint8Array): Promise<Response> {
    const stream = this.#session.request(headers, { endStream: body.length === 0 });
    const received: IncomingHttpHeaders[] = [];
    const chunks: Buffer[] = [];
    let length = 0;
    stream
      .on('response', (fields) => received.push(fields))
      .on('trailers', (fields: IncomingHttpHeaders) => received.push(fields))
      .on('data', (chunk: Buffer) => {
        if ((length += chunk.length) <= MAX_REPLY) chunks.push(chunk);
        else stream.destroy(new Error(`the reply is over ${MAX_REPLY / 2 ** 20} MiB`));
      });
    if (body.length > 0) stream.end(body);
    await once(stream, 'close');
    const status = Number(received[0]?.[':status']);
    if (!status || stream.rstCode) throw new Error('the connection was closed before the reply had come');
    this.#heardAt = this.#clock.now();
    const fields = received.flatMap((each) => Object.entries(each)).filter(([name]) => !name.startsWith(':'));
    return new Response(WITHOUT_BODY.includes(status) ? null : Buffer.concat(chunks), {
      status,
      headers: fields.map(([name, value]) => [name, String(value)]),
    });
  }

  close(): void {
    this.#session.destroy();
    this.#socket.destroy();
  }
}
