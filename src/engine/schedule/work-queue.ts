import type { Clock } from '../../model/clock.ts';
import { Slot, type Workers } from './slot.ts';

export type Lane = 'fresh' | 'backlog';

export interface Job {
  /** The lane that it waits in. Set by the queue. */
  lane: Lane | undefined;
  /** Begins the job, which holds the slot until it frees it. */
  start(slot: Slot): void;
}

/** While both lanes have jobs, the backlog gets one turn in this many. */
const BACKLOG_SHARE = 4;

class Line {
  #jobs: (Job | undefined)[] = [];
  #head = 0;

  push(job: Job): void {
    this.#jobs.push(job);
  }

  /** A job that has left the lane is not looked for; it is passed over when its turn comes. */
  take(lane: Lane): Job | undefined {
    while (this.#head < this.#jobs.length) {
      const job = this.#jobs[this.#head];
      this.#jobs[this.#head++] = undefined;
      if (this.#head * 2 >= this.#jobs.length) {
        this.#jobs = this.#jobs.slice(this.#head);
        this.#head = 0;
      }
      if (job?.lane === lane) return job;
    }
    return undefined;
  }
}

/** One controller's worker slots, and who is next for one. Fresh changes go first, and the backlog is never starved. */
export class WorkQueue implements Workers {
  readonly #clock: Clock;
  readonly #lines = { fresh: new Line(), backlog: new Line() };
  readonly #returning = new Set<() => void>();
  #free: number;
  #turn = 0;
  #pumping = false;

  constructor(clock: Clock, slots: number) {
    this.#clock = clock;
    this.#free = slots;
  }

  /** How many slots are not taken. */
  get free(): number {
    return this.#free;
  }

  /** Queues a job, or moves it up from the backlog. */
  add(job: Job, lane: Lane): void {
    if (job.lane === lane || job.lane === 'fresh') return;
    job.lane = lane;
    this.#lines[lane].push(job);
    this.#pumpSoon();
  }

  remove(job: Job): void {
    job.lane = undefined;
  }

  release(): void {
    this.#free++;
    this.#pumpSoon();
  }

  reclaim(grant: () => void): void {
    this.#returning.add(grant);
    this.#seatReturning();
  }

  #seatReturning(): void {
    for (const grant of this.#returning) {
      if (this.#free === 0) return;
      this.#returning.delete(grant);
      this.#free--;
      grant();
    }
  }

  /** Runs that never wait would otherwise follow each other without a break, and no watch event would get in. */
  #pumpSoon(): void {
    if (this.#free === 0 || this.#pumping) return;
    this.#pumping = true;
    this.#clock.after(0, () => {
      this.#pumping = false;
      this.#seatReturning();
      // A job may free its slot as it starts, and that slot is for the next turn.
      for (let job, room = this.#free; room-- > 0 && this.#free > 0 && (job = this.#next());) this.#start(job);
    });
  }

  #next(): Job | undefined {
    const [first, second] =
      this.#turn % BACKLOG_SHARE === BACKLOG_SHARE - 1
        ? (['backlog', 'fresh'] as const)
        : (['fresh', 'backlog'] as const);
    return this.#lines[first].take(first) ?? this.#lines[second].take(second);
  }

  #start(job: Job): void {
    this.#turn++;
    this.#free--;
    job.lane = undefined;
    job.start(new Slot(this));
  }
}
