/** How long writes are remembered. An API server keeps at least 75 s of them for watches, so they can be replayed. */
export const WINDOW = 60_000;

interface Second {
  readonly at: number;
  count: number;
  /** The resource version from which a watch replays this second's writes. */
  readonly from: string;
}

/** Counts what happened in each second of the last minute. */
export class Rate {
  #seconds: Second[] = [];
  /** When the first came, of those that have followed each other with no pause of a minute. */
  readonly since: number;
  /** The resource version of the latest. */
  version = '';

  constructor(now: number) {
    this.since = now;
  }

  get lastAt(): number {
    return this.#seconds.at(-1)?.at ?? 0;
  }

  add(now: number, from = '', version = ''): void {
    const last = this.#seconds.at(-1);
    this.version = version;
    if (last && now - last.at < 1000) last.count++;
    else this.#seconds = [...this.#seconds.filter(({ at }) => at > now - WINDOW), { at: now, count: 1, from }];
  }

  count(now: number, span = WINDOW): number {
    return this.#seconds.reduce((sum, { at, count }) => (at > now - span && at <= now ? sum + count : sum), 0);
  }

  /** The mean for each second, over the time in which there were any. */
  perSecond(now: number): number {
    return this.count(now) / (Math.max(1000, Math.min(WINDOW, now - this.since)) / 1000);
  }

  /** The rate for each second in the slowest part of the latest `span`. It is 0 for a burst, and for what has ended. */
  sustained(now: number, span: number, parts = 3): number {
    const part = span / parts;
    const counts = Array.from({ length: parts }, (_, index) => this.count(now - index * part, part));
    return Math.min(...counts) / (part / 1000);
  }

  /** The resource version after which about this many writes came, or else all that are remembered. */
  versionBefore(now: number, writes: number): string {
    let left = writes;
    const recent = this.#seconds.filter(({ at }) => at > now - WINDOW);
    return (recent.findLast(({ count }) => (left -= count) <= 0) ?? recent[0])?.from ?? this.version;
  }
}
