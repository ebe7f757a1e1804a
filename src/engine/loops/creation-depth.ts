import type { Diagnosis } from '../../model/finding.ts';
import { MAX_ADVANCES, pauseAfter } from './limits.ts';

/** No hierarchy of kinds in Kubernetes is this deep. */
const DEEPEST_HIERARCHY = 8;

export const ENDLESS_CREATION: Diagnosis = {
  finding: 'spin',
  message: 'it was created by the run of an object that was itself created that way, and so on without end',
  remedy: 'do not create a child for an object that is a child; tell them apart by a label or an owner',
};

/**
 * Where an object stands among objects that were each made by the run of the one before. Every key of such a loop is
 * new and runs only once, so none can notice it alone.
 */
export class CreationDepth {
  /** Its generation. Counting begins with the second, since most objects have one parent and no more. */
  readonly #depth: number;
  /** Shared by all descendants of one object, so that they are paced together however they branch. */
  readonly #family: { deepObjects: number; nextStartAt: number };

  constructor(parent?: CreationDepth) {
    this.#depth = parent ? parent.#depth + 1 : 2;
    this.#family = parent ? parent.#family : { deepObjects: 0, nextStartAt: 0 };
  }

  /** Counts the object, and gives the time until which its first run must wait, or 0. */
  reserveStartTime(now: number): number {
    const family = this.#family;
    if (this.#depth < DEEPEST_HIERARCHY || ++family.deepObjects <= MAX_ADVANCES) return 0;
    return (family.nextStartAt = Math.max(now, family.nextStartAt) + pauseAfter(family.deepObjects - MAX_ADVANCES));
  }
}
