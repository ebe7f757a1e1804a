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
 * Detects objects that create objects without end: A's run creates B, B's run creates C, and so on. Each key in such a
 * loop is new and runs once, so the depth must be passed from parent to child.
 */
export class CreationDepth {
  /** The object's position in the line of creators. It starts at 2, because the first parent has no record. */
  readonly #depth: number;
  /** Shared by all descendants of one object, so that they are paced together even if each creates several children. */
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
