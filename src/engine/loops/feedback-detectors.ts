import type { Change } from '../../cache/tracking.ts';
import { entriesOf } from '../../client/managed-text.ts';
import type { Clock } from '../../model/clock.ts';
import { managerOf } from '../../model/managed-fields.ts';
import { identityOf } from '../../model/object.ts';
import { kindTitle, objectOf, objectTitle, pathsBetween } from '../run/fields.ts';
import type { RecentCreations } from './recent-creations.ts';
import { FeedbackDetector, LONGEST_DELETING_ROUND, LONGEST_ROUND } from './feedback-detector.ts';

/** Finding the writer of a change costs CPU, so it is done only after an object has changed this many times. */
const CHANGES_BEFORE_TRACKING = 4;

interface ChangedObject {
  changes: number;
  /** A change after this time begins the count again. */
  until: number;
  byWriter: Map<string, FeedbackDetector> | undefined;
}

/** Holds one FeedbackDetector for each object and outside writer. All keys share them. */
export class FeedbackDetectors {
  readonly #clock: Clock;
  readonly #recentCreations: RecentCreations;
  readonly #objects = new Map<string, ChangedObject>();

  constructor(clock: Clock, recentCreations: RecentCreations) {
    this.#clock = clock;
    this.#recentCreations = recentCreations;
  }

  get isEmpty(): boolean {
    return this.#objects.size === 0;
  }

  /**
   * Returns the detector for a change that made a run write, or undefined while the object has changed only a few
   * times.
   */
  open(change: Change, deletes: boolean): FeedbackDetector | undefined {
    const title = this.#titleOf(change);
    const now = this.#clock.now();
    const changed = this.#objects.get(title) ?? { changes: 0, until: now, byWriter: undefined };
    this.#objects.set(title, changed);
    changed.changes = now > changed.until ? 1 : changed.changes + 1;
    changed.until = now + (deletes ? LONGEST_DELETING_ROUND : LONGEST_ROUND);
    if (changed.changes <= CHANGES_BEFORE_TRACKING && !changed.byWriter) return undefined;
    const writer = writerOf(change);
    const byWriter = (changed.byWriter ??= new Map<string, FeedbackDetector>());
    const detector =
      byWriter.get(writer) ??
      new FeedbackDetector(this.#clock, {
        finding: 'spin',
        message: `${writer} answers each of its writes with a change to ${title}, which makes it write again`,
        remedy: "let one of the two write the same value when only the other's answer has changed",
      });
    byWriter.set(writer, detector);
    return detector;
  }

  /** Returns the detector for a change, if that detector is delaying runs now. */
  holding(change: Change): FeedbackDetector | undefined {
    const byWriter = this.isEmpty ? undefined : this.#objects.get(this.#titleOf(change))?.byWriter;
    if (!byWriter || ![...byWriter.values()].some(({ isHolding }) => isHolding)) return undefined;
    const detector = byWriter.get(writerOf(change));
    return detector?.isHolding ? detector : undefined;
  }

  forgetIdle(): void {
    for (const [title, { until, byWriter }] of this.#objects) {
      const isIdle = [...(byWriter?.values() ?? [])].every((detector) => detector.isIdle);
      if (isIdle && this.#clock.now() > until) this.#objects.delete(title);
    }
  }

  close(): void {
    for (const { byWriter } of this.#objects.values())
      for (const detector of byWriter?.values() ?? []) detector.reset();
    this.#objects.clear();
  }

  /**
   * Names what a change is counted under. Short-lived objects are counted by kind, because a loop may use a new object
   * in each round.
   */
  #titleOf(change: Change): string {
    const object = objectOf(change);
    if (!object) return '';
    const isPassing =
      !change.before || !change.after || this.#recentCreations.byUid.get(identityOf(object))?.isOfSeries;
    return (isPassing ? kindTitle : objectTitle)(object, change.cluster);
  }
}

function writerOf({ before, after, managers }: Change): string {
  const path = pathsBetween(before, after)[0] ?? '';
  return (after && managerOf(entriesOf(managers), path, '')) ?? 'another writer';
}
