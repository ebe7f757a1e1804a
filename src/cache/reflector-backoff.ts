import { doubling } from '../model/clock.ts';

const FIRST_DELAY = 50;
const LONGEST_DELAY = 3000;
/** The longest delay after lists that fetched objects and then failed. Each such list is a load on the server. */
const LONGEST_DELAY_AFTER_PARTIAL_LIST = 60_000;
/** This many failures in a row count as persistent. */
const PERSISTENT_FAILURES = 8;
/** Fewer failures count as persistent too, once no list can succeed within this long of the first. */
const PERSISTENT_TIME = 30_000;

/** Counts a Reflector's failed lists and watches, and says how long to wait before the next attempt. */
export class ReflectorBackoff {
  /** The attempts in a row that have failed. */
  failures = 0;
  /** When the first list since the last successful one began. */
  #listingSince: number | undefined;
  /** How many of those lists fetched objects and then failed. */
  #partialLists = 0;

  get delay(): number {
    const afterPartialLists = Math.min(LONGEST_DELAY_AFTER_PARTIAL_LIST, FIRST_DELAY * 3 ** (this.#partialLists - 1));
    return Math.max(afterPartialLists, doubling(Math.max(1, this.failures), FIRST_DELAY, LONGEST_DELAY));
  }

  /** True after every eighth failure in a row. A list may work where watches do not. */
  get shouldTryList(): boolean {
    return this.failures > 0 && this.failures % PERSISTENT_FAILURES === 0;
  }

  isPersistent(now: number): boolean {
    const isOverdue = now + this.delay - (this.#listingSince ?? Infinity) >= PERSISTENT_TIME;
    return this.failures >= PERSISTENT_FAILURES || isOverdue;
  }

  recordAttempt(succeeded: boolean): void {
    this.failures = succeeded ? 0 : this.failures + 1;
  }

  recordListStart(now: number): void {
    this.#listingSince ??= now;
  }

  /** Counts a list that fetched objects. It has no effect if the list succeeded, since `forgetLists` was called then. */
  recordPartialList(): void {
    if (this.#listingSince !== undefined) this.#partialLists++;
  }

  /** Call it when a list has succeeded, or when an outage or a 403 explains why lists fail. */
  forgetLists(): void {
    this.#listingSince = undefined;
    this.#partialLists = 0;
  }
}
