import { quantile, round } from '../figures.ts';
import type { Holdings } from './operator-process.ts';

/** How much more the last third may hold than the second. The first is for warming up. Idle sockets come and go most. */
const MOST_GROWTH: Holdings = { heapMiB: 1.05, sockets: 1.25, watches: 1.1 };

/** The medians of each third of a process's samples, and which of them grow. */
export function flatnessOf(samples: readonly Holdings[]): { medians: Record<string, string>; growing: string[] } {
  const third = Math.floor(samples.length / 3);
  const rows = (Object.keys(MOST_GROWTH) as (keyof Holdings)[]).map((what) => {
    const values = samples.map((sample) => sample[what]);
    const medians = [0, 1, 2].map((index) => round(quantile(values.slice(index * third, (index + 1) * third), 0.5)));
    const [, middle = 0, last = 0] = medians;
    return { what, text: medians.join(', '), isFlat: middle > 0 && last <= middle * MOST_GROWTH[what] };
  });
  return {
    medians: Object.fromEntries(rows.map(({ what, text }) => [what, text])),
    growing: rows.filter(({ isFlat }) => !isFlat).map(({ what }) => what),
  };
}
