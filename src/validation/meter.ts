const MAX_STEPS = 1_000_000;
const MAX_DEPTH = 100;
const CHARACTERS_PER_STEP = 4;

/** Thrown once a meter has run out. */
export class TooCostly extends Error {}

/** Counts the work on input that is not trusted. Work is paid for before it is done, so no limit depends on a clock. */
export class Meter {
  #spent = 0;
  /** It is kept and thrown again, since CEL's `||` and `all` swallow errors. */
  #failure?: TooCostly;

  spend(steps: number): void {
    if ((this.#spent += steps) > MAX_STEPS)
      this.#failure ??= new TooCostly(`checking takes more than ${MAX_STEPS} steps`);
    if (this.#failure) throw this.#failure;
  }

  /** Pays for reading all of a value, JSON or CEL's, and gives what that cost. */
  weigh(value: unknown): number {
    const before = this.#spent;
    this.#read(value, 0);
    return this.#spent - before;
  }

  #read(value: unknown, depth: number): void {
    if (depth > MAX_DEPTH) this.#failure ??= new TooCostly(`something is nested more than ${MAX_DEPTH} deep`);
    if (typeof value === 'string' || value instanceof Uint8Array)
      return this.spend(1 + value.length / CHARACTERS_PER_STEP);
    this.spend(1);
    if (typeof value === 'object' && value !== null) for (const part of partsOf(value)) this.#read(part, depth + 1);
  }
}

interface Optional {
  hasValue(): boolean;
  value(): unknown;
}

const isOptional = (value: object): value is Optional => 'hasValue' in value && typeof value.hasValue === 'function';

function* partsOf(value: object): Iterable<unknown> {
  if (Array.isArray(value)) yield* value;
  else if (isOptional(value)) yield value.hasValue() && value.value();
  else for (const entry of value instanceof Map ? value : Object.entries(value)) yield* entry;
}
