import { below, oneOf, seeded } from '../time/seeded.ts';
import type { Plan } from '../trial.ts';
import { type Fault, type FaultType, isAction } from './fault.ts';
import type { Single } from './singles.ts';

/** How many fault-free trials a check begins with. They have the seeds from 0. */
export const SURVEYED = 3;

/** The last six digits of a seed are the trial's place in its series. */
const SERIES = 1_000_000;
const MOST_FAULTS = 5;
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

/** Turns seeds into plans: first no fault, then each single one, then random combinations. */
export class Planner {
  readonly singles: readonly Single[];
  readonly #byType: readonly (readonly Fault[])[];

  constructor(singles: readonly Single[]) {
    this.singles = singles;
    const types = new Set<FaultType>(singles.map(({ fault }) => fault.is));
    this.#byType = [...types].map((type) => singles.map(({ fault }) => fault).filter(({ is }) => is === type));
  }

  planOf(seed: number): Plan {
    const place = (seed % SERIES) - SURVEYED;
    if (place < 0) return calmPlan(seed);
    const single = this.singles[place];
    return single
      ? { seed: single.seed, faults: single.crash ? [single.fault, single.crash] : [single.fault], linger: LINGER }
      : { seed, faults: this.#combination(seed), linger: LINGER };
  }

  #combination(seed: number): Fault[] {
    const random = seeded(seed, 'plan');
    const faults: Fault[] = [];
    for (let left = 2 + below(MOST_FAULTS - 1, random); left > 0; left--) {
      // Half are drawn by type, so that a type with few points is not drowned out.
      const drawn =
        random() < 0.5 ? oneOf(oneOf(this.#byType, random) ?? [], random) : oneOf(this.singles, random)?.fault;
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
