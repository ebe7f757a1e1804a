import type { Reply, Request, Transport } from '../../../client/transport.ts';
import { TokenBucket } from '../../../engine/report/token-bucket.ts';
import { type Clock, sleep } from '../../../model/clock.ts';

/** The one form in which a Secret may be asked for. With no other choice given, a server that lacks it refuses. */
export const SECRET_TABLE = 'application/json;as=Table;g=meta.k8s.io;v=v1';

/** As kubectl's discovery has it: 50 requests a second, after a first 300. */
const [BURST, INTERVAL] = [300, 20];
/** The header `Date` has whole seconds, and a reply may be late. So a smaller difference means nothing. */
const LEAST_SKEW = 5000;
const SECRETS = /^\/api\/v1\/(?:namespaces\/[^/]+\/)?secrets(?:[/?]|$)/;
const PORT_FORWARD = /^\/api\/v1\/namespaces\/[^/]+\/pods\/[^/]+\/portforward$/;

/** What a server has been asked for, and has sent. */
export interface Load {
  readonly requests: number;
  readonly bytes: number;
}

/**
 * Every request passes through here, so these hold whatever the code above does: nothing is written, no Secret is
 * received, and the rate is limited. Even a Secret's metadata is refused, since `kubectl apply` copies the data into
 * an annotation.
 */
export class ReadOnlyTransport implements Transport {
  readonly load = { requests: 0, bytes: 0 };
  readonly #inner: Transport;
  readonly #clock: Clock;
  readonly #bucket = new TokenBucket(BURST, INTERVAL);
  #skew: number | undefined;

  constructor(inner: Transport, clock: Clock) {
    this.#inner = inner;
    this.#clock = clock;
  }

  /** How far the server's clock is ahead of ours, by its first reply. */
  get skew(): number {
    return this.#skew ?? 0;
  }

  async send(request: Request): Promise<Reply> {
    const { method, path, headers, signal } = request;
    // A port-forward over SPDY begins with a POST, which stores nothing.
    if (method !== 'GET' && !(request.rawUpgrade && PORT_FORWARD.test(path)))
      throw new Error(`this command only reads, and refuses to send a ${method}`);
    if (SECRETS.test(path) && !(headers.accept === SECRET_TABLE && path.endsWith('?includeObject=None')))
      throw new Error('this command reads no Secret');
    while (!signal.aborted && !this.#bucket.take(this.#clock.now())) await sleep(this.#clock, INTERVAL, signal);
    this.load.requests++;
    const reply = await this.#inner.send(request);
    const skew = Date.parse(reply.headers.date ?? '') - this.#clock.now();
    this.#skew ??= Math.abs(skew) >= LEAST_SKEW ? skew : 0;
    return { status: reply.status, headers: reply.headers, socket: reply.socket, body: this.#counted(reply.body) };
  }

  dropIdle(): void {
    this.#inner.dropIdle();
  }

  close(): void {
    this.#inner.close();
  }

  async *#counted(body: AsyncIterable<string>): AsyncGenerator<string> {
    for await (const chunk of body) {
      this.load.bytes += Buffer.byteLength(chunk);
      yield chunk;
    }
  }
}
