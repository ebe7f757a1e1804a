// A chain is a line of runs, each woken by a write of the one before. A loop is a chain that does not end.
//
// Chains are not stored. Each write carries a small summary of its chain, and each key remembers what it has written.
// Times in this folder are ticks: every run that writes takes the next number.

/**
 * What a write amounts to, from least to most. A chain can make only so much `progress`, since that uses up objects
 * which it did not make. It could go on with any of the others for ever, so each has a limit, and a write of a higher
 * rank starts the counts of the lower ones again.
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

/** The summary of a chain, as of one write. */
export interface Chain {
  /** When the oldest chain began that has flowed into this one. */
  readonly began: number;
  /** When the outside change was first acted on that this write follows from. */
  readonly since: number;
  /** How many runs in a row have only repeated themselves. */
  readonly depth: number;
  /** When those runs began. */
  readonly repeatsSince: number;
  /** How many repeats outside changes have excused, since it last advanced by itself. */
  readonly excused: number;
  /** When it last created an object, and last made progress; or 0. */
  readonly createdAt: number;
  readonly progressedAt: number;
}

/** The chains that woke one run. An outside change counts as a chain that begins with this run. */
export interface IncomingChains {
  readonly isOutside: boolean;
  /** A run continues a loop only as far as its shallowest cause allows, and a loop survives in its deepest. */
  readonly shallowest: Chain;
  readonly deepest: Chain;
  readonly began: number;
  /** When the youngest of them began. */
  readonly lastBegan: number;
  readonly excused: number;
  readonly createdAt: number;
  readonly progressedAt: number;
}

export function mergeChains(inside: readonly Chain[], outside: boolean, now: number): IncomingChains {
  const isOutside = outside || inside.length === 0;
  const fresh = { began: now, since: now, depth: -1, repeatsSince: now, excused: 0, createdAt: 0, progressedAt: 0 };
  const chains = isOutside ? [...inside, fresh] : inside;
  // Among chains of one depth the youngest is taken, so that new work is not held against what old work wrote.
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
