import { type Budget, LIMITS } from './budget.ts';
import { fail } from './errors.ts';
import { toBytes } from './text.ts';
import { Version } from './version.ts';

/**
 * A value with its Go type. A number is a float64, and `null` is a nil inside a list or map. `undefined` is no value at
 * all, as for a missing key: its fields are missing too, while a field of nil is an error.
 */
export type Value = undefined | null | boolean | number | string | Integer | List | Dict | Version;

const ANY = 'interface {}';

export class Integer {
  readonly value: bigint;
  readonly type: 'int' | 'int64' | 'uint8' | 'uint64';

  constructor(value: bigint | number, type: Integer['type'] = 'int') {
    this.value = type === 'uint64' ? BigInt(value) : BigInt.asIntN(64, BigInt(value));
    this.type = type;
  }
}

export class List {
  readonly items: Value[];
  readonly of: string;
  /** A nil list is empty, but is `null` in JSON. */
  readonly isNil: boolean;

  constructor(items: Value[] | undefined, of = ANY) {
    this.items = items ?? [];
    this.of = of;
    this.isNil = !items;
  }
}

type Entries = Map<string, Value>;

export class Dict {
  #entries: Entries | (() => Entries);
  readonly of: string;
  readonly isNil: boolean;

  constructor(entries: Entries | (() => Entries) | undefined, of = ANY) {
    this.#entries = entries ?? new Map<string, Value>();
    this.of = of;
    this.isNil = !entries;
  }

  get entries(): Entries {
    if (typeof this.#entries === 'function') this.#entries = this.#entries();
    return this.#entries;
  }

  sorted(budget: Budget): [string, Value][] {
    const rounds = Math.log2(this.entries.size + 1);
    budget.spend((this.entries.size * rounds) / 4);
    for (const key of this.entries.keys()) budget.read(key.length * rounds);
    return [...this.entries].sort(([a], [b]) => (a < b ? -1 : 1));
  }
}

/** Objects are converted when they are first read, so a template does not pay for variables that it ignores. */
export function fromJson(json: unknown, depth = 0): Value {
  if (depth > LIMITS.depth) fail(`the data has lists that are nested more than ${LIMITS.depth} deep`);
  if (typeof json === 'string') return toBytes(json);
  if (typeof json === 'bigint') return Number(json);
  if (typeof json === 'number' || typeof json === 'boolean') return json;
  if (typeof json !== 'object' || json === null) return null;
  if (Array.isArray(json)) return new List(json.map((item) => fromJson(item, depth + 1)));
  return new Dict(() => {
    const members = Object.entries(json).filter(([, member]) => member !== undefined);
    return new Map(members.map(([key, member]) => [toBytes(key), fromJson(member)]));
  });
}

export function typeOf(value: Value): string {
  if (value === undefined || value === null) return '<nil>';
  if (value instanceof Integer) return value.type;
  if (value instanceof List) return `[]${value.of}`;
  if (value instanceof Dict) return `map[string]${value.of}`;
  if (value instanceof Version) return '*semver.Version';
  return typeof value === 'string' ? 'string' : typeof value === 'number' ? 'float64' : 'bool';
}

export const isNothing = (value: Value): value is null | undefined => value === undefined || value === null;

/** The length of a string, list or map. */
export function lengthOf(value: Value): number | undefined {
  if (typeof value === 'string') return value.length;
  return value instanceof List ? value.items.length : value instanceof Dict ? value.entries.size : undefined;
}

export function isTrue(value: Value): boolean {
  if (value instanceof Integer) return value.value !== 0n;
  return !isNothing(value) && value !== false && value !== 0 && lengthOf(value) !== 0;
}

/** Equal in type and in content. */
export function deepEqual(a: Value, b: Value, budget: Budget): boolean {
  budget.spend();
  if (typeOf(a) !== typeOf(b)) return false;
  if (typeof a === 'string') budget.read(a.length);
  if (isNothing(a) || a === b) return true;
  if (a instanceof Integer && b instanceof Integer) return a.value === b.value;
  if (a instanceof Version && b instanceof Version) return a.original === b.original;
  if (lengthOf(a) !== lengthOf(b)) return false;
  if (a instanceof List && b instanceof List)
    return (
      a.isNil === b.isNil && budget.nested(() => a.items.every((item, at) => deepEqual(item, b.items[at], budget)))
    );
  if (!(a instanceof Dict && b instanceof Dict) || a.isNil !== b.isNil) return false;
  return budget.nested(() =>
    a.sorted(budget).every(([key, item]) => b.entries.has(key) && deepEqual(item, b.entries.get(key), budget)),
  );
}
