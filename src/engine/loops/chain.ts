// A chain is a sequence of runs in which each run is woken by a write of the previous one. A loop is a chain that never
// ends. Chains are not stored: each write carries a small summary of its chain, and each key remembers its recent
// writes. Time in this folder is counted in ticks, and every run that writes takes the next tick.

/**
 * The ranks of writes, from lowest to highest. A chain can make only a finite amount of `progress`, because that uses
 * up objects which the chain did not create. Every other rank could go on for ever, so each has a limit. A write of a
 * higher rank resets the counts of the lower ranks.
 *
 * - `setup`: it sets up or deletes an object whose creation was a repeat. It counts for nothing.
 * - `repeat`: it rewrites a field that the chain has written, or creates what the chain has deleted or ignores.
 * - `step`: it writes a new field, a new phase, or a count that moves towards an end.
 * - `create`: it makes a new object.
 * - `progress`: it deletes, or writes for the first time, an object that is older than the chain.
 */
export const RANKS = ['setup', 'repeat', 'step', 'create', 'progress'] as const;
export type Rank = (typeof RANKS)[number];

export function higher(a: Rank, b: Rank): Rank {
  return RANKS.indexOf(a) >= RANKS.indexOf(b) ? a : b;
}

/** Whether a write of this rank does more than go round in circles. */
export function advances(rank: Rank): boolean {
  return rank !== 'setup' && rank !== 'repeat';
}

/** A summary of the chain that led to one write. */
export interface Chain {
  /** The tick at which the chain began. If several chains have merged, this is the earliest. */
  readonly began: number;
  /** The tick of the first run after the outside change that led to this write. */
  readonly since: number;
  /** The number of consecutive runs whose writes were all repeats. */
  readonly depth: number;
  /** The tick at which those consecutive repeats began. */
  readonly repeatsSince: number;
  /**
   * The number of repeats that were not counted because outside changes explain them, since the chain last advanced
   * without an outside change.
   */
  readonly excused: number;
  /** The ticks of the chain's last `create` write and last `progress` write, or 0. */
  readonly createdAt: number;
  readonly progressedAt: number;
}

/** The chains that woke one run. An outside change counts as a chain that begins with this run. */
export interface IncomingChains {
  readonly isOutside: boolean;
  /**
   * The incoming chains with the lowest and the highest `depth`. The run's depth grows from the lowest. The highest is
   * kept so that an outside change cannot hide a loop.
   */
  readonly shallowest: Chain;
  readonly deepest: Chain;
  readonly began: number;
  /** The tick at which the newest incoming chain began. */
  readonly lastBegan: number;
  readonly excused: number;
  readonly createdAt: number;
  readonly progressedAt: number;
}

export function mergeChains(inside: readonly Chain[], outside: boolean, now: number): IncomingChains {
  const isOutside = outside || inside.length === 0;
  const fresh = { began: now, since: now, depth: -1, repeatsSince: now, excused: 0, createdAt: 0, progressedAt: 0 };
  const chains = isOutside ? [...inside, fresh] : inside;
  // Among chains of equal depth, take the newest, so that new work does not count as repeating older writes.
  const best = (sign: number): Chain =>
    chains.reduce((a, b) => ((sign * (a.depth - b.depth) || a.since - b.since) >= 0 ? a : b));
  const deepest = best(1);
  const shallowest = best(-1);
  const all = (field: keyof Chain): number[] => chains.map((chain) => chain[field]);
  return {
    isOutside,
    shallowest,
    deepest: deepest.depth > 0 ? deepest : shallowest,
    began: Math.min(...all('began')),
    lastBegan: Math.max(...all('began')),
    excused: Math.max(...all('excused')),
    createdAt: Math.max(...all('createdAt')),
    progressedAt: Math.max(...all('progressedAt')),
  };
}
