import type { Cancel, Clock } from '../model/clock.ts';
import { Waiting } from '../model/waiting.ts';
import { Notifier } from './notifier.ts';
import type { Reader } from './tracking.ts';

/** How many requests may be under way at once. */
const PLACES = 16;
const LONGEST_WAIT = 10_000;
/** While both lines have readers, the backlog gets one turn in this many. */
const BACKLOG_SHARE = 4;

/**
 * Limits the requests of one controller to one remote cluster. Worker slots cannot, for a run gives up its own while it waits. A reader
 * that has been through once goes before the backlog, so that runs end rather than all advance by one step.
 */
export class Semaphore {
  readonly #clock: Clock;
  readonly #hurried = new Set<Cancel>();
  readonly #backlog = new Set<Cancel>();
  readonly #known = new WeakSet<Reader>();
  readonly #room = new Notifier();
  #free = PLACES;
  #turn = 0;

  constructor(clock: Clock) {
    this.#clock = clock;
  }

  /** Makes the requests in their turn. If that is too long in coming, it throws `Waiting`, and the reader wakes when there is room. */
  async pass<T>(reader: Reader, requests: () => Promise<T>): Promise<T> {
    if (this.#free > 0) this.#free--;
    else await this.#queue(reader);
    this.#known.add(reader);
    try {
      return await requests();
    } finally {
      this.#handOver();
    }
  }

  #queue(reader: Reader): Promise<void> {
    const line = reader.hurried || this.#known.has(reader) ? this.#hurried : this.#backlog;
    return new Promise((resolve, reject) => {
      const admit = (): void => {
        line.delete(admit);
        cancel();
        resolve();
      };
      const cancel = this.#clock.after(LONGEST_WAIT, () => {
        line.delete(admit);
        const attention = this.#room.follow({
          wake() {
            attention.cancel();
            reader.listener.wake();
          },
        });
        reader.track(attention);
        reject(new Waiting('the cluster is busy with our other requests', 'cluster'));
      });
      line.add(admit);
    });
  }

  #handOver(): void {
    const [hurried] = this.#hurried;
    const [backlog] = this.#backlog;
    const isBacklogs = ++this.#turn % BACKLOG_SHARE === 0;
    const admit = isBacklogs ? (backlog ?? hurried) : (hurried ?? backlog);
    // Those who gave up are the backlog too, so a line of hurried readers that never ends must not keep them out.
    if (!backlog && (isBacklogs || !hurried)) this.#room.notify();
    if (admit) admit();
    else this.#free++;
  }
}
