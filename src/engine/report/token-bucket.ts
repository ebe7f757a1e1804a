/** A rate limiter that allows `burst` tokens at once, and refills one token in each interval. */
export class TokenBucket {
  readonly #burst: number;
  readonly #interval: number;
  #tokens: number;
  #at: number | undefined;

  constructor(burst: number, interval: number) {
    this.#tokens = this.#burst = burst;
    this.#interval = interval;
  }

  take(now: number): boolean {
    this.#tokens = Math.min(this.#burst, this.#tokens + Math.max(0, now - (this.#at ?? now)) / this.#interval);
    this.#at = now;
    if (this.#tokens < 1) return false;
    this.#tokens--;
    return true;
  }
}
