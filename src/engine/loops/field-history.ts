import { createHash } from 'node:crypto';
import type { FieldChange } from '../../model/changed-fields.ts';
import { dropOldest } from '../../model/drop-oldest.ts';
import { canonicalJson } from '../../model/json-text.ts';
import { isList } from '../../model/json.ts';

const REMEMBERED_VALUES = 8;
/** A phase or a reason, as Kubernetes spells them. A time, a hash or a random text has another form. */
const PHASE = /^(?=.*[a-z]{3})(?:[A-Z]+[a-z]+)+[A-Z]*\d{0,2}$/;

/** What one key has lately written to one field. */
export class FieldHistory {
  /** When it was last written. */
  at = 0;
  /** The depth of the deepest chain that has rewritten it. */
  depth = 0;
  /** The digests of its last values, each with the greatest depth at which a chain has come to it by itself. */
  readonly #values = new Map<unknown, number>();
  #last: unknown = Symbol('none');
  #least = Infinity;
  #most = -Infinity;

  /** Forgets the values that earlier chains wrote, except for the last. */
  forgetValues(): void {
    this.#values.clear();
    [this.#least, this.#most] = [Infinity, -Infinity];
  }

  /** Whether that is the value which the key wrote last. If it has to be written, somebody else has changed it. */
  isLast(digest: unknown): boolean {
    return this.#last === digest;
  }

  /** The depth that is remembered with a value, if the field has had it lately. */
  depthOf(digest: unknown): number | undefined {
    return this.#values.get(digest);
  }

  /** Whether a change leads to a new phase, counts towards the number that is asked for, or counts down by one. */
  isStep({ before, after }: FieldChange, digest: unknown, asked: number): boolean {
    if (this.#values.has(digest)) return false;
    if (typeof after === 'string') return PHASE.test(after);
    const count = countOf(after);
    if (count === undefined) return false;
    return countOf(before) === count + 1 || (count <= asked && (count > this.#most || count < this.#least));
  }

  note(value: unknown, digest: unknown, depth: number): void {
    const known = this.#values.get(digest) ?? 0;
    this.#values.delete(digest);
    this.#values.set(digest, Math.max(known, depth));
    dropOldest(this.#values, REMEMBERED_VALUES);
    this.#last = digest;
    const count = countOf(value);
    if (count !== undefined) [this.#least, this.#most] = [Math.min(this.#least, count), Math.max(this.#most, count)];
  }
}

function countOf(value: unknown): number | undefined {
  if (isList(value)) return value.length;
  return typeof value === 'number' && Number.isInteger(value) && value >= 0 ? value : undefined;
}

/** Something small that is equal for equal values. */
export function digestOf(value: unknown): unknown {
  const isLarge = typeof value === 'string' ? value.length > 44 : typeof value === 'object';
  return isLarge ? createHash('sha256').update(canonicalJson(value)).digest('base64') : value;
}
