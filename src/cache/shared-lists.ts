import { type Clock, sleep } from '../model/clock.ts';

const MANY_LISTS = 4;
const SLOW_LIST = 1000;
const LARGE_LIST = 100;
const PAUSE_PER_OBJECT = 0.5;
/** The pause doubles with each list that had to wait one out, this many times at most. */
const MOST_DOUBLINGS = 2;
const LONGEST_PAUSE = 10_000;
/** All of these must still get a worker and write before their deadlines. */
const MOST_WITHOUT_WORKER = 2000;

/** A reader's share in a list. */
export interface Share<T> {
  readonly result: Promise<T>;
  /** The list may have to wait out a pause, so the reader should give up its worker meanwhile. */
  readonly mayPause: boolean;
}

/** The lists with one selector, which are made one after another. */
interface Series<T> {
  /** The list that has yet to begin, and who waits for it. */
  next: { readonly result: Promise<T>; readonly readers: Set<unknown> } | undefined;
  /** Resolves when the latest list has ended. */
  ended: Promise<void>;
  /** The pause after the last list that ended, if that was large, and who had asked for that list. */
  pause?: { readonly over: Promise<void>; readonly readers: ReadonlySet<unknown> };
  /** How many of the lists have waited out a pause. */
  pauses: number;
  /** How many objects the latest list was expected to have. */
  size: number;
  /** When the list that is under way began. */
  since: number | undefined;
}

/**
 * Lists that many readers ask for. Each gets the result of one that began after it asked, together with all who asked
 * meanwhile. After a large list, other readers wait out a pause in proportion to its size. So the time spent on
 * listing does not grow with the size, and a burst of N readers over N objects needs the same few lists for any N.
 */
export class SharedLists<T> {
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

  /** `size` tells how many objects to expect. Without it, there are no pauses. */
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
      // A reader that lists twice in a row, with nobody else around, is no burst.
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
