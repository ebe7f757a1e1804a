/** How many characters of events may wait for a slow client before its watch is dropped. */
export const MAX_BACKLOG = 16 * 2 ** 20;

/** Why a stream takes no more events. Only one that `finished` still delivers those that it has. */
export type Ending = 'finished' | 'dropped' | 'cancelled';

/** The buffered events of one watch. */
export class EventStream implements AsyncIterable<string> {
  #opening: Iterator<string> | undefined;
  #reading: string[] = [];
  #arriving: string[] = [];
  #backlog = 0;
  #ending: Ending | undefined;
  #wake: (() => void) | undefined;
  readonly #listeners: ((ending: Ending) => void)[] = [];

  /** The opening lines are made as they are read, so a large collection does not count as a backlog. */
  constructor(opening: Iterable<string>) {
    this.#opening = opening[Symbol.iterator]();
  }

  push(line: string): void {
    if (this.#ending) return;
    this.#arriving.push(line);
    this.#backlog += line.length;
    if (this.#backlog > MAX_BACKLOG) this.end('dropped');
    this.#wake?.();
  }

  end(ending: Ending): void {
    if (ending !== 'finished') [this.#opening, this.#reading, this.#arriving] = [undefined, [], []];
    this.#ending ??= ending;
    for (const listener of this.#listeners.splice(0)) listener(ending);
    this.#wake?.();
  }

  /** Calls back once, when the stream takes no more events. */
  onEnd(listener: (ending: Ending) => void): void {
    if (this.#ending) listener(this.#ending);
    else this.#listeners.push(listener);
  }

  async *[Symbol.asyncIterator](): AsyncIterator<string> {
    try {
      for (;;) {
        const line = this.#take();
        if (line !== undefined) yield line;
        else if (this.#ending) return;
        else await new Promise<void>((resolve) => (this.#wake = resolve));
      }
    } finally {
      this.end('cancelled');
    }
  }

  #take(): string | undefined {
    const opening = this.#opening?.next();
    if (opening && !opening.done) return opening.value;
    this.#opening = undefined;
    if (this.#reading.length === 0) [this.#reading, this.#arriving] = [this.#arriving.reverse(), []];
    const line = this.#reading.pop();
    this.#backlog -= line?.length ?? 0;
    return line;
  }
}
