import type { IncomingMessage } from 'node:http';

/** Reading stops while this many characters wait, so that a fast server cannot fill our memory. */
const HIGH_WATER = 256 * 1024;

type Ending = { readonly type: 'whole' } | { readonly type: 'failed'; readonly error: unknown };

/** The text of a reply, for one reader. It costs less than the stream's own iterator, and ends exactly once. */
export class ReplyBody implements AsyncIterableIterator<string> {
  readonly #message: IncomingMessage;
  readonly #leave: () => void;
  #waiting = '';
  #ending: Ending | undefined;
  #wake: (() => void) | undefined;

  /** `leave` is called if the reader stops early. */
  constructor(message: IncomingMessage, leave: () => void) {
    this.#message = message;
    this.#leave = leave;
    message.setEncoding('utf8').on('data', (text: string) => {
      if (this.#ending) return;
      this.#waiting += text;
      if (this.#waiting.length >= HIGH_WATER) message.pause();
      this.#wake?.();
    });
  }

  /** Only the first ending counts. Text that came before it is still delivered, unless it is to be discarded. */
  end(ending: Ending, discard = false): void {
    if (this.#ending) return;
    this.#ending = ending;
    if (discard) this.#waiting = '';
    this.#wake?.();
  }

  async next(): Promise<IteratorResult<string, undefined>> {
    while (this.#waiting === '' && !this.#ending) await new Promise<void>((wake) => (this.#wake = wake));
    const value = this.#waiting;
    if (value !== '') {
      this.#waiting = '';
      if (value.length >= HIGH_WATER) this.#message.resume();
      return { done: false, value };
    }
    const ending = this.#ending;
    this.#ending = { type: 'whole' };
    if (ending?.type === 'failed') throw ending.error;
    return { done: true, value: undefined };
  }

  return(): Promise<IteratorResult<string, undefined>> {
    this.end({ type: 'whole' }, true);
    this.#leave();
    return Promise.resolve({ done: true, value: undefined });
  }

  [Symbol.asyncIterator](): this {
    return this;
  }
}
