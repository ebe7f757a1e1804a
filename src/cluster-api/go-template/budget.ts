import { fail } from './errors.ts';

export const LIMITS = {
  /** Of the template, of any string, and of the output. */
  bytes: 2 ** 20,
  tokens: 20_000,
  /** Of a field, a variable or a template. Looking one up costs the same for any length. */
  name: 512,
  /** Of blocks, parentheses, calls of templates, and values. */
  depth: 100,
  steps: 100_000,
} as const;

export const BYTES_PER_STEP = 128;

/** Counts the work of one rendering. Work is paid for before it is done, so no limit depends on a clock. */
export class Budget {
  readonly #steps: number;
  #left: number;
  #depth = 0;

  constructor(steps: number = LIMITS.steps) {
    this.#steps = this.#left = steps;
  }

  get spent(): number {
    return this.#steps - this.#left;
  }

  /** Fails unless so many steps are left. */
  require(steps: number): void {
    if (!(steps <= this.#left)) fail(`the template takes more than ${this.#steps} steps; make it do less`);
  }

  spend(steps = 1): void {
    this.require(steps);
    this.#left -= Math.max(0, steps);
  }

  /** Pays for reading text. */
  read(length: number): void {
    this.spend(length / BYTES_PER_STEP);
  }

  /** Pays for making a string. */
  allocate(length: number): void {
    checkSize(length);
    this.read(length);
  }

  nested<T>(work: () => T): T {
    if (++this.#depth > LIMITS.depth)
      fail(`templates or values are nested more than ${LIMITS.depth} deep; look for one that refers to itself`);
    this.spend();
    const result = work();
    this.#depth--;
    return result;
  }

  /** Like `items.map(text).join(separator)`, but stops once the result is too long. */
  join<T>(items: Iterable<T>, separator: string, text: (item: T) => string): string {
    let joined: string | undefined;
    for (const item of items) {
      const part = joined === undefined ? text(item) : separator + text(item);
      this.spend();
      this.read(part.length);
      joined = (joined ?? '') + part;
      checkSize(joined.length);
    }
    return joined ?? '';
  }

  /** Like `text.replace` with a global pattern, at one step for each match. */
  replace(text: string, pattern: RegExp, replacement: (match: string) => string): string {
    this.read(text.length);
    let [replaced, end] = ['', 0];
    pattern.lastIndex = 0;
    for (let match = pattern.exec(text); match; match = pattern.exec(text)) {
      this.spend();
      replaced += text.slice(end, match.index) + replacement(match[0]);
      checkSize(replaced.length);
      pattern.lastIndex = end = match.index + match[0].length;
    }
    return replaced + text.slice(end);
  }
}

export function checkedName(name: string): string {
  return name.length > LIMITS.name ? fail(`a name is longer than ${LIMITS.name} bytes; shorten it`) : name;
}

export function checkSize(length: number): void {
  if (length > LIMITS.bytes) fail('a string or the output is larger than 1 MiB; make it smaller');
}
