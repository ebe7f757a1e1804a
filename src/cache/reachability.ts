import { suggestsOutage } from '../client/api-error.ts';
import { jsonOf } from '../client/http.ts';
import { type Cancel, jittered } from '../model/clock.ts';
import { messageOf } from '../model/errors.ts';
import { Beacon } from './beacon.ts';
import type { Surroundings } from './surroundings.ts';

const VERDICT_AFTER = 3000;
const PROBE_INTERVAL = 2000;
/** Probes overlap: a frozen one must not delay the next, and a slow server must have time to answer. */
const PROBE_TIMEOUT = 10_000;

/** Whether a cluster answers. While it does not, this holds the only probe, and nobody else dials. */
export class Reachability {
  /** Why the cluster is taken to be down; `undefined` while it is not. */
  outage: string | undefined;
  /** Fires when it goes down, and when it comes back. */
  readonly changed = new Beacon();
  readonly #around: Surroundings;
  #verdict: Promise<void> | undefined;
  #probes = new AbortController();
  #timer: Cancel | undefined;
  #closed = false;

  constructor(around: Surroundings) {
    this.#around = around;
  }

  /** Finds out whether a request's failure was the whole cluster's. Afterwards, `outage` tells. */
  async examine(error: unknown): Promise<void> {
    if (!suggestsOutage(error) || this.outage !== undefined || this.#closed) return;
    this.#verdict ??= this.#judge().finally(() => (this.#verdict = undefined));
    await this.#verdict;
  }

  close(): void {
    this.#closed = true;
    this.#timer?.();
    this.#probes.abort();
    this.changed.fire();
  }

  async #judge(): Promise<void> {
    this.#around.http.dropIdle();
    const failure = await this.#probe(VERDICT_AFTER);
    if (failure === undefined || this.#closed) return;
    this.outage = failure;
    this.#around.log.warn('the cluster is unreachable; keys that need it are parked until it answers', {
      cause: failure,
    });
    this.changed.fire();
    this.#keepProbing();
  }

  #keepProbing(): void {
    this.#timer = this.#around.clock.after(jittered(PROBE_INTERVAL, this.#around.random), () => {
      this.#keepProbing();
      void this.#probe(PROBE_TIMEOUT).then((failure) => {
        if (failure === undefined && this.outage !== undefined && !this.#closed) this.#recover();
      });
    });
  }

  #recover(): void {
    this.outage = undefined;
    this.#timer?.();
    this.#probes.abort();
    this.#probes = new AbortController();
    this.#around.log.info('the cluster answers again');
    this.changed.fire();
  }

  /** Resolves to the cause of the failure, if it fails. Unlike `/version`, this path checks our credentials. */
  async #probe(timeout: number): Promise<string | undefined> {
    const { signal } = this.#probes;
    const request = { method: 'GET', path: '/api', headers: { accept: 'application/json' }, signal, timeout } as const;
    try {
      await this.#around.http.exchange({ ...request, purpose: { action: 'reach the API server' } }, jsonOf);
      return undefined;
    } catch (error) {
      return signal.aborted || suggestsOutage(error) ? messageOf(error) : undefined;
    }
  }
}
