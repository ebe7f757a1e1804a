import { hasCode, isAbsence, retryAfterOf } from '../../../client/api-error.ts';
import { Discoverer, type Discovery } from '../../../client/discovery.ts';
import { Http } from '../../../client/http.ts';
import { getObject, listPages, type PageOptions } from '../../../client/requests.ts';
import { pathOf, purposeOf, type Target } from '../../../client/target.ts';
import { ConnectionError, type Transport } from '../../../client/transport.ts';
import type { WireObject } from '../../../client/wire-object.ts';
import { type Clock, sleep } from '../../../model/clock.ts';
import { member } from '../../../model/json.ts';
import { loggerOf } from '../../../model/log.ts';
import { ReadOnlyTransport, SECRET_TABLE } from './read-only-transport.ts';

const MAX_TRIES = 4;
const LONGEST_PAUSE = 10_000;

/** All that `doctor` and `why` may ask of a server. A request that the server puts off or drops is repeated. */
export class Reader {
  readonly http: Http;
  readonly clock: Clock;
  readonly transport: ReadOnlyTransport;
  readonly #discoverer: Discoverer;
  readonly #closed = new AbortController();

  constructor(transport: Transport, clock: Clock) {
    this.clock = clock;
    this.transport = new ReadOnlyTransport(transport, clock);
    this.http = new Http(
      this.transport,
      clock,
      loggerOf(() => undefined),
    );
    this.#discoverer = new Discoverer(this.http);
  }

  /** The time on the server's clock, which set the timestamps in its objects. */
  now(): number {
    return this.clock.now() + this.transport.skew;
  }

  discover(): Promise<Discovery> {
    return this.#retrying(() => this.#discoverer.discover());
  }

  /** The whole object, or `undefined` if there is none. */
  get(target: Target & { readonly name: string }, metadataOnly = false): Promise<WireObject | undefined> {
    return this.#retrying(() => getObject(this.http, target, metadataOnly));
  }

  /** Passes each object to `onItem`, and gives the list's resource version. After a retry, some come twice. */
  list(target: Target, options: PageOptions & Required<Pick<PageOptions, 'onItem'>>): Promise<string> {
    return this.#retrying(async () => {
      let version = '';
      for await (const page of listPages(this.http, target, options)) version = page.resourceVersion;
      return version;
    });
  }

  /** The first page of a list. */
  firstPage(target: Target, options: PageOptions): Promise<{ items: WireObject[]; resourceVersion: string }> {
    return this.#retrying(async () => {
      for await (const page of listPages(this.http, target, options)) return page;
      return { items: [], resourceVersion: '' };
    });
  }

  /** Whether a Secret exists. The server answers with a row of a table, which has neither data nor annotations. */
  hasSecret(target: Target & { readonly name: string }): Promise<boolean> {
    const [path, purpose] = [pathOf(target, { includeObject: 'None' }), purposeOf('get', target)];
    return this.#retrying(() =>
      this.http.json({ method: 'GET', path, headers: { accept: SECRET_TABLE }, purpose }).then(
        () => true,
        (error: unknown) => (isAbsence(error, target.name) ? false : Promise.reject(error)),
      ),
    );
  }

  async isEmbedded(): Promise<boolean> {
    const request = { method: 'GET', path: '/version', headers: {}, purpose: { action: 'get the version' } } as const;
    return member(await this.#retrying(() => this.http.json(request)), 'platform') === 'embedded';
  }

  close(): void {
    this.#closed.abort();
    this.http.close();
  }

  async #retrying<T>(request: () => Promise<T>): Promise<T> {
    for (let tries = 1; ; tries++) {
      try {
        return await request();
      } catch (error) {
        const isBrief = hasCode(error, 429) || (error instanceof ConnectionError && error.fault === 'reset');
        if (!isBrief || tries === MAX_TRIES || this.#closed.signal.aborted) throw error;
        await sleep(this.clock, Math.min(LONGEST_PAUSE, retryAfterOf(error) || 500 * tries), this.#closed.signal);
      }
    }
  }
}
