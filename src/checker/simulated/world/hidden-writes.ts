import { groupKind } from '../../../model/kind.ts';
import { DURATIONS } from '../../faults/fault.ts';
import type { StaleDecisions } from '../../oracles/stale-deletion.ts';
import type { RunLog } from './run-log.ts';
import type { ItemChange } from '../../item.ts';

/**
 * The writes that a `stale-cache` fault keeps from the operator's watches, and the deletions that the operator sends
 * before the watch events arrive.
 */
export class HiddenWrites implements StaleDecisions {
  readonly hidden: string[] = [];
  readonly deletions: string[] = [];
  hasUnavoidableRace = false;
  readonly #runs: RunLog;
  readonly #kinds = new Set<string>();
  readonly #visibleAt: number;
  /** How many runs had begun when the writes were made. */
  readonly #runsBefore: number;

  constructor(runs: RunLog, now: number) {
    this.#runs = runs;
    this.#visibleAt = now + DURATIONS.lag;
    this.#runsBefore = runs.begun;
  }

  add({ before, after }: ItemChange): void {
    const item = after ?? before;
    if (!item) return;
    this.hidden.push(item.title);
    this.#kinds.add(groupKind(item.object));
  }

  /** Records a deletion that has reached a server or the outside world, if a hidden write could have prevented it. */
  noteDeletion(title: string, now: number): void {
    if (now > this.#visibleAt) return;
    // A request does not say which run sent it. An older run may have confirmed its reads before the writes were made.
    if (this.#runs.isAnyRunningOfFirst(this.#runsBefore)) this.hasUnavoidableRace = true;
    else if (this.#runs.isAnyReading(this.#kinds)) this.deletions.push(title);
  }
}
