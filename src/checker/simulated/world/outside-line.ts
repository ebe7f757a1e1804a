import type { Fetch } from '../../../client/node/outside-fetch.ts';
import type { Cancel } from '../../../model/clock.ts';
import { messageOf } from '../../../model/errors.ts';
import { LASTS, type Mishap } from '../../faults/fault.ts';
import type { Outside } from '../../scenario.ts';
import { OUTSIDE } from '../../verdict.ts';
import type { Party } from '../time/timeline.ts';
import type { Caller } from './caller.ts';

/** Node's `fetch` gives up on a silent server after this long. */
const HEADERS_TIMEOUT = 300_000;

export interface OutsideHooks {
  /** A text without the random parts of generated names, which a Pod's host name has. */
  plain(text: string): string;
  /** A call was answered. `what` has no query, which may hold a credential. */
  onCall(what: string, answer: string): void;
  /** A call was made, and there is no stand-in to answer it. */
  onUnanswerable(what: string): void;
}

function failure(cause: string): TypeError {
  return new TypeError('fetch failed', { cause: new Error(cause) });
}

/** The way from every process to the stand-in for the outside world. */
export class OutsideLine {
  readonly #outside: Outside | undefined;
  readonly #world: Party;
  readonly #hooks: OutsideHooks;
  #downUntil = 0;

  constructor(outside: Outside | undefined, world: Party, hooks: OutsideHooks) {
    this.#outside = outside;
    this.#world = world;
    this.#hooks = hooks;
  }

  /** The `fetch` of one process. */
  fetchFor(caller: Caller): Fetch {
    return async (url, { signal, ca: _ca, cert: _cert, key: _key, ...init } = {}) => {
      const request = new Request(url, init);
      const own = (url as unknown) instanceof Request ? request.signal : undefined;
      return this.#call(caller, request, signal ?? own);
    };
  }

  #call(caller: Caller, request: Request, signal: AbortSignal | undefined): Promise<Response> {
    const { party, latency } = caller;
    const { origin, pathname } = new URL(request.url);
    const what = `${request.method} ${origin}${pathname}`;
    return new Promise((resolve, reject) => {
      let cancel: Cancel | undefined;
      const abort = (): void => {
        cancel?.();
        reject(signal?.reason as Error);
      };
      const end = (delay: number, result: Response | Error): void => {
        if (signal?.aborted) return;
        cancel = party.soon(delay, () => {
          signal?.removeEventListener('abort', abort);
          if (result instanceof Error) reject(result);
          else resolve(result);
        });
      };

      const serve = async (mishap: Mishap | undefined): Promise<void> => {
        let result: Response | Error;
        try {
          result = (await this.#outside?.fetch?.(request)) as Response;
          if (!(result instanceof Response)) throw new Error('it gave no Response');
          this.#hooks.onCall(what, `is answered with ${result.status}`);
        } catch (error) {
          this.#hooks.onCall(what, `fails in the stand-in: ${messageOf(error)}`);
          result = failure(messageOf(error));
        }
        if (mishap?.is === 'crash') caller.crash();
        else if (mishap?.is === 'timeout') end(HEADERS_TIMEOUT, failure('Headers Timeout Error'));
        else if (mishap?.is === 'lost-reply') end(latency(), failure('other side closed'));
        else end(mishap?.is === 'slow' ? LASTS.slow : latency(), result);
      };
      /** The stand-in's timers are the world's, and outlive the caller. */
      const handOver = (mishap?: Mishap): void => void this.#world.soon(0, () => void serve(mishap));

      const arrive = (): void => {
        // A path may hold an id that differs from trial to trial.
        const label = `${request.method} ${this.#hooks.plain(origin)}`;
        const mishap = caller.pass('call', label, undefined, request.method === 'DELETE' ? OUTSIDE : undefined);
        if (mishap?.is === 'outage') this.#downUntil = party.now() + LASTS.outage;
        if (caller.author === 'operator' && party.now() < this.#downUntil)
          end(latency(), failure('connect ECONNREFUSED'));
        else if (mishap?.is === 'error') end(latency(), new Response('Internal Server Error', { status: 500 }));
        else if (mishap?.is === 'throttle')
          end(latency(), new Response('Too Many Requests', { status: 429, headers: { 'retry-after': '1' } }));
        else if (!mishap || !('when' in mishap) || mishap.when === 'after') handOver(mishap);
        else if (mishap.is === 'crash') caller.crash();
        else if (mishap.is === 'slow') cancel = party.soon(LASTS.slow, handOver);
        else end(HEADERS_TIMEOUT, failure('Headers Timeout Error'));
      };

      if (!this.#outside?.fetch) {
        this.#hooks.onUnanswerable(what);
        return reject(failure('the simulation has no stand-in for the outside world'));
      }
      if (signal?.aborted) return abort();
      signal?.addEventListener('abort', abort);
      cancel = party.soon(latency(), arrive);
    });
  }
}
