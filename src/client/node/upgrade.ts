import { on } from 'node:events';
import type { IncomingMessage } from 'node:http';
import { Readable } from 'node:stream';
import type { WebSocket } from 'ws';
import { messageOf } from '../../model/errors.ts';
import { ConnectionError, type Reply } from '../transport.ts';
import type { Dial } from './dial.ts';
import type { Outgoing } from './exchange.ts';
import type { Pool, PoolRequest } from './pool.ts';

const MAX_MESSAGE = 2 ** 20;
/** The socket is paused while this many messages are unread. */
const MAX_UNREAD = 8;

/**
 * One WebSocket request, from the dial until the socket closes or the server's refusal has been read. It has the same
 * members as `Exchange`.
 */
export class Upgrade {
  readonly reply: Promise<Reply>;
  readonly sent = true;
  /** Asking for a WebSocket changes nothing, so it may be repeated after a connection that was found closed. */
  reused = false;
  readonly #server: string;
  readonly #ended: () => void;
  readonly #over = new AbortController();
  #socket: WebSocket | undefined;
  #dial: Dial | undefined;

  constructor(pool: Pool, server: string, outgoing: Outgoing, protocol: string, ended: () => void) {
    this.#server = server;
    this.#ended = ended;
    this.reply = new Promise((resolve, reject) => {
      this.#over.signal.addEventListener('abort', () => reject(this.#over.signal.reason));
      this.#open(pool, outgoing, protocol, resolve).catch((cause: unknown) => this.#break(cause));
    });
  }

  abort(reason: unknown): void {
    if (this.#over.signal.aborted) return;
    this.#over.abort(reason);
    this.#ended();
    this.#dial?.cancel();
    this.#socket?.terminate();
  }

  async #open(pool: Pool, outgoing: Outgoing, protocol: string, resolve: (reply: Reply) => void): Promise<void> {
    const { WebSocket } = await import('ws');
    if (this.#over.signal.aborted) return;
    const request: PoolRequest = { agent: pool, servername: '', dialing: (dial) => (this.#dial = dial) };
    // The pool knows the server, and does the TLS.
    const socket = (this.#socket = new WebSocket(`ws://server${outgoing.path}`, protocol, {
      ...(request as object),
      maxPayload: MAX_MESSAGE,
      perMessageDeflate: false,
      finishRequest: (pending) => {
        for (let at = 0; at < outgoing.headers.length; at += 2) {
          const [name = '', value = ''] = outgoing.headers.slice(at, at + 2);
          if (name === 'host') pending.setHeader(name, value);
          else pending.appendHeader(name, value);
        }
        pending.on('socket', () => (this.reused = pending.reusedSocket)).end();
      },
    }));
    const options = { close: ['close'], highWaterMark: MAX_UNREAD };
    const messages = on(socket, 'message', options) as AsyncIterable<[Buffer]>;
    const tunnel = {
      [Symbol.asyncIterator]: () => this.#read(messages),
      write: (bytes: Uint8Array) =>
        new Promise<void>((sent, failed) => socket.send(bytes, (error) => (error ? failed(error) : sent()))),
      close: () => this.abort(undefined),
    };
    socket
      .on('open', () => resolve({ status: 101, headers: {}, body: Readable.from([]), socket: tunnel }))
      .on('unexpected-response', (_, refusal) => resolve(this.#refusal(refusal)))
      .on('error', (error) => this.#break(error));
  }

  async *#read(messages: AsyncIterable<[Buffer]>): AsyncGenerator<Uint8Array> {
    for await (const [message] of messages) yield message;
    const reason: unknown = this.#over.signal.reason;
    if (reason instanceof ConnectionError) throw reason;
  }

  #refusal(refusal: IncomingMessage): Reply {
    const headers = refusal.headers as Reply['headers'];
    // The stream may fail after its reader has gone, and an error with no listener would crash the process.
    refusal.on('error', () => undefined).setEncoding('utf8');
    return { status: refusal.statusCode ?? 0, headers, body: this.#refusalText(refusal) };
  }

  async *#refusalText(refusal: IncomingMessage): AsyncGenerator<string> {
    try {
      yield* refusal;
    } catch (cause) {
      this.#break(cause);
      throw this.#over.signal.reason;
    } finally {
      this.abort(undefined);
    }
  }

  #break(cause: unknown): void {
    const message = `the WebSocket to ${this.#server} failed: ${messageOf(cause)}`;
    this.abort(
      cause instanceof ConnectionError ? cause : new ConnectionError(message, { fault: 'reset', sent: true, cause }),
    );
  }
}
