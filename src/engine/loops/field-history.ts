import { createHash } from 'node:crypto';
import type { FieldChange } from '../../model/changed-fields.ts';
import { dropOldest } from '../../model/drop-oldest.ts';
import { canonicalJson, hasLeaf } from '../../model/json-text.ts';
import { isList } from '../../model/json.ts';

const REMEMBERED_VALUES = 8;
/** A phase or a reason: `ScalingUp`, `SCALING_UP` or `scaling-up`. A time, a hash or a random text has another form. */
const PHASE = /^(?:(?=.*[a-z]{3})(?:[A-Z]+[a-z]+)+[A-Z]*\d{0,2}|[A-Z]{2,}(?:[-_][A-Z]+)*|[a-z]{2,}(?:[-_][a-z]+)*)$/;
const LONGEST_PHASE = 63;
/** A counter goes up by one, and an offset by at least this. */
const SHORTEST_PAGE = 10;
/** Seconds since the epoch, which may also rise evenly. */
const SMALLEST_TIME = 1e9;

/** What tells whether a value is a step towards an end. */
export interface StepCriteria {
  /** The most things that the key's object asks for. */
  readonly requestedCount: number;
  /** The spec of that object. */
  readonly spec: unknown;
  /** No other key's write has caused the run. */
  readonly followsItself: boolean;
}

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
  /** By how much the last count exceeded all before it. */
  #rise = 0;
  /** It has held a text that is no phase, so one that looks like a phase does so by chance, as a generated name may. */
  #holdsText = false;

  /** Forgets the values that earlier chains wrote, except for the last. */
  forgetValues(): void {
    this.#values.clear();
    this.#holdsText = false;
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

  /** Whether a change leads to a new phase or item of the spec, or moves a count or an offset on. */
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
  return text.length <= LONGEST_PHASE && PHASE.test(text);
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
