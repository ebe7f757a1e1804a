import { below, oneOf, seeded } from '../seeded.ts';
import { type Fault, type FaultType, isAction } from './fault.ts';
import type { SingleFault } from './single-faults.ts';

/** How many fault-free trials a check begins with. They have the seeds from 0. */
export const BASELINE_TRIALS = 3;

/** Trials start from so many states, which differ in time and UIDs. A trial's state is its seed modulo this number. */
export const STARTING_STATES = 16;

/** The last six digits of a seed are the trial's place in its series. */
const SERIES = 1_000_000;
/**
 * How many resync periods a trial with faults waits at its end. It lies within the range of the fault-free trials, so
 * no timer fires only in a trial with faults.
 */
const LINGER = 1.2;

/**
 * The plan of the fault-free trial with this seed. These trials wait for different times, so fields that change with
 * time differ among them and are not compared.
 */
export function faultFreePlan(seed: number, faults: readonly Fault[] = []): Plan {
  return { seed, faults, linger: 1 + (seed % BASELINE_TRIALS) / 2 };
}

/** The seed of each trial of a check. The first is the check's own, so that one trial can be replayed alone. */
export function trialSeed(seed: number, index: number): number {
  return index === 0 ? seed : ((seed % 1e9) + 1) * SERIES + BASELINE_TRIALS + index - 1;
}

/**
 * Chooses at most `most` faults and keeps their order. Each type gets an equal share, spread evenly over its points.
 */
function fairShare(singles: readonly SingleFault[], most: number): SingleFault[] {
  const types = [...new Set(singles.map(({ fault }) => fault.is))];
  const groups = types.map((type) => singles.filter(({ fault }) => fault.is === type));
  const chosen = new Set<SingleFault>();
  // What a small type does not use of its share goes to the larger ones.
  for (const [index, group] of groups.sort((a, b) => a.length - b.length).entries()) {
    const share = Math.min(group.length, Math.floor((most - chosen.size) / (groups.length - index)));
    for (let i = 0; i < share; i++) chosen.add(group[Math.floor((i * group.length) / share)] as SingleFault);
  }
  return singles.filter((single) => chosen.has(single));
}

/** The indexes below a length, in an order of which every beginning is spread evenly over all of them. */
function spread(length: number): number[] {
  const order = new Set<number>();
  for (let parts = 1; order.size < length; parts *= 2)
    for (let part = 0; part < parts; part++) order.add(Math.floor((part * length) / parts));
  return [...order];
}

/**
 * Orders faults so that even a short check tries every type. Every other one is the next of the likeliest to find
 * something. The rest go round the types, each time to another part of the trial.
 */
function interleaved(singles: readonly SingleFault[]): SingleFault[] {
  const types = [...new Set(singles.map(({ fault }) => fault.is))];
  const sample = types
    .map((type) => singles.filter(({ fault }) => fault.is === type))
    .flatMap((group) => spread(group.length).map((index, round) => ({ single: group[index] as SingleFault, round })))
    .sort((a, b) => a.round - b.round);
  return [...new Set(singles.flatMap((single, index) => [single, sample[index]?.single ?? single]))];
}

/** How much a check tries by default. */
export interface Budget {
  readonly singles: number;
  readonly combinations: number;
  /** The most faults in one combination. */
  readonly faults: number;
}

const ON_VIRTUAL_TIME: Budget = { singles: 5000, combinations: 200, faults: 5 };

/** These are only tried as single faults, as their oracles require. */
function isCombinable({ is }: Fault): boolean {
  return is !== 'stale-cache' && is !== 'skip' && is !== 'behind';
}

export function faultsOf({ fault, companion }: SingleFault): Fault[] {
  return companion ? [fault, companion] : [fault];
}

/** Turns seeds into plans: first no fault, then each single one, then random combinations. */
export class Planner {
  /** In the order in which they are tried. */
  readonly singles: readonly SingleFault[];
  /** The default number of trials, including the fault-free one. */
  readonly usualRuns: number;
  /**
   * The fault of each trial, or undefined for a random combination. Single faults beyond the default number of trials
   * come after the combinations.
   */
  readonly #order: readonly (SingleFault | undefined)[];
  /** The faults that combinations are drawn from. */
  readonly #combinable: readonly Fault[];
  readonly #byType: readonly (readonly Fault[])[];

  readonly #mostFaults: number;

  constructor(singles: readonly SingleFault[], budget = ON_VIRTUAL_TIME) {
    this.#mostFaults = budget.faults;
    const first = new Set(interleaved(fairShare(singles, budget.singles)));
    const rest = singles.filter((single) => !first.has(single));
    this.singles = [...first, ...rest];
    this.#order = [...first, ...Array.from({ length: budget.combinations }, () => undefined), ...rest];
    this.usualRuns = 1 + first.size + budget.combinations;
    this.#combinable = singles.map(({ fault }) => fault).filter(isCombinable);
    const types = new Set<FaultType>(this.#combinable.map(({ is }) => is));
    this.#byType = [...types].map((type) => this.#combinable.filter(({ is }) => is === type));
  }

  /** The single faults that a check of so many trials tries. */
  tried(runs: number): SingleFault[] {
    return this.#order.slice(0, runs - 1).filter((single) => single !== undefined);
  }

  /** How many trials it takes to try every single fault. */
  get thoroughRuns(): number {
    return this.#order.findLastIndex((single) => single !== undefined) + 2;
  }

  planOf(seed: number): Plan {
    const place = (seed % SERIES) - BASELINE_TRIALS;
    if (place < 0) return faultFreePlan(seed);
    const single = this.#order[place];
    return single
      ? { seed: single.seed, faults: faultsOf(single), linger: LINGER }
      : { seed, faults: this.#combination(seed), linger: LINGER };
  }

  #combination(seed: number): Fault[] {
    const random = seeded(seed, 'plan');
    const faults: Fault[] = [];
    for (let left = 2 + below(this.#mostFaults - 1, random); left > 0; left--) {
      // Half are drawn by type, so that a type with few points is not drowned out.
      const drawn = random() < 0.5 ? oneOf(oneOf(this.#byType, random) ?? [], random) : oneOf(this.#combinable, random);
      // A trial has at most one user action or late CRD, because each changes what the trial starts from or is compared
      // with.
      const isSole = (fault: Fault): boolean => isAction(fault) || fault.is === 'late-crd';
      if (!drawn || (isSole(drawn) && faults.some(isSole))) continue;
      // Sometimes aim at the next repetition of a request. Retries and relists occur only after faults, so the baseline
      // has no points for them.
      const isRetry = drawn.at.request !== undefined || drawn.at.sort === 'call' || drawn.at.sort === 'run';
      faults.push(isRetry && random() < 0.25 ? { ...drawn, at: { ...drawn.at, nth: drawn.at.nth + 1 } } : drawn);
    }
    return faults;
  }
}

/** Everything that determines one trial. */
export interface Plan {
  /** The source of every latency, UID and random number. */
  readonly seed: number;
  readonly faults: readonly Fault[];
  /** How many resync periods go by before the end state is taken. */
  readonly linger: number;
  /** The time at which the final wait ends, in place of `linger`. */
  readonly endAt?: number | undefined;
  /** How long the user waits before the first step, in milliseconds. */
  readonly lateness?: number;
  /** From 0 to 3: how much sooner than usual a long wait begins to skip over timers. */
  readonly haste?: number;
  /** On real time: wait as long as the user allows before a verdict, as when a failure is repeated. */
  readonly isPatient?: boolean;
  /** Leaves out the steps that are waits. */
  readonly skipsWaits?: boolean;
}
