import type { EventStream } from '../../../apiserver/wire/event-stream.ts';
import type { Party } from '../time/timeline.ts';

type Ending = { readonly error: unknown } | 'finished';

/** One watch on its way from the server to a client. Its events take time, and keep their order. */
export class WatchLine implements AsyncIterable<string> {
  readonly plural: string;
  readonly #stream: EventStream;
  readonly #party: Party;
  readonly #onEnd: () => void;
  #arrived = '';
  #travelling = 0;
  #lastDue = 0;
  #ending: Ending | undefined;
  #silent = false;
  #wake: (() => void) | undefined;

  /** `delay` gives the time that an event sent now takes. */
  constructor(plural: string, stream: EventStream, party: Party, delay: (event: string) => number, onEnd: () => void) {
    this.plural = plural;
    this.#stream = stream;
    this.#party = party;
    this.#onEnd = onEnd;
    void this.#carry(delay);
  }

  /** Ends it now, with whatever is on its way. */
  cut(error: unknown): void {
    this.#end({ error });
  }

  /** Nothing more arrives, and nothing says so. */
  silence(): void {
    this.#silent = true;
  }

  /** Ends the server's side, and tells the client nothing. */
  sever(): void {
    this.#wake = undefined;
    this.#end('finished');
  }

  async *[Symbol.asyncIterator](): AsyncIterator<string> {
    try {
      for (;;) {
        const text = this.#arrived;
        this.#arrived = '';
        if (text !== '') yield text;
        else if (this.#ending === 'finished') return;
        else if (this.#ending) throw this.#ending.error;
        else await new Promise<void>((resolve) => (this.#wake = resolve));
      }
    } finally {
      this.#end('finished');
    }
  }

  async #carry(delay: (event: string) => number): Promise<void> {
    for await (const line of this.#stream) {
      // The bookmark before a watch's end takes no time: after a leap, the client's deadline is due right behind it.
      const isPrompt = line.startsWith('{"type":"BOOKMARK"');
      this.#send(isPrompt ? 0 : delay(line), () => (this.#arrived += line));
    }
    this.#send(0, () => this.#end('finished'));
  }

  #send(delay: number, deliver: () => void): void {
    const arrive = (): void => {
      if (this.#silent || this.#ending || !this.#party.alive) return;
      deliver();
      this.#wake?.();
    };
    if (this.#ending) return;
    if (delay === 0 && this.#travelling === 0) return arrive();
    const now = this.#party.now();
    this.#lastDue = Math.max(this.#lastDue, now + delay);
    this.#travelling++;
    this.#party.soon(this.#lastDue - now, () => {
      this.#travelling--;
      arrive();
    });
  }

  #end(ending: Ending): void {
    if (this.#ending) return;
    this.#ending = ending;
    this.#stream.end('cancelled');
    this.#onEnd();
    this.#wake?.();
  }
}
