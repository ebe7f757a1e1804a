import type { Clock } from '../model/clock.ts';
import { formatDuration } from '../model/duration.ts';
import { textAt } from '../model/json.ts';
import type { Logger } from '../model/log.ts';
import { withoutSecrets, withoutValues } from '../model/redaction.ts';
import { ApiError, apiError, MAX_MESSAGE, type Purpose } from './api-error.ts';
import { parseLeavingManagers, parseOrNothing } from './managed-text.ts';
import { Throttle } from './throttle.ts';
import { ConnectionError, type Reply, type Request, type Transport } from './transport.ts';

export interface Exchange extends Omit<Request, 'signal'> {
  readonly purpose: Purpose;
  readonly signal?: AbortSignal;
  /** The time allowed for the whole exchange, counted again from each call of `alive`. */
  readonly timeout?: number;
}

/** How far a server is trusted. */
export interface Caution {
  /** The time allowed for a request that names none. */
  readonly timeout: number;
  /** How many characters all unfinished replies may hold between them. */
  readonly maxBuffered: number;
  /** What is blotted out if the server repeats it. */
  readonly credentials: readonly string[];
  /** What follows an action in errors, to say which server it was meant for. */
  readonly where: string;
}

const TRUSTING: Caution = { timeout: 30_000, maxBuffered: Infinity, credentials: [], where: '' };
const MAX_BODY = 256 * 2 ** 20;
const MAX_ERROR_BODY = 8 * 2 ** 20;
/** Nobody can act on this warning: a finalizer that is stored on objects keeps its name. */
const FINALIZER_ADVICE = 'prefer a domain-qualified finalizer name';

/** Requests with deadlines on the injected clock, and with refusals turned into typed errors. */
export class Http {
  readonly caution: Caution;
  readonly throttle: Throttle;
  /** When the server last gave a whole reply that was no refusal, or a line of a watch. */
  lastSuccess: number | undefined;
  readonly #transport: Transport;
  readonly #clock: Clock;
  readonly #log: Logger;
  readonly #open = new Set<AbortController>();
  #buffered = 0;
  #closed: ConnectionError | undefined;

  constructor(transport: Transport, clock: Clock, log: Logger, caution = TRUSTING) {
    this.caution = caution;
    this.throttle = new Throttle(clock);
    this.#transport = transport;
    this.#clock = clock;
    this.#log = log;
  }

