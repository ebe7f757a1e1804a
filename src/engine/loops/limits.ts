// The numbers of guarantee 5.

import type { FieldChange } from '../../model/changed-fields.ts';
import { doubling } from '../../model/clock.ts';
import { isList, isRecord, member } from '../../model/json.ts';

/** How many repeats in a row, or how many times that a field is put back, make a loop. */
export const MAX_REPEATS = 10;
/** How many runs that only take steps, or only create, make a loop, beside those that the object asks for. */
export const MAX_ADVANCES = 256;
export const LONGEST_PAUSE = 30_000;
const FIRST_PAUSE = 100;

/** Kubernetes supports no more Nodes than this, so a larger number is hardly a count of things to make. */
const LARGEST_COUNT = 5000;
/** The last words of fields whose numbers are identifiers or amounts, and so count nothing. */
const NO_COUNT = new Set(
  `port ports id ids uid gid user group mode version revision priority weight percent percentage mtu ttl iops
   ms millis milliseconds seconds minutes hours days timeout interval period delay
   connections cpu millicores memory bytes b kb mb gb ki mi gi`.split(/\s+/),
);
const LAST_WORD = /[A-Z]?[a-z]+$|[A-Z]+$/;

/** The pause after a round of a loop, counted from the round that reached its limit, which is 1. */
export function pauseAfter(round: number): number {
  return round < 1 ? 0 : doubling(round, FIRST_PAUSE, LONGEST_PAUSE);
}

/** The most things that an object's spec may be asking for: its largest count, such as `replicas`, or longest list. */
export function requestedCountOf(object: unknown): number {
  return largestCount(member(object, 'spec'));
}

function largestCount(value: unknown): number {
  if (typeof value === 'number') return isCount(value) ? value : 0;
  let largest = isList(value) ? value.length : 0;
  if (isList(value) || isRecord(value)) {
    for (const [key, item] of Object.entries(value))
      if (isList(value) || isRecord(item) || isCountField(key)) largest = Math.max(largest, largestCount(item));
  }
  return largest;
}

function isCountField(key: string): boolean {
  return !NO_COUNT.has(LAST_WORD.exec(key.slice(-20))?.[0].toLowerCase() ?? '');
}

/** Whether a change lowers a count of things. */
export function isCountdown({ before, after }: FieldChange): boolean {
  return isCount(before) && isCount(after) && after < before;
}

function isCount(value: unknown): value is number {
  return typeof value === 'number' && Number.isInteger(value) && value >= 0 && value <= LARGEST_COUNT;
}
