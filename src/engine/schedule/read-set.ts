import type { Dependency } from '../../cache/tracking.ts';

/** How many reads of earlier runs that did not finish are kept, beside those of the last that did and of the latest. */
const MAX_CARRIED = 256;

/** What a key depends on. A finished run replaces it; any other may have stopped short of a read, and so adds to it. */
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
    // Runs tend to read the same things in the same order, so the twin is nearly always in the same place.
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
