import type { Change } from '../../cache/tracking.ts';
import { entriesOf } from '../../client/managed-text.ts';
import type { Clock } from '../../model/clock.ts';
import { managerOf } from '../../model/managed-fields.ts';
import { kindTitle, objectOf, objectTitle, pathsBetween } from '../run/fields.ts';
import type { Births } from './births.ts';
import { Echo, LONGEST_DELETING_ROUND, LONGEST_ROUND } from './echo.ts';

/** Who made a change takes work to find out, which is spared until an object has changed this often. */
const WARM_UP = 4;

interface Source {
  changes: number;
  /** A change after this time begins the count again. */
  until: number;
  byWriter: Map<string, Echo> | undefined;
}

/** The outside changes that this operator keeps answering, by object and writer. All keys share them. */
export class Echoes {
  readonly #clock: Clock;
  readonly #births: Births;
  readonly #sources = new Map<string, Source>();

  constructor(clock: Clock, births: Births) {
    this.#clock = clock;
    this.#births = births;
  }

  get isEmpty(): boolean {
    return this.#sources.size === 0;
  }

  /** Gives the echo to count an answered change with, once there is one. */
  open(change: Change, deletes: boolean): Echo | undefined {
    const title = this.#titleOf(change);
    const now = this.#clock.now();
    const source = this.#sources.get(title) ?? { changes: 0, until: now, byWriter: undefined };
    this.#sources.set(title, source);
    source.changes = now > source.until ? 1 : source.changes + 1;
    source.until = now + (deletes ? LONGEST_DELETING_ROUND : LONGEST_ROUND);
    if (source.changes <= WARM_UP && !source.byWriter) return undefined;
    const writer = writerOf(change);
    const byWriter = (source.byWriter ??= new Map<string, Echo>());
    const echo =
      byWriter.get(writer) ??
      new Echo(this.#clock, {
        finding: 'spin',
        message: `${writer} answers each of its writes with a change to ${title}, which makes it write again`,
        remedy: "let one of the two write the same value when only the other's answer has changed",
      });
    byWriter.set(writer, echo);
    return echo;
  }

  /** The echo that a change belongs to, if answers to that are being held back. */
  holding(change: Change): Echo | undefined {
    const byWriter = this.isEmpty ? undefined : this.#sources.get(this.#titleOf(change))?.byWriter;
    if (!byWriter || ![...byWriter.values()].some(({ isHolding }) => isHolding)) return undefined;
    const echo = byWriter.get(writerOf(change));
    return echo?.isHolding ? echo : undefined;
  }

  forgetIdle(): void {
    for (const [title, { until, byWriter }] of this.#sources) {
      const isIdle = [...(byWriter?.values() ?? [])].every((echo) => echo.isIdle);
      if (isIdle && this.#clock.now() > until) this.#sources.delete(title);
    }
  }

  close(): void {
    for (const { byWriter } of this.#sources.values()) for (const echo of byWriter?.values() ?? []) echo.reset();
    this.#sources.clear();
  }

  /** Objects that come and go count as one, since a loop may run through a new one in each round. */
  #titleOf(change: Change): string {
    const object = objectOf(change);
    if (!object) return '';
    const isPassing = !change.before || !change.after || this.#births.byUid.get(object.metadata.uid)?.isOfSeries;
    return (isPassing ? kindTitle : objectTitle)(object, change.cluster);
  }
}

function writerOf({ before, after, managers }: Change): string {
  const path = pathsBetween(before, after)[0] ?? '';
  return (after && managerOf(entriesOf(managers), path, '')) ?? 'another writer';
}
