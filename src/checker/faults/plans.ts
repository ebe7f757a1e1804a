import { below, oneOf, seeded } from '../simulated/time/seeded.ts';
import type { Plan } from '../trial.ts';
import { type Fault, type FaultType, isAction } from './fault.ts';
import type { Single } from './singles.ts';

/** How many fault-free trials a check begins with. They have the seeds from 0. */
export const SURVEYED = 3;

/** The last six digits of a seed are the trial's place in its series. */
const SERIES = 1_000_000;
const MOST_FAULTS = 5;
const MOST_SINGLES = 5000;
const COMBINATIONS = 200;
/** Between the least and the most that fault-free trials linger, so that no timer is due in a faulty one alone. */
const LINGER = 1.2;

/** The trial without faults that has this seed. They linger for different times, so that what time changes is exempt. */
export function calmPlan(seed: number, faults: readonly Fault[] = []): Plan {
  return { seed, faults, linger: 1 + (seed % SURVEYED) / 2 };
}

/** The seed of each trial of a check. The first is the check's own, so that one trial can be replayed alone. */
export function trialSeed(seed: number, index: number): number {
  return index === 0 ? seed : ((seed % 1e9) + 1) * SERIES + SURVEYED + index - 1;
}

/** At most so many, in their order: an equal share of each type, spread evenly over its points. */
function fairShare(singles: readonly Single[], most: number): Single[] {
  const types = [...new Set(singles.map(({ fault }) => fault.is))];
  const groups = types.map((type) => singles.filter(({ fault }) => fault.is === type));
  const chosen = new Set<Single>();
  // What a small type does not use of its share goes to the larger ones.
  for (const [index, group] of groups.sort((a, b) => a.length - b.length).entries()) {
    const share = Math.min(group.length, Math.floor((most - chosen.size) / (groups.length - index)));
    for (let i = 0; i < share; i++) chosen.add(group[Math.floor((i * group.length) / share)] as Single);
  }
  return singles.filter((single) => chosen.has(single));
}

/** Turns seeds into plans: first no fault, then each single one, then random combinations. */
export class Planner {
  readonly singles: readonly Single[];
  /** How many trials a check makes by default, the one without faults too. */
  readonly usualRuns: number;
  /** The single fault at each place, or none for a combination. Those beyond the usual runs come after the first combinations. */
  readonly #order: readonly (Single | undefined)[];
  /** The faults that combinations are drawn from. A `stale-cache` fault is only tried alone, as its oracle requires. */
  readonly #combinable: readonly Fault[];
  readonly #byType: readonly (readonly Fault[])[];

  constructor(singles: readonly Single[]) {
    this.singles = singles;
    const first = new Set(fairShare(singles, MOST_SINGLES));
    const combinations = Array.from({ length: COMBINATIONS }, () => undefined);
    this.#order = [...first, ...combinations, ...singles.filter((single) => !first.has(single))];
    this.usualRuns = 1 + first.size + COMBINATIONS;
    this.#combinable = singles.map(({ fault }) => fault).filter(({ is }) => is !== 'stale-cache');
    const types = new Set<FaultType>(this.#combinable.map(({ is }) => is));
    this.#byType = [...types].map((type) => this.#combinable.filter(({ is }) => is === type));
  }

  /** The single faults that a check of so many trials tries. */
  tried(runs: number): Single[] {
    return this.#order.slice(0, runs - 1).filter((single) => single !== undefined);
  }

  /** How many trials it takes to try every single fault. */
  get thoroughRuns(): number {
    return this.#order.findLastIndex((single) => single !== undefined) + 2;
  }

  planOf(seed: number): Plan {
    const place = (seed % SERIES) - SURVEYED;
    if (place < 0) return calmPlan(seed);
    const single = this.#order[place];
    return single
      ? { seed: single.seed, faults: single.crash ? [single.fault, single.crash] : [single.fault], linger: LINGER }
      : { seed, faults: this.#combination(seed), linger: LINGER };
  }

  #combination(seed: number): Fault[] {
    const random = seeded(seed, 'plan');
    const faults: Fault[] = [];
    for (let left = 2 + below(MOST_FAULTS - 1, random); left > 0; left--) {
      // Half are drawn by type, so that a type with few points is not drowned out.
      const drawn = random() < 0.5 ? oneOf(oneOf(this.#byType, random) ?? [], random) : oneOf(this.#combinable, random);
      // An action decides what the end state is compared with, and a late CRD what the trial starts from.
      const isSole = (fault: Fault): boolean => isAction(fault) || fault.is === 'late-crd';
      if (!drawn || (isSole(drawn) && faults.some(isSole))) continue;
      // Faults cause retries and relists, which are points that no fault-free trial has.
      const isRetry = drawn.at.request !== undefined || drawn.at.sort === 'call' || drawn.at.sort === 'run';
      faults.push(isRetry && random() < 0.25 ? { ...drawn, at: { ...drawn.at, nth: drawn.at.nth + 1 } } : drawn);
    }
    return faults;
  }
}
