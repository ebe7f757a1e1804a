import { type Cancel, type Clock, sleep } from '../model/clock.ts';
import { hasCode, retryAfterOf } from './api-error.ts';

/** A limit that has grown to this, and holds nothing back, is lifted. */
const AMPLE_LIMIT = 64;
/** The limit grows by half after each such time in which the server refused nothing. */
const GROWTH_INTERVAL = 1000;
const LONGEST_PAUSE = 5000;
/** A renewal that takes this long is probably in the server's queue, behind our other requests. */
const SLOW_RENEWAL = 1000;
/** The waits between the tries of a renewal that is refused. */
const RENEWAL_RETRIES = [50, 100, 200, 400, 800];
/** Longer than the time between two renewals, so that no run gets in before the next one. */
const RENEWAL_PAUSE = 2500;

/** The server is overloaded. A 429 from a disruption budget or a webhook is about one object. */
function isOverload(error: unknown): boolean {
  return hasCode(error, 429) && error.causes.length === 0 && !error.message.includes('admission webhook');
}

/**
 * Limits the requests of all runs to an API server that is overloaded. There is no limit until the server answers 429.
 * Each 429 halves it, and it grows while there is none, so requests that hang delay the others only briefly. Watches and
 * probes do not pass through it.
 */
export class Throttle {
  readonly #clock: Clock;
  readonly #waiting = new Set<() => void>();
  readonly #life = new AbortController();
  #limit = Infinity;
  #active = 0;
  /** Counts the cuts. A request that began before the last one says nothing about the new limit. */
  #cuts = 0;
  #growth: Cancel | undefined;
  #pause: Cancel | undefined;

  constructor(clock: Clock) {
    this.#clock = clock;
  }

  /** Makes a request in its turn. */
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

  /** Writes a Lease at once. If the server refuses for overload, no other request begins until this one has got through. */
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

  /** Lets all that wait go on, to find the connection closed. */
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
      if (this.#limit >= AMPLE_LIMIT && this.#waiting.size === 0) this.#limit = Infinity;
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
