import { type Cancel, type Clock, jittered, type Random } from '../../model/clock.ts';

export interface Resyncable {
  resync(): void;
}

/** The keys that share one timer. */
interface Batch {
  readonly members: Set<Resyncable>;
  readonly cancel: Cancel;
}

/** The number of timers that one resync period is divided among. */
const BUCKETS_PER_PERIOD = 2000;

/**
 * Schedules the periodic resyncs, like controller-runtime's `SyncPeriod`. Keys that are due at about the same time
 * share a timer, to save memory.
 */
export class ResyncScheduler {
  readonly #clock: Clock;
  readonly #random: Random;
  readonly #period: number;
  readonly #batches = new Map<number, Batch>();

  constructor(clock: Clock, random: Random, period: number) {
    this.#clock = clock;
    this.#random = random;
    this.#period = period;
  }

  timeOf(bucket: number): number {
    return Math.round((bucket * this.#period) / BUCKETS_PER_PERIOD);
  }

  /** Calls `resync` once, after a jittered period. Returns the bucket, which `remove` needs. */
  add(member: Resyncable): number {
    const now = this.#clock.now();
    const step = this.#period / BUCKETS_PER_PERIOD;
    const bucket = Math.floor((now + jittered(this.#period, this.#random)) / step);
    let batch = this.#batches.get(bucket);
    if (!batch) {
      const members = new Set<Resyncable>();
      const cancel = this.#clock.after(bucket * step - now, () => {
        this.#batches.delete(bucket);
        for (const due of members) due.resync();
      });
      this.#batches.set(bucket, (batch = { members, cancel }));
    }
    batch.members.add(member);
    return bucket;
  }

  remove(member: Resyncable, bucket: number): void {
    const batch = this.#batches.get(bucket);
    if (!batch?.members.delete(member) || batch.members.size > 0) return;
    batch.cancel();
    this.#batches.delete(bucket);
  }
}
