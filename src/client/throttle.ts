import { type Cancel, type Clock, sleep } from '../model/clock.ts';
import { hasCode, retryAfterOf } from './api-error.ts';

/** Once the limit has grown to this and no request is queued, it is removed. */
const UNLIMITED_FROM = 64;
/** The limit grows by half after each such interval without a 429. */
const GROWTH_INTERVAL = 1000;
const LONGEST_PAUSE = 5000;
/** A Lease renewal that takes this long is probably queued in the server behind our other requests. */
const SLOW_RENEWAL = 1000;
/** The delays between the attempts of a Lease renewal that gets 429. */
const RENEWAL_RETRIES = [50, 100, 200, 400, 800];
/**
 * How long other requests pause after such a 429. It is longer than the time between renewals, so that the next renewal
 * goes first.
 */
const RENEWAL_PAUSE = 2500;

/** Whether the server is overloaded. A 429 from a disruption budget or a webhook concerns only one object. */
function isOverload(error: unknown): boolean {
  return hasCode(error, 429) && error.causes.length === 0 && !error.serverMessage.includes('admission webhook');
}

/**
 * Limits the requests of all runs to an API server that is overloaded. There is no limit until the server answers 429.
 * Each 429 halves it, and it grows while there is none, so requests that hang delay the others only briefly. Watches and
 * probes do not pass through it. It takes the place of client-go's rate limiter, and has no QPS or burst setting.
 */
export class Throttle {
  readonly #clock: Clock;
  readonly #waiting = new Set<() => void>();
  readonly #life = new AbortController();
  #limit = Infinity;
  #active = 0;
  /**
   * Counts the reductions of the limit. A 429 for a request that began before the last reduction does not cause
   * another.
   */
  #cuts = 0;
  #growth: Cancel | undefined;
  #pause: Cancel | undefined;

  constructor(clock: Clock) {
    this.#clock = clock;
  }

  /** Makes a request once the limit allows it. */
  async pass<T>(request: () => Promise<T>): Promise<T> {
    if (this.#hasRoom) this.#active++;
    else await new Promise<void>((admit) => this.#waiting.add(admit));
    const cuts = this.#cuts;
    try {
      return await request();
    } catch (error) {
      if (isOverload(error) && cuts === this.#cuts) {
        if (this.#limit === 1 && !this.#pause) this.#pauseFor(Math.min(retryAfterOf(error) || 1000, LONGEST_PAUSE));
        this.#cut();
      }
      throw error;
    } finally {
      this.#active--;
      this.#admit();
    }
  }

  /** Writes a Lease without queueing. If that gets 429, all other requests pause until it has succeeded. */
  async prioritize<T>(request: () => Promise<T>): Promise<T> {
    const cancel = this.#clock.after(SLOW_RENEWAL, () => this.#active > 1 && this.#cut());
    try {
      for (let tries = 0; ; tries++) {
        try {
          const result = await request();
          this.#resume();
          return result;
        } catch (error) {
          if (!isOverload(error)) throw error;
          if (tries === 0) this.#cut();
          this.#pauseFor(RENEWAL_PAUSE);
          const delay = RENEWAL_RETRIES[tries];
          if (delay === undefined) throw error;
          await sleep(this.#clock, delay, this.#life.signal);
        }
      }
    } finally {
      cancel();
    }
  }

  /** Releases all queued requests, which then fail because the connection is closed. */
  close(): void {
    this.#life.abort();
    this.#growth?.();
    this.#resume();
  }

  get #hasRoom(): boolean {
    return this.#life.signal.aborted || (!this.#pause && this.#active < this.#limit);
  }

  #admit(): void {
    for (const admit of this.#waiting) {
      if (!this.#hasRoom) return;
      this.#waiting.delete(admit);
      this.#active++;
      admit();
    }
  }

  #cut(): void {
    this.#cuts++;
    this.#limit = Math.max(1, Math.floor(Math.min(this.#limit, this.#active) / 2));
    this.#growLater();
  }

  #growLater(): void {
    this.#growth?.();
    if (this.#life.signal.aborted) return;
    this.#growth = this.#clock.after(GROWTH_INTERVAL, () => {
      if (this.#limit >= UNLIMITED_FROM && this.#waiting.size === 0) this.#limit = Infinity;
      else if (!this.#pause) this.#limit = Math.ceil(this.#limit * 1.5);
      if (this.#limit < Infinity) this.#growLater();
      this.#admit();
    });
  }

  #pauseFor(duration: number): void {
    this.#pause?.();
    this.#pause = this.#life.signal.aborted ? undefined : this.#clock.after(duration, () => this.#resume());
  }

  #resume(): void {
    this.#pause?.();
    this.#pause = undefined;
    this.#admit();
  }
}
