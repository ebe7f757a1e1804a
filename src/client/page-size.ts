import { hasCode } from './api-error.ts';
import { ConnectionError } from './transport.ts';

const MAX_ITEMS = 500;
const MAX_BYTES = 16 * 2 ** 20;
const MIN_BYTES = 2 ** 18;

/** How many objects to ask for in one page of a kind. It follows the size of the objects, and shrinks when a page fails. */
export class PageSize {
  #items = MAX_ITEMS;
  /** The target size of a page. */
  #bytes = MAX_BYTES;
  #hasExpired = false;

  /**
   * The limit for the first page of a list. After a continue token has expired, there is no limit, since the next token
   * might expire too.
   */
  first(): number | undefined {
    const limit = this.#hasExpired ? undefined : this.#items;
    this.#hasExpired = false;
    // Grow again slowly, since the cause of earlier failures may have gone.
    this.#bytes = Math.min(MAX_BYTES, this.#bytes * 1.1);
    return limit;
  }

  /** Records a successful page, and returns the limit for the next. */
  next(items: number, bytes: number): number {
    if (items > 0) this.#items = Math.max(1, Math.min(MAX_ITEMS, Math.floor((this.#bytes * items) / bytes)));
    return this.#items;
  }

  /** Records a failed page. */
  fail(error: unknown): void {
    this.#hasExpired = hasCode(error, 410);
    const wasCutOff = error instanceof ConnectionError && error.sent && ['timeout', 'reset'].includes(error.fault);
    if (!wasCutOff && !hasCode(error, 413, 500, 502, 504)) return;
    this.#items = Math.ceil(this.#items / 4);
    this.#bytes = Math.max(MIN_BYTES, this.#bytes / 4);
  }
}