  /** Sends a request, and lets `read` consume a reply that is no refusal. */
  async exchange<T>(exchange: Exchange, read: (reply: Reply, alive: () => void) => Promise<T>): Promise<T> {
    const { method, path, headers, body, upgrade, signal, timeout = this.caution.timeout } = exchange;
    const purpose = this.located(exchange.purpose);
    if (this.#closed) throw this.#closed;
    signal?.throwIfAborted();
    const controller = new AbortController();
    const abort = (): void => controller.abort(signal?.reason);
    const expire = (): void => {
      const message = `cannot ${purpose.action}: the server was silent for ${formatDuration(timeout)}`;
      controller.abort(new ConnectionError(message, { fault: 'timeout', sent: true }));
      this.#transport.dropIdle();
    };
    let cancel = this.#clock.after(timeout, expire);
    let heardAt: number | undefined;
    const alive = (): void => {
      this.lastSuccess = this.#clock.now();
      // A list that is streamed brings many lines in each millisecond.
      if (heardAt === this.lastSuccess) return;
      heardAt = this.lastSuccess;
      cancel();
      cancel = this.#clock.after(timeout, expire);
    };
    signal?.addEventListener('abort', abort);
    this.#open.add(controller);
    try {
      const reply = await this.#transport.send({ method, path, headers, body, upgrade, signal: controller.signal });
      // Whoever asks for metadata alone has not chosen a deprecated version, nor sent a field.
      if (!headers.accept?.includes('PartialObjectMetadata')) this.#reportWarnings(reply, purpose);
      if (reply.status >= 300 && reply.status !== 304) {
        const body = parseOrNothing(await this.textOf(reply, MAX_ERROR_BODY));
        // A tenant may have named any address. What is no API server must not be able to speak through our errors.
        const mayQuote = this.caution === TRUSTING || textAt(body, 'kind') === 'Status';
        throw apiError(purpose, reply.status, mayQuote ? body : undefined, this.#retryAfter(reply));
      }
      const result = await read(reply, alive);
      this.lastSuccess = this.#clock.now();
      return result;
    } catch (error) {
      if (error instanceof ApiError) error.message = withoutSecrets(error.message, this.caution.credentials);
      throw error;
    } finally {
      cancel();
      signal?.removeEventListener('abort', abort);
      this.#open.delete(controller);
    }
  }

  /** A purpose as errors tell it. */
  located(purpose: Purpose): Purpose {
    const { where } = this.caution;
    return where === '' ? purpose : { ...purpose, action: purpose.action + where };
  }

  json(exchange: Exchange, parse = parseJson): Promise<unknown> {
    return this.exchange(exchange, async (reply) => parse(await this.textOf(reply)));
  }

  /** The whole of a reply. It throws once that is longer than the limit. */
  async textOf(reply: Reply, limit = MAX_BODY): Promise<string> {
    const { maxBuffered } = this.caution;
    let text = '';
    try {
      for await (const chunk of reply.body) {
        text += chunk;
        this.#buffered += chunk.length;
        if (text.length > limit) throw protocolError(`a reply of over ${limit / 2 ** 20} MiB`);
        if (this.#buffered > maxBuffered) throw protocolError(`over ${maxBuffered / 2 ** 20} MiB at once`);
      }
      return text;
    } finally {
      this.#buffered -= text.length;
    }
  }

  /** Ends every request that is under way. */
  abortAll(message: string): void {
    const reason = new ConnectionError(message, { fault: 'reset', sent: true });
    for (const controller of this.#open) controller.abort(reason);
  }

  dropIdle(): void {
    this.#transport.dropIdle();
  }

  close(): void {
    this.#closed = new ConnectionError('the connection was closed', { fault: 'reset', sent: false });
    this.abortAll(this.#closed.message);
    this.throttle.close();
    this.#transport.close();
  }

  #retryAfter({ headers }: Reply): number {
    const value = headers['retry-after'] ?? '0';
    return (/^\d+$/.test(value) ? Number(value) * 1000 : Date.parse(value) - this.#clock.now()) || 0;
  }

  /** This is how the server tells of a field that it dropped, or of a version that is deprecated. */
  #reportWarnings({ headers }: Reply, purpose: Purpose): void {
    // Until it has answered as one, it may be no API server.
    if (this.caution !== TRUSTING && this.lastSuccess === undefined) return;
    for (const [, text = ''] of headers.warning?.matchAll(/299 \S+ "((?:\\.|[^"\\])*)"/g) ?? []) {
      const warning = withoutSecrets(
        withoutValues(text.replaceAll(/\\(.)/g, '$1')).slice(0, MAX_MESSAGE),
        this.caution.credentials,
      );
      const level = warning.includes(FINALIZER_ADVICE) ? 'debug' : 'warn';
      this.#log[level](`the API server warns: ${warning}`, { request: purpose.action });
    }
  }
}

/** Parses what the server sent. The parser's own error would quote the text. */
export function parseJson(text: string): unknown {
  return parsed(parseOrNothing(text));
}

/** The same for an object that is bound for the cache, or for a watch event with one in `field`. */
export function parseObject(text: string, field?: string): unknown {
  return parsed(parseLeavingManagers(text, field));
}

function parsed(value: unknown): unknown {
  if (value === undefined) throw protocolError('a reply that is not JSON');
  return value;
}

export function protocolError(what: string): ConnectionError {
  return new ConnectionError(`the server sent ${what}`, { fault: 'protocol', sent: true });
}
