import type { Diagnosis } from '../../model/finding.ts';
import { ADVANCES, pauseAfter } from './limits.ts';

/** No hierarchy of kinds in Kubernetes is this deep. */
const DEEPEST_HIERARCHY = 8;

export const ENDLESS_DESCENT: Diagnosis = {
  finding: 'spin',
  message: 'it was created by the run of an object that was itself created that way, and so on without end',
  remedy: 'do not create a child for an object that is a child; tell them apart by a label or an owner',
};

/**
 * Where an object stands among objects that were each made by the run of the one before. Every key of such a loop is
 * new and runs only once, so none can notice it alone.
 */
export class Lineage {
  /** Its generation. Counting begins with the second, since most objects have one parent and no more. */
  readonly #depth: number;
  /** Shared by all descendants of one object, so that they are paced together however they branch. */
  readonly #family: { deep: number; nextTurn: number };

  constructor(parent?: Lineage) {
    this.#depth = parent ? parent.#depth + 1 : 2;
    this.#family = parent ? parent.#family : { deep: 0, nextTurn: 0 };
  }

  /** Counts the object, and gives the time until which its first run must wait, or 0. */
  takeTurn(now: number): number {
    const family = this.#family;
    if (this.#depth < DEEPEST_HIERARCHY || ++family.deep <= ADVANCES) return 0;
    return (family.nextTurn = Math.max(now, family.nextTurn) + pauseAfter(family.deep - ADVANCES));
  }
}
