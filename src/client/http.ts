import type { Cancel, Clock } from '../model/clock.ts';
import { formatDuration } from '../model/duration.ts';
import type { Logger } from '../model/log.ts';
import { withoutValues } from '../model/redaction.ts';
import { apiError, type Purpose } from './api-error.ts';
import { ConnectionError, type Reply, type Request, type Transport } from './transport.ts';

export interface Exchange extends Omit<Request, 'signal'> {
  readonly purpose: Purpose;
  readonly signal?: AbortSignal;
  /** The time allowed for the whole exchange, counted again from each call of `alive`. */
  readonly timeout?: number;
}

export const REQUEST_TIMEOUT = 30_000;
const MAX_BODY = 256 * 2 ** 20;
const MAX_ERROR_BODY = 8 * 2 ** 20;

/** Requests with deadlines on the injected clock, and with refusals turned into typed errors. */
export class Http {
  readonly #transport: Transport;
  readonly #clock: Clock;
  readonly #log: Logger;
  readonly #open = new Set<AbortController>();
  #closed: ConnectionError | undefined;

  constructor(transport: Transport, clock: Clock, log: Logger) {
    this.#transport = transport;
    this.#clock = clock;
    this.#log = log;
  }

  /** Sends a request, and lets `read` consume a reply that is no refusal. */
  async exchange<T>(exchange: Exchange, read: (reply: Reply, alive: () => void) => Promise<T>): Promise<T> {
    const { method, path, headers, body, purpose, signal, timeout = REQUEST_TIMEOUT } = exchange;
    if (this.#closed) throw this.#closed;
    signal?.throwIfAborted();
    const controller = new AbortController();
    const abort = (): void => controller.abort(signal?.reason);
    const expire = (): void => {
      const message = `cannot ${purpose.action}: the server was silent for ${formatDuration(timeout)}`;
      controller.abort(new ConnectionError(message, { fault: 'timeout', sent: true }));
      this.#transport.dropIdle();
    };
    let cancel: Cancel | undefined;
    const alive = (): void => {
      cancel?.();
      cancel = this.#clock.after(timeout, expire);
    };
    alive();
    signal?.addEventListener('abort', abort);
    this.#open.add(controller);
    try {
      const reply = await this.#transport.send({ method, path, headers, body, signal: controller.signal });
      // Whoever asks for metadata alone has not chosen a deprecated version, nor sent a field.
      if (!headers.accept?.includes('PartialObjectMetadata')) this.#reportWarnings(reply, purpose);
      if (reply.status < 300 || reply.status === 304) return await read(reply, alive);
      const status = parseOrNothing(await textOf(reply, MAX_ERROR_BODY));
      throw apiError(purpose, reply.status, status, this.#retryAfter(reply));
    } finally {
      cancel?.();
      signal?.removeEventListener('abort', abort);
      this.#open.delete(controller);
    }
  }

  json(exchange: Exchange): Promise<unknown> {
    return this.exchange(exchange, jsonOf);
  }

  dropIdle(): void {
    this.#transport.dropIdle();
  }

  close(): void {
    this.#closed = new ConnectionError('the operator has stopped', { fault: 'reset', sent: false });
    for (const controller of this.#open) controller.abort(this.#closed);
    this.#transport.close();
  }

  #retryAfter({ headers }: Reply): number {
    const value = headers['retry-after'] ?? '0';
    return (/^\d+$/.test(value) ? Number(value) * 1000 : Date.parse(value) - this.#clock.now()) || 0;
  }

  /** This is how the server tells of a field that it dropped, or of a version that is deprecated. */
  #reportWarnings({ headers }: Reply, purpose: Purpose): void {
    for (const [, text = ''] of headers.warning?.matchAll(/299 \S+ "((?:\\.|[^"\\])*)"/g) ?? []) {
      const warning = withoutValues(text.replaceAll(/\\(.)/g, '$1'));
      this.#log.warn(`the API server warns: ${warning}`, { request: purpose.action });
    }
  }
}

export async function jsonOf(reply: Reply): Promise<unknown> {
  return parseJson(await textOf(reply, MAX_BODY));
}

/** Parses what the server sent. The parser's own error would quote the text. */
export function parseJson(text: string): unknown {
  const value = parseOrNothing(text);
  if (value === undefined) throw protocolError('a reply that is not JSON');
  return value;
}

export function protocolError(what: string): ConnectionError {
  return new ConnectionError(`the server sent ${what}`, { fault: 'protocol', sent: true });
}

function parseOrNothing(text: string): unknown {
  try {
    return JSON.parse(text);
  } catch {
    return undefined;
  }
}

export async function textOf(reply: Reply, limit: number): Promise<string> {
  let text = '';
  for await (const chunk of reply.body) {
    text += chunk;
    if (text.length > limit) throw protocolError(`a reply of over ${limit / 2 ** 20} MiB`);
  }
  return text;
}
