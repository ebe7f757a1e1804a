import type { Sample } from './reports.ts';

const INTERVAL = 2000;
const KEPT = 150;

interface Bucket {
  readonly index: number;
  runs: number;
  failed: number;
  total: number;
  longest: number;
}

/** Counts and durations of one controller's runs over the last five minutes. */
export class Series {
  readonly #buckets: (Bucket | undefined)[] = Array.from({ length: KEPT });

  add(now: number, took: number, hasFailed: boolean): void {
    const index = Math.floor(now / INTERVAL);
    const bucket = this.#at(index) ?? { index, runs: 0, failed: 0, total: 0, longest: 0 };
    this.#buckets[index % KEPT] = bucket;
    bucket.runs++;
    if (hasFailed) bucket.failed++;
    bucket.total += took;
    bucket.longest = Math.max(bucket.longest, took);
  }

  /** The intervals between two times, the last of which may not be over. */
  samples(since: number, now: number): Sample[] {
    const last = Math.floor(now / INTERVAL);
    const first = Math.max(last - KEPT + 1, Math.floor(since / INTERVAL));
    return Array.from({ length: Math.max(0, last - first + 1) }, (_, offset) => {
      const bucket = this.#at(first + offset);
      return {
        at: (first + offset) * INTERVAL,
        perSecond: ((bucket?.runs ?? 0) * 1000) / INTERVAL,
        failedPerSecond: ((bucket?.failed ?? 0) * 1000) / INTERVAL,
        mean: bucket ? Math.round(bucket.total / bucket.runs) : null,
        longest: bucket?.longest ?? null,
      };
    });
  }

  #at(index: number): Bucket | undefined {
    const bucket = this.#buckets[index % KEPT];
    return bucket?.index === index ? bucket : undefined;
  }
}
