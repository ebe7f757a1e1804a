import type { Clock } from '../../model/clock.ts';
import { WorkerSlot, type WorkerPool } from './worker-slot.ts';

export type Priority = 'fresh' | 'backlog';

export interface QueueItem {
  /** The lane that it waits in. Set by the queue. */
  lane: Priority | undefined;
  /** Begins the job, which holds the slot until it frees it. */
  start(slot: WorkerSlot): void;
}

/** While both lanes have jobs, the backlog gets one turn in this many. */
const BACKLOG_SHARE = 4;

class Fifo {
  #items: (QueueItem | undefined)[] = [];
  #head = 0;

  push(item: QueueItem): void {
    this.#items.push(item);
  }

  /** A job that has left the lane is not looked for; it is passed over when its turn comes. */
  take(lane: Priority): QueueItem | undefined {
    while (this.#head < this.#items.length) {
      const item = this.#items[this.#head];
      this.#items[this.#head++] = undefined;
      if (this.#head * 2 >= this.#items.length) {
        this.#items = this.#items.slice(this.#head);
        this.#head = 0;
      }
      if (item?.lane === lane) return item;
    }
    return undefined;
  }
}

/** One controller's worker slots, and who is next for one. Fresh changes go first, and the backlog is never starved. */
export class WorkQueue implements WorkerPool {
  readonly #clock: Clock;
  readonly #fifos = { fresh: new Fifo(), backlog: new Fifo() };
  readonly #waitingRuns = new Set<() => void>();
  #free: number;
  #started = 0;
  #dispatchScheduled = false;

  constructor(clock: Clock, slots: number) {
    this.#clock = clock;
    this.#free = slots;
  }

  /** How many slots are not taken. */
  get free(): number {
    return this.#free;
  }

  /** Queues a job, or moves it up from the backlog. */
  add(item: QueueItem, lane: Priority): void {
    if (item.lane === lane || item.lane === 'fresh') return;
    item.lane = lane;
    this.#fifos[lane].push(item);
    this.#scheduleDispatch();
  }

  remove(item: QueueItem): void {
    item.lane = undefined;
  }

  release(): void {
    this.#free++;
    this.#scheduleDispatch();
  }

  reclaim(grant: () => void): void {
    this.#waitingRuns.add(grant);
    this.#resumeWaitingRuns();
  }

  #resumeWaitingRuns(): void {
    for (const grant of this.#waitingRuns) {
      if (this.#free === 0) return;
      this.#waitingRuns.delete(grant);
      this.#free--;
      grant();
    }
  }

  /** Runs that never wait would otherwise follow each other without a break, and no watch event would get in. */
  #scheduleDispatch(): void {
    if (this.#free === 0 || this.#dispatchScheduled) return;
    this.#dispatchScheduled = true;
    this.#clock.after(0, () => {
      this.#dispatchScheduled = false;
      this.#resumeWaitingRuns();
      // A job may free its slot as it starts, and that slot is for the next turn.
      for (let item, room = this.#free; room-- > 0 && this.#free > 0 && (item = this.#next());) this.#start(item);
    });
  }

  #next(): QueueItem | undefined {
    const [first, second] =
      this.#started % BACKLOG_SHARE === BACKLOG_SHARE - 1
        ? (['backlog', 'fresh'] as const)
        : (['fresh', 'backlog'] as const);
    return this.#fifos[first].take(first) ?? this.#fifos[second].take(second);
  }

  #start(item: QueueItem): void {
    this.#started++;
    this.#free--;
    item.lane = undefined;
    item.start(new WorkerSlot(this));
  }
}
