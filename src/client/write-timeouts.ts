import type { Clock } from '../model/clock.ts';
import { groupKind, type Kind } from '../model/kind.ts';
import { hasCode, isTimeout } from './api-error.ts';
import { SERVER_TIMEOUT_MARGIN } from './write.ts';

/** An API server gives a write 34 s at most, whatever it is asked for. */
const LONGEST = 40_000;
/** How long a raised timeout lasts. It is well above a key's longest backoff, so the retry still gets it. */
const REMEMBERED = 600_000;

/**
 * The timeouts of one cluster's writes. Admission webhooks can make every write of a kind slower than the usual
 * timeout. So a write that times out doubles the timeout for its kind, until no write has been slow for a while.
 */
export class WriteTimeouts {
  readonly #clock: Clock;
  readonly #usual: number;
  readonly #raised = new Map<string, { readonly timeout: number; readonly until: number }>();

  constructor(clock: Clock, usual: number) {
    this.#clock = clock;
    this.#usual = usual;
  }

  /** Makes one write, and passes it its timeout. */
  async limit<T>(kind: Kind<unknown>, write: (timeout: number) => Promise<T>): Promise<T> {
    const began = this.#clock.now();
    const timeout = this.#timeoutFor(kind);
    try {
      const result = await write(timeout);
      if (timeout > this.#usual && this.#clock.now() - began > this.#usual / 2) this.#raise(kind, timeout);
      return result;
    } catch (error) {
      // At its own timeout, the server may just close the connection.
      const isLate = this.#clock.now() - began >= timeout - SERVER_TIMEOUT_MARGIN;
      if (isLate || ranOutOfTime(error)) this.#raise(kind, Math.min(2 * timeout, LONGEST));
      throw error;
    }
  }

  #timeoutFor(kind: Kind<unknown>): number {
    const raised = this.#raised.size > 0 ? this.#raised.get(groupKind(kind)) : undefined;
    return raised && raised.until > this.#clock.now() ? raised.timeout : this.#usual;
  }

  #raise(kind: Kind<unknown>, timeout: number): void {
    const until = this.#clock.now() + REMEMBERED;
    this.#raised.set(groupKind(kind), { timeout: Math.max(timeout, this.#timeoutFor(kind)), until });
  }
}

/**
 * Whether the write timed out. The server reports that as 504 from its timeout filter, or as 500 from the step that was
 * running.
 */
function ranOutOfTime(error: unknown): boolean {
  return (
    isTimeout(error) || hasCode(error, 504) || (hasCode(error, 500) && /deadline exceeded/.test(error.serverMessage))
  );
}
