import { stripVTControlCharacters } from 'node:util';

/** How many characters are kept, and how many lines of them are shown. */
const [KEPT, SHOWN] = [8000, 15];

/** The end of what a program has printed. A program that spins prints without limit, so little is done for each line. */
export class ProgramOutput {
  #text = '';

  /** Adds a piece of the output, and gives the lines that it completes. */
  add(piece: string): string[] {
    const unfinished = this.#text.slice(this.#text.lastIndexOf('\n') + 1);
    this.#text = (this.#text + piece).slice(-KEPT);
    return (unfinished + piece).split('\n').slice(0, -1);
  }

  get lastLines(): string[] {
    const lines = stripVTControlCharacters(this.#text).split('\n');
    // The first may have been cut, perhaps in the middle of a Secret's value.
    const whole = this.#text.length === KEPT ? lines.slice(1) : lines;
    return whole.filter((line) => line.trim() !== '').slice(-SHOWN);
  }

  /** The line that tells most about why the program ended. */
  get cause(): string | undefined {
    return /^(?:panic: |fatal error: |thread .* panicked).*/m.exec(this.#text)?.[0] ?? this.lastLines.at(-1);
  }
}
