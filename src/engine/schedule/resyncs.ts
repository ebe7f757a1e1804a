import { type Cancel, type Clock, jittered, type Random } from '../../model/clock.ts';

export interface Resynced {
  resync(): void;
}

/** Those who are due at one moment. */
interface Batch {
  readonly members: Set<Resynced>;
  readonly cancel: Cancel;
}

/** Into how many moments a period is cut. */
const RESOLUTION = 2000;

/** Times the resyncs of many keys. Those due at about the same moment share a timer, which is larger than a key. */
export class Resyncs {
  readonly #clock: Clock;
  readonly #random: Random;
  readonly #period: number;
  readonly #batches = new Map<number, Batch>();

  constructor(clock: Clock, random: Random, period: number) {
    this.#clock = clock;
    this.#random = random;
    this.#period = period;
  }

  timeOf(moment: number): number {
    return Math.round((moment * this.#period) / RESOLUTION);
  }

  /** Calls `resync` once, after a period less its jitter. Gives the moment, which `remove` takes. */
  add(member: Resynced): number {
    const now = this.#clock.now();
    const step = this.#period / RESOLUTION;
    const moment = Math.floor((now + jittered(this.#period, this.#random)) / step);
    let batch = this.#batches.get(moment);
    if (!batch) {
      const members = new Set<Resynced>();
      const cancel = this.#clock.after(moment * step - now, () => {
        this.#batches.delete(moment);
        for (const due of members) due.resync();
      });
      this.#batches.set(moment, (batch = { members, cancel }));
    }
    batch.members.add(member);
    return moment;
  }

  remove(member: Resynced, moment: number): void {
    const batch = this.#batches.get(moment);
    if (!batch?.members.delete(member) || batch.members.size > 0) return;
    batch.cancel();
    this.#batches.delete(moment);
  }
}
