import type { ClientRequest, IncomingMessage } from 'node:http';
import { type Duplex, Readable } from 'node:stream';
import { messageOf } from '../../model/errors.ts';
import { ConnectionError, type ConnectionFault, type Reply, type Tunnel } from '../transport.ts';
import type { Dial } from './dial.ts';
import { http } from './node-http.ts';
import type { Pool, PoolRequest } from './pool.ts';
import { codeOf } from './read-text.ts';
import { ReplyBody } from './reply-body.ts';

/** A request as it goes on the wire. */
export interface Outgoing {
  readonly method: string;
  readonly path: string;
  /** Alternating names and values, which Node sends without building a map of them. */
  readonly headers: readonly string[];
  readonly body: Buffer | undefined;
  /** Whether the headers ask to switch protocols. */
  readonly isUpgrade: boolean;
}

/** One request on one connection, from the dial to the end of the reply. */
export class Exchange {
  /** Rejects with a `ConnectionError`, or with the reason given to `abort`. */
  readonly reply: Promise<Reply>;
  readonly #server: string;
  readonly #ended: (exchange: Exchange) => void;
  #reject: ((reason: unknown) => void) | undefined;
  #request: ClientRequest | undefined;
  #dial: Dial | undefined;
  #body: ReplyBody | undefined;
  #upgraded: Duplex | undefined;
  #over = false;

  /** `ended` is called exactly once, however the exchange ends, and never during the constructor. */
  constructor(pool: Pool, server: string, outgoing: Outgoing, ended: (exchange: Exchange) => void) {
    this.#server = server;
    this.#ended = ended;
    this.reply = new Promise((resolve, reject) => {
      this.#reject = reject;
      const { method, path, headers, body } = outgoing;
      const options: PoolRequest = {
        agent: pool,
        servername: '',
        method,
        path,
        headers,
        dialing: (dial) => (this.#dial = dial),
      };
      try {
        this.#request = http
          .request(options)
          .on('response', (message) => resolve(this.#receive(message)))
          .on('error', (error) => this.#break(error))
          .on('close', () => this.#body ?? this.#upgraded ?? this.#break(undefined))
          .end(body);
        if (outgoing.isUpgrade) this.#request.on('upgrade', (_, socket, head) => resolve(this.#switch(socket, head)));
      } catch (cause) {
        const message = `the request cannot be sent: ${messageOf(cause)}`;
        queueMicrotask(() => this.abort(new ConnectionError(message, { fault: 'protocol', sent: false, cause })));
      }
    });
  }

  /** Whether the server may have received any of the request. */
  get sent(): boolean {
    return Boolean(this.#request?.socket);
  }

  /** Whether the connection had served an earlier request. */
  get reused(): boolean {
    return this.#request?.reusedSocket ?? false;
  }

  /** Ends the request, or the reading of its reply, with this reason. */
  abort(reason: unknown, discard = true): void {
    if (!this.#finish()) return;
    if (this.#body) this.#body.end({ type: 'failed', error: reason }, discard);
    else this.#reject?.(reason);
    if (!this.sent) this.#dial?.cancel();
    this.#request?.destroy();
    this.#upgraded?.destroy(reason instanceof Error ? reason : undefined);
  }

  /** The exchange lasts until the upgraded connection closes. */
  #switch(socket: Duplex, head: Buffer): Reply {
    // The tunnel's reader and writer get the errors.
    this.#upgraded = socket.on('error', () => undefined).on('close', () => this.#finish());
    socket.unshift(head);
    let isClosed = false;
    const tunnel: Tunnel = {
      async *[Symbol.asyncIterator]() {
        try {
          yield* socket;
        } catch (error) {
          if (!isClosed) throw error;
        }
      },
      write: (bytes) => new Promise((sent, failed) => socket.write(bytes, (error) => (error ? failed(error) : sent()))),
      close: () => {
        isClosed = true;
        this.abort(undefined);
      },
    };
    return { status: 101, headers: {}, body: Readable.from([]), socket: tunnel };
  }

  #receive(message: IncomingMessage): Reply {
    const body = new ReplyBody(message, () => this.abort(undefined));
    this.#body = body;
    message
      .on('end', () => this.#finish() && body.end({ type: 'whole' }))
      .on('error', (error) => this.#break(error))
      .on('close', () => this.#break(undefined));
    const { headers } = message;
    // Node has joined every repeated header but this one.
    const cookies = headers['set-cookie'];
    const joined = cookies ? { ...headers, 'set-cookie': cookies.join(', ') } : headers;
    return { status: message.statusCode ?? 0, headers: joined as Reply['headers'], body };
  }

  #break(cause: unknown): void {
    if (this.#over) return;
    if (cause instanceof ConnectionError) return this.abort(cause);
    const what = this.#body ? `the reply from ${this.#server} was cut short` : `${this.#server} did not reply`;
    const message = `${what}: ${cause === undefined ? 'the connection was closed' : messageOf(cause).trim()}`;
    this.abort(new ConnectionError(message, { fault: faultOf(cause), sent: this.sent, cause }), false);
  }

  #finish(): boolean {
    if (this.#over) return false;
    this.#over = true;
    this.#ended(this);
    return true;
  }
}

function faultOf(error: unknown): ConnectionFault {
  const code = codeOf(error);
  if (code === 'ETIMEDOUT') return 'timeout';
  if (code.startsWith('HPE_')) return 'protocol';
  return code.startsWith('ERR_SSL_') || code === 'EPROTO' ? 'tls' : 'reset';
}
