import type { Clock } from '../../model/clock.ts';

/** Node fires a longer timer at once. */
const LONGEST_TIMER = 2 ** 31 - 1;

/** Real time. */
export const systemClock: Clock = {
  now: () => Date.now(),
  after(delay, callback) {
    if (delay <= 0) {
      const immediate = setImmediate(callback);
      return () => clearImmediate(immediate);
    }
    if (delay <= LONGEST_TIMER) {
      const timer = setTimeout(callback, delay);
      return () => clearTimeout(timer);
    }
    let cancel = systemClock.after(LONGEST_TIMER, () => {
      cancel = systemClock.after(delay - LONGEST_TIMER, callback);
    });
    return () => cancel();
  },
};
