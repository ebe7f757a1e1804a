// The numbers of guarantee 5.

import { doubling } from '../../model/clock.ts';
import { isList, isRecord, member } from '../../model/json.ts';

/** How many repeats in a row, or how many times that a field is put back, make a loop. */
export const REPEATS = 10;
/** How many runs that only take steps, or only create, make a loop, beside those that the object asks for. */
export const ADVANCES = 256;
export const LONGEST_PAUSE = 30_000;
const FIRST_PAUSE = 100;

/** Kubernetes supports no more Nodes than this, so a larger number is hardly a count of things to make. */
const LARGEST_COUNT = 5000;
const NO_COUNT = /(?:^(?:port|id|uid|gid|mode)|Port|I[dD]|User|Group|Mode|[sS]econds|Ms|Millis|[tT]imeout)s?$/;

/** The pause after a round of a loop, counted from the round that reached its limit, which is 1. */
export function pauseAfter(round: number): number {
  return round < 1 ? 0 : doubling(round, FIRST_PAUSE, LONGEST_PAUSE);
}

/** The most things that an object's spec may be asking for: its largest count, such as `replicas`, or longest list. */
export function countAskedBy(object: unknown): number {
  return largestCount(member(object, 'spec'));
}

function largestCount(value: unknown): number {
  if (typeof value === 'number') return Number.isInteger(value) && value <= LARGEST_COUNT ? value : 0;
  let largest = isList(value) ? value.length : 0;
  if (isList(value) || isRecord(value)) {
    for (const [key, item] of Object.entries(value))
      if (!NO_COUNT.test(key)) largest = Math.max(largest, largestCount(item));
  }
  return largest;
}
