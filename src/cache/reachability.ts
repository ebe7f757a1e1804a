import { hasCode, suggestsOutage } from '../client/api-error.ts';
import { parseJson, protocolError } from '../client/http.ts';
import { type Cancel, jittered } from '../model/clock.ts';
import { member } from '../model/json.ts';
import { Notifier } from './notifier.ts';
import { type Outage, outageOf } from './outage.ts';
import type { ClusterDeps } from './cluster-deps.ts';
import type { Change, Dependency, Listener } from './tracking.ts';

/** How long a cluster that is under suspicion has to answer. */
export const VERDICT_AFTER = 3000;
const PROBE_INTERVAL = 2000;
/** Each probe of a dead cluster is a new connection, and a fleet has many dead clusters. */
const REMOTE_PROBE_INTERVAL = 4000;
const EARLY = 50;
/** Probes overlap: a frozen one must not delay the next, and a slow server must have time to answer. */
const PROBE_TIMEOUT = 10_000;
const LONGEST_QUIET = 20_000;
const MAX_PROBE_REPLY = 2 ** 20 / 4;

/** Whether a cluster answers. While it does not, this holds the only probe, and nobody else dials. */
export class Reachability {
  /** Why the cluster is taken to be down; `undefined` while it is not. */
  outage: Outage | undefined;
  /** Fires when it goes down, and when it comes back. */
  readonly changed = new Notifier();
  /** Fires then too, and when the cause of an outage changes. */
  readonly #news = new Notifier();
  readonly #deps: ClusterDeps;
  #verdict: Promise<void> | undefined;
  #probes = new AbortController();
  #sent = 0;
  #latestAnswered = 0;
  #timer: Cancel | undefined;
  #heartbeat: Cancel | undefined;
  #closed = false;

  constructor(deps: ClusterDeps) {
    this.#deps = deps;
  }

  /** Finds out whether a request's failure was the whole cluster's. Afterwards, `outage` tells. */
  async examine(error: unknown): Promise<void> {
    if (suggestsOutage(error)) await this.check();
  }

  /** Finds out whether the cluster answers, on a new connection. Afterwards, `outage` tells. */
  async check(timeout = VERDICT_AFTER): Promise<void> {
    if (this.outage !== undefined || this.#closed) return;
    this.#verdict ??= this.#judge(timeout).finally(() => (this.#verdict = undefined));
    await this.#verdict;
  }

  /** Wakes the listener when `outage` changes, and has a quiet cluster asked now and then, so that it does change. */
  monitor(listener: Listener): Dependency {
    if (!this.#heartbeat) this.#beatSoon();
    return this.#news.follow(listener);
  }

  close(cause?: Change): void {
    this.#closed = true;
    this.#timer?.();
    this.#heartbeat?.();
    this.#probes.abort();
    this.changed.notify(cause);
  }

  async #judge(timeout: number): Promise<void> {
    const { http, clock, log } = this.#deps;
    const began = clock.now();
    http.dropIdle();
    const outage = await this.#probe(timeout);
    const isOnlySlow = outage?.cause === 'timed-out' && (http.lastSuccess ?? began) > began;
    if (!outage || isOnlySlow || this.#closed) return;
    this.outage = outage;
    log.warn('the cluster is unreachable; keys that need it are parked until it answers', { cause: outage.message });
    this.changed.notify();
    this.#news.notify();
    this.#keepProbing();
  }

  #keepProbing(): void {
    this.#timer = this.#deps.clock.after(this.#untilNextProbe(), () => {
      this.#keepProbing();
      const number = ++this.#sent;
      const { signal } = this.#probes;
      void this.#probe(PROBE_TIMEOUT).then((outage) => {
        if (signal.aborted) return;
        if (!outage) return this.#recover();
        if (number < this.#latestAnswered) return;
        this.#latestAnswered = number;
        if (outage.cause === this.outage?.cause) return;
        this.outage = outage;
        this.#news.notify();
      });
    });
  }

  /** A fleet's probes fall on the same moments, for waking the process costs more than a probe does. */
  #untilNextProbe(): number {
    const { clock, random, remote } = this.#deps;
    if (remote === undefined) return jittered(PROBE_INTERVAL, random);
    // A timer may fire a moment early, which must not lead to two probes.
    const sinceLast = (clock.now() + EARLY) % REMOTE_PROBE_INTERVAL;
    return REMOTE_PROBE_INTERVAL + EARLY - sinceLast;
  }

  #recover(): void {
    this.outage = undefined;
    this.#timer?.();
    this.#probes.abort();
    this.#probes = new AbortController();
    this.#deps.log.info('the cluster answers again');
    this.changed.notify();
    this.#news.notify();
  }

  get #quietFor(): number {
    return this.#deps.clock.now() - (this.#deps.http.lastSuccess ?? -Infinity);
  }

  #beatSoon(): void {
    const delay = this.#quietFor < LONGEST_QUIET ? LONGEST_QUIET - this.#quietFor : LONGEST_QUIET;
    if (!this.#closed) this.#heartbeat = this.#deps.clock.after(delay, () => void this.#beat());
  }

  async #beat(): Promise<void> {
    const isQuiet = this.#quietFor >= LONGEST_QUIET;
    // A failure may be that of one kept connection, so it only raises the suspicion.
    if (this.#news.followed && isQuiet && !this.outage && (await this.#probe(PROBE_TIMEOUT))) await this.check();
    this.#heartbeat = undefined;
    if (this.#news.followed) this.#beatSoon();
  }

  /**
   * Reading an object shows that the server's storage works too, which discovery does not need. Whoever may not read
   * it can still learn from discovery that the server takes our credentials.
   */
  async #probe(timeout: number): Promise<Outage | undefined> {
    const { http } = this.#deps;
    const { signal } = this.#probes;
    const request = { method: 'GET', headers: { accept: 'application/json' }, signal, timeout } as const;
    const ask = (path: string, field: string): Promise<void> =>
      http.exchange({ ...request, path, purpose: { action: 'reach the API server' } }, async (reply) => {
        const answer = member(parseJson(await http.textOf(reply, MAX_PROBE_REPLY)), field);
        if (answer === undefined) throw protocolError('a reply that no API server would');
      });
    try {
      await ask('/api/v1/namespaces/default', 'metadata').catch((error: unknown) =>
        hasCode(error, 403, 404) ? ask('/api', 'versions') : Promise.reject(error),
      );
      return undefined;
    } catch (error) {
      return outageOf(error);
    }
  }
}
