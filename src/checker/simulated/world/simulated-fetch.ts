import type { Fetch } from '../../../client/node/outside-fetch.ts';
import type { Cancel } from '../../../model/clock.ts';
import { messageOf } from '../../../model/errors.ts';
import { DURATIONS, type RequestFault } from '../../faults/fault.ts';
import type { Outside } from '../scenario.ts';
import { OUTSIDE } from '../../problem.ts';
import type { Actor } from '../time/timeline.ts';
import type { Caller } from './caller.ts';
import { headersTimeout, noOutside, refused, socketClosed, thrownByStandIn } from './fetch-failures.ts';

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

/** Carries the `fetch` calls of all processes to the scenario's `outside`. */
export class SimulatedFetch {
  readonly #outside: Outside | undefined;
  readonly #world: Actor;
  readonly #hooks: OutsideHooks;
  #downUntil = 0;

  constructor(outside: Outside | undefined, world: Actor, hooks: OutsideHooks) {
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
    const { actor, latency } = caller;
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
        cancel = actor.soon(delay, () => {
          signal?.removeEventListener('abort', abort);
          if (result instanceof Error) reject(result);
          else resolve(result);
        });
      };

      const serve = async (requestFault: RequestFault | undefined): Promise<void> => {
        let result: Response | Error;
        try {
          result = (await this.#outside?.fetch?.(request)) as Response;
          if (!(result instanceof Response)) throw new Error('it gave no Response');
          this.#hooks.onCall(what, `is answered with ${result.status}`);
        } catch (error) {
          this.#hooks.onCall(what, `fails in the stand-in: ${messageOf(error)}`);
          result = thrownByStandIn(error, request.url);
        }
        caller.tookEffect(requestFault);
        if (requestFault?.is === 'crash') caller.crash();
        else if (requestFault?.is === 'timeout') end(HEADERS_TIMEOUT, headersTimeout());
        else if (requestFault?.is === 'lost-reply') end(latency(), socketClosed());
        else end(requestFault?.is === 'slow' ? DURATIONS.slow : latency(), result);
      };
      /** Run the stand-in as the world's actor, so that its timers survive a crash of the caller. */
      const handOver = (requestFault?: RequestFault): void => void this.#world.soon(0, () => void serve(requestFault));

      const arrive = (): void => {
        // A path may hold an id that differs from trial to trial.
        const label = `${request.method} ${this.#hooks.plain(origin)}`;
        const requestFault = caller.pass('call', label, undefined, request.method === 'DELETE' ? OUTSIDE : undefined);
        if (requestFault?.is === 'outage') this.#downUntil = actor.now() + DURATIONS.outage;
        if (caller.author === 'operator' && actor.now() < this.#downUntil) end(latency(), refused(request.url));
        else if (requestFault?.is === 'error') end(latency(), new Response('Internal Server Error', { status: 500 }));
        else if (requestFault?.is === 'throttle')
          end(latency(), new Response('Too Many Requests', { status: 429, headers: { 'retry-after': '1' } }));
        else if (!requestFault || !('when' in requestFault) || requestFault.when === 'after') handOver(requestFault);
        else if (requestFault.is === 'crash') caller.crash();
        else if (requestFault.is === 'slow') cancel = actor.soon(DURATIONS.slow, handOver);
        else end(HEADERS_TIMEOUT, headersTimeout());
      };

      if (!this.#outside?.fetch) {
        this.#hooks.onUnanswerable(what);
        return reject(noOutside());
      }
      if (signal?.aborted) return abort();
      signal?.addEventListener('abort', abort);
      cancel = actor.soon(latency(), arrive);
    });
  }
}
