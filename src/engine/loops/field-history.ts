import { createHash } from 'node:crypto';
import type { FieldChange } from '../../model/changed-fields.ts';
import { dropOldest } from '../../model/drop-oldest.ts';
import { canonicalJson, hasLeaf } from '../../model/json-text.ts';
import { isList } from '../../model/json.ts';

const REMEMBERED_VALUES = 8;
/** A phase or a reason: `ScalingUp`, `SCALING_UP` or `scaling-up`. A time, a hash or a random text has another form. */
const PHASE = /^(?:(?=.*[a-z]{3})(?:[A-Z]+[a-z]+)+[A-Z]*\d{0,2}|[A-Z]{2,}(?:[-_][A-Z]+)*|[a-z]{2,}(?:[-_][a-z]+)*)$/;
/** The suffix that `generateName` adds. It has no vowels, and one in five has no digit either. */
const GENERATED = /[bcdfghjklmnpqrstvwxz]{5}$/;
const LONGEST_PHASE = 63;
/** The smallest even increase that counts as paging through work. A smaller one looks like a counter in a loop. */
const SHORTEST_PAGE = 10;
/** Numbers from here up are taken to be Unix times, which also rise evenly but are not offsets. */
const SMALLEST_TIME = 1e9;

/** The facts used to decide whether a new value is a step towards an end. */
export interface StepCriteria {
  /** The largest count in the reconciled object's spec, such as `replicas`. */
  readonly requestedCount: number;
  /** The reconciled object's spec. */
  readonly spec: unknown;
  /** True if no write of another key caused the run. */
  readonly followsItself: boolean;
}

/** What one key has lately written to one field. */
export class FieldHistory {
  /** When it was last written. */
  at = 0;
  /** The depth of the deepest chain that has rewritten it. */
  depth = 0;
  /**
   * Maps the digest of each recent value to the greatest chain depth at which it was written, counting from the
   * shallowest cause.
   */
  readonly #values = new Map<unknown, number>();
  #last: unknown = Symbol('none');
  #least = Infinity;
  #most = -Infinity;
  /** The difference between the last count and the highest count before it. */
  #rise = 0;
  /**
   * Set once the field has held free text. A later value that looks like a phase is then not trusted; it may be a
   * generated name.
   */
  #holdsText = false;

  /** Forgets the values that earlier chains wrote, except for the last. */
  forgetValues(): void {
    this.#values.clear();
    this.#holdsText = false;
    [this.#least, this.#most] = [Infinity, -Infinity];
  }

  /** Whether the key wrote this same value last time. If so, somebody else changed the field in between. */
  isLast(digest: unknown): boolean {
    return this.#last === digest;
  }

  /** Returns the chain depth at which this value was written, if it is a recent value. */
  depthOf(digest: unknown): number | undefined {
    return this.#values.get(digest);
  }

  /** Whether the new value is a new phase, a value from the spec, or the next value of a count or an offset. */
  isStep(
    { before, after }: FieldChange,
    digest: unknown,
    { requestedCount, spec, followsItself }: StepCriteria,
  ): boolean {
    if (this.#values.has(digest)) return false;
    if (typeof after === 'string')
      return (!this.#holdsText && isPhase(after)) || hasLeaf(spec, (leaf) => leaf === after);
    const count = countOf(after);
    if (count === undefined) return false;
    if (count < this.#least || countOf(before) === count + 1) return true;
    const isNextPage = followsItself && this.#rise >= SHORTEST_PAGE && count - this.#most === this.#rise;
    return count > this.#most && (count <= requestedCount || (isNextPage && count < SMALLEST_TIME));
  }

  note(value: unknown, digest: unknown, depth: number): void {
    const known = this.#values.get(digest) ?? 0;
    this.#values.delete(digest);
    this.#values.set(digest, Math.max(known, depth));
    dropOldest(this.#values, REMEMBERED_VALUES);
    this.#last = digest;
    this.#holdsText ||= typeof value === 'string' && value !== '' && !isPhase(value);
    const count = countOf(value);
    if (count === undefined) return;
    this.#rise = count - this.#most;
    [this.#least, this.#most] = [Math.min(this.#least, count), Math.max(this.#most, count)];
  }
}

function isPhase(text: string): boolean {
  return text.length <= LONGEST_PHASE && PHASE.test(text) && !GENERATED.test(text);
}

function countOf(value: unknown): number | undefined {
  if (isList(value)) return value.length;
  return typeof value === 'number' && Number.isInteger(value) && value >= 0 ? value : undefined;
}

/** Returns the value itself if it is small, and otherwise its hash. */
export function digestOf(value: unknown): unknown {
  const isLarge = typeof value === 'string' ? value.length > 44 : typeof value === 'object';
  return isLarge ? createHash('sha256').update(canonicalJson(value)).digest('base64') : value;
}
