import { type Clock, sleep } from '../model/clock.ts';

const MANY_LISTS = 4;
const SLOW_LIST = 1000;
const LARGE_LIST = 100;
const PAUSE_PER_OBJECT = 0.5;
/** The pause doubles with each list that had to wait for one, this many times at most. */
const MOST_DOUBLINGS = 2;
const LONGEST_PAUSE = 10_000;
/** How many waiting runs may free their workers. Each must get a worker back and finish before its timeout. */
const MOST_WITHOUT_WORKER = 2000;

/** What a reader gets when it joins a shared request. */
export interface Share<T> {
  readonly result: Promise<T>;
  /** The request may be delayed by a pause, so the run should free its worker while it waits. */
  readonly mayPause: boolean;
}

/** The requests with one id, which are made one after another. */
interface Series<T> {
  /** The request that has not begun yet, and the readers that wait for it. */
  next: { readonly result: Promise<T>; readonly readers: Set<unknown> } | undefined;
  /** Resolves when the latest list has ended. */
  ended: Promise<void>;
  /** The pause that follows a large list, and the readers of that list. */
  pause?: { readonly over: Promise<void>; readonly readers: ReadonlySet<unknown> };
  /** How many of the lists have waited out a pause. */
  pauses: number;
  /** How many objects the latest list was expected to have. */
  size: number;
  /** When the list that is under way began. */
  since: number | undefined;
}

/**
 * Lets concurrent readers share a GET or a list. Each reader gets the result of a request that began after it asked, so
 * the result is never older than the question. After a large list, other readers wait for a pause in proportion to its
 * size. So a burst of N readers over N objects needs the same few lists for any N.
 */
export class SharedRequests<T> {
  readonly #clock: Clock;
  readonly #series = new Map<string, Series<T>>();
  readonly #life = new AbortController();

  constructor(clock: Clock) {
    this.#clock = clock;
  }

  /** Whether several lists are under way, and one has taken long. */
  get isServerBehind(): boolean {
    const now = this.#clock.now();
    let [count, isSlow] = [0, false];
    for (const { since } of this.#series.values()) {
      if (since === undefined) continue;
      isSlow ||= now - since >= SLOW_LIST;
      if (++count >= MANY_LISTS && isSlow) return true;
    }
    return false;
  }

  has(id: string): boolean {
    return this.#series.has(id);
  }

  /**
   * Joins the next request with this id. `size` returns how many objects to expect; without it, there are no pauses.
   */
  join(id: string, reader: unknown, list: () => Promise<T>, size?: () => number): Share<T> {
    const earlier = this.#series.get(id);
    const series: Series<T> = earlier ?? {
      next: undefined,
      ended: Promise.resolve(),
      pauses: 0,
      size: 0,
      since: undefined,
    };
    this.#series.set(id, series);
    if (!series.next) series.size = size?.() ?? 0;
    const { result, readers } = (series.next ??= this.#queue(id, series, list));
    readers.add(reader);
    const isLarge = series.size >= LARGE_LIST;
    return { result, mayPause: earlier !== undefined && isLarge && readers.size <= MOST_WITHOUT_WORKER };
  }

  close(): void {
    this.#life.abort();
  }

  #queue(id: string, series: Series<T>, list: () => Promise<T>): NonNullable<Series<T>['next']> {
    const readers = new Set<unknown>();
    const result = series.ended.then(async () => {
      const { pause } = series;
      // A single reader that lists twice in a row is not a burst, and does not wait.
      if (pause && new Set([...pause.readers, ...readers]).size > 1) {
        series.pauses++;
        await pause.over;
      }
      series.next = undefined;
      series.since = this.#clock.now();
      return list();
    });
    const finish = (): void => {
      series.since = undefined;
      const perObject = PAUSE_PER_OBJECT * 2 ** Math.min(series.pauses, MOST_DOUBLINGS);
      const length = Math.min(LONGEST_PAUSE, series.size * perObject);
      const pause =
        series.size >= LARGE_LIST ? { readers, over: sleep(this.#clock, length, this.#life.signal) } : undefined;
      series.pause = pause;
      const forget = (): void => {
        if (series.pause === pause && !series.next && series.since === undefined) this.#series.delete(id);
      };
      if (pause) void pause.over.then(forget);
      else forget();
    };
    series.ended = result.then(finish, finish);
    return { result, readers };
  }
}
