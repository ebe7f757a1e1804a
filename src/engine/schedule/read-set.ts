import type { Dependency } from '../../cache/tracking.ts';

/**
 * The most reads that are kept from earlier unfinished runs. Those of the last finished run and of the latest run are
 * always kept.
 */
const MAX_CARRIED = 256;

/**
 * The reads whose changes wake a key. A finished run replaces them. A run that failed or parked only adds to them,
 * because it may have ended before some reads.
 */
export class ReadSet {
  #finished: readonly Dependency[] = [];
  #since: Dependency[] | undefined;

  get all(): Dependency[] {
    return [...this.#finished, ...(this.#since ?? [])];
  }

  replace(reads: readonly Dependency[]): void {
    for (const read of this.#finished) read.cancel();
    for (const read of this.#since ?? []) read.cancel();
    this.#finished = reads.slice();
    this.#since = undefined;
  }

  add(reads: readonly Dependency[]): void {
    const earlier = this.#since ?? [];
    const carried: Dependency[] = [];
    // Runs usually read the same things in the same order, so look for the matching read at the same index first.
    const offset = earlier.length - reads.length;
    for (const [index, read] of earlier.entries()) {
      const searchable = earlier.length * reads.length <= MAX_CARRIED ** 2;
      const needless =
        reads[index - offset]?.supersedes(read) || (searchable && reads.some((other) => other.supersedes(read)));
      if (needless) read.cancel();
      else carried.push(read);
    }
    for (const oldest of carried.splice(0, Math.max(0, carried.length - MAX_CARRIED))) oldest.cancel();
    this.#since = [...carried, ...reads];
  }
}
