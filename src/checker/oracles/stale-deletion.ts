// The oracle for the `stale-cache` fault. It finds a deletion that `ctx.confirm()` would have prevented.

import { OUTSIDE, type Problem, some } from '../problem.ts';
import { type Difference, describeDifferences } from './expectation.ts';

/** What the operator did while a `stale-cache` fault kept a write from its cache. */
export interface StaleDecisions {
  /** The titles of the objects whose writes were on the server and not in the cache. */
  readonly hidden: readonly string[];
  /** What was deleted by runs that began after those writes, and that read one of their kinds. */
  readonly deletions: readonly string[];
  /** Whether a run that began before the writes may have deleted something. No confirmation can close that race. */
  readonly hasUnavoidableRace: boolean;
}

const REMEDY = 'call ctx.confirm() before the deletion, so that the run is repeated if what it read has changed';

/**
 * Returns the stale deletions that an operator with a current cache does not make. `all` has every deletion of the
 * trial, and `controls` has the deletions of each trial in which the operator saw the write in time.
 */
export function avoidableDeletions(
  { deletions }: StaleDecisions,
  all: readonly string[],
  controls: readonly (readonly string[])[],
): string[] {
  const count = (titles: readonly string[], title: string): number => titles.filter((one) => one === title).length;
  return deletions.filter((title) => controls.every((control) => count(control, title) < count(all, title)));
}

/**
 * Blames a stale deletion for the harm that followed it: the trial's own `problems`, or else the `differences` of its
 * end state. A deletion that does no lasting harm, as of a Pod that is then made again, is not a finding.
 */
export function blameStaleDeletion(
  deleted: string,
  { hidden }: StaleDecisions,
  problems: readonly Problem[],
  differences: readonly Difference[],
): Problem[] {
  const cause = (what: string): string =>
    `the operator deleted ${what} while a write to ${some(hidden)} was on the server and not yet in its cache`;
  if (problems.length > 0) {
    const what = deleted === OUTSIDE ? `something in ${OUTSIDE}` : deleted;
    return problems.map((problem) => ({ ...problem, message: `${problem.message}; ${cause(what)}`, remedy: REMEDY }));
  }
  const [first] = differences;
  if (!first) return [];
  const object = differences.some((difference) => difference.object === deleted) ? deleted : first.object;
  const how = describeDifferences(differences, object);
  const where = object === deleted ? how : `in ${object}, ${how}`;
  const message = `${cause(deleted === OUTSIDE ? 'something there' : 'it')}; with a current cache it does not, and the end state differs: ${where}`;
  return [{ finding: 'diverged', object: deleted, message, remedy: REMEDY }];
}
