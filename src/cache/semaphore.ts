import type { Cancel, Clock } from '../model/clock.ts';
import { Waiting } from '../model/waiting.ts';
import { Notifier } from './notifier.ts';
import type { Reader } from './tracking.ts';

/** How many requests may be in flight at once. */
const SLOTS = 16;
const LONGEST_WAIT = 10_000;
/** While both queues have readers, one slot in this many goes to the backlog. */
const BACKLOG_SHARE = 4;

/**
 * Limits the concurrent requests of one controller to one other cluster. The number of workers does not limit them,
 * because a run frees its worker while it waits for another cluster. A run that has already made a request goes before
 * the backlog, so that runs finish, and do not all advance by one request at a time.
 */
export class Semaphore {
  readonly #clock: Clock;
  readonly #hurried = new Set<Cancel>();
  readonly #backlog = new Set<Cancel>();
  readonly #known = new WeakSet<Reader>();
  readonly #room = new Notifier();
  #free = SLOTS;
  #turn = 0;

  constructor(clock: Clock) {
    this.#clock = clock;
  }

  /**
   * Makes the requests once a slot is free. After 10 s in the queue it throws `Waiting`, and wakes the reader when
   * there is room.
   */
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
    const line = reader.isUrgent || this.#known.has(reader) ? this.#hurried : this.#backlog;
    return new Promise((resolve, reject) => {
      const admit = (): void => {
        line.delete(admit);
        cancel();
        resolve();
      };
      const cancel = this.#clock.after(LONGEST_WAIT, () => {
        line.delete(admit);
        const follower = this.#room.follow({
          wake() {
            follower.cancel();
            reader.listener.wake();
          },
        });
        reader.track(follower);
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
    // Readers that timed out in the queue count as backlog, so they get their share even if urgent readers keep coming.
    if (!backlog && (isBacklogs || !hurried)) this.#room.notify();
    if (admit) admit();
    else this.#free++;
  }
}
