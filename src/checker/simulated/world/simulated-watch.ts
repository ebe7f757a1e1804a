import type { EventStream } from '../../../apiserver/wire/event-stream.ts';
import type { Actor } from '../time/timeline.ts';

type Ending = { readonly error: unknown } | 'finished';

/** One watch on its way from the server to a client. Its events take time, and keep their order. */
export class SimulatedWatch implements AsyncIterable<string> {
  readonly plural: string;
  readonly #stream: EventStream;
  readonly #actor: Actor;
  readonly #onEnd: () => void;
  #arrived = '';
  #travelling = 0;
  #lastDue = 0;
  #ending: Ending | undefined;
  #silent = false;
  #wake: (() => void) | undefined;

  /** `delay` gives the time that an event sent now takes. */
  constructor(plural: string, stream: EventStream, actor: Actor, delay: (event: string) => number, onEnd: () => void) {
    this.plural = plural;
    this.#stream = stream;
    this.#actor = actor;
    this.#onEnd = onEnd;
    void this.#carry(delay);
  }

  /** Breaks the watch, and drops the events in flight. */
  cut(error: unknown): void {
    this.#end({ error });
  }

  /** Drops all further events, and leaves the connection open. */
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
      // Deliver bookmarks at once. After a jump in time, the client's idle timeout would otherwise fire just before the
      // bookmark arrives.
      const isPrompt = line.startsWith('{"type":"BOOKMARK"');
      this.#send(isPrompt ? 0 : delay(line), () => (this.#arrived += line));
    }
    this.#send(0, () => this.#end('finished'));
  }

  #send(delay: number, deliver: () => void): void {
    const arrive = (): void => {
      if (this.#silent || this.#ending || !this.#actor.alive) return;
      deliver();
      this.#wake?.();
    };
    if (this.#ending) return;
    if (delay === 0 && this.#travelling === 0) return arrive();
    const now = this.#actor.now();
    this.#lastDue = Math.max(this.#lastDue, now + delay);
    this.#travelling++;
    this.#actor.soon(this.#lastDue - now, () => {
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
