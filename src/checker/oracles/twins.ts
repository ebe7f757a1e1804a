import type { Fault } from '../faults/fault.ts';
import { type Plan, STARTING_STATES } from '../faults/plans.ts';
import type { Target } from '../target.ts';
import { runTrial, type TrialResult } from '../trial.ts';
import { type Difference, differences, type Expectation, openCounts, overlaps } from './expectation.ts';
import type { Tree } from './tree.ts';

/** How many twins must agree on a number before a trial is held to it. */
const [QUICK, THOROUGH] = [3, 16];
const MINUTE = 60_000;
/** The faults that can hold the operator up for minutes. The longest, with the back-off after it, takes six. */
const LONG_FAULTS = new Set(['timeout', 'outage', 'frozen', 'silence', 'down', 'late-crd']);

interface Twin {
  readonly tree: Tree;
  readonly endedAt: number;
}

/** How much later than without faults the operator may do its work. */
function delayBy(faults: readonly Fault[]): number {
  return faults.reduce((sum, { is }) => sum + (LONG_FAULTS.has(is) ? 6 : 1) * MINUTE, 0);
}

/**
 * Judges what depends on the time, such as the number of scheduled Jobs. The usual fault-free trials start at different
 * times and last differently long, so they say nothing about that. A trial's twins are fault-free trials that start
 * and end when it does.
 */
export class Twins {
  readonly #target: Target;
  readonly #usual = new Map<string, Promise<Twin | undefined>>();

  constructor(target: Target) {
    this.#target = target;
  }

  /** Leaves out the differences that a twin has too, as when only this trial lasted until a nightly task. */
  async unexplained(
    found: Difference[],
    plan: Plan,
    { endedAt }: TrialResult,
    expectation: Expectation,
  ): Promise<Difference[]> {
    const twin = found.length > 0 ? await this.#run(plan, 0, { endAt: endedAt }) : undefined;
    const shared = twin ? differences(twin.tree, expectation) : [];
    return found.filter(
      (one) => !shared.some((other) => overlaps(one, other) && String(one.counts) === String(other.counts)),
    );
  }

  /** Compares the numbers that the expectation leaves open with those on which all twins agree. */
  async miscounts(
    tree: Tree,
    plan: Plan,
    { endedAt, fired }: TrialResult,
    expectation: Expectation,
  ): Promise<Difference[]> {
    const actual = openCounts(tree, expectation);
    const usual = actual.length > 0 ? await this.#usualTwin(plan, 0, undefined) : undefined;
    if (!usual) return [];
    const expected = openCounts(usual.tree, expectation);
    let suspects = actual.flatMap(({ count }, index) => (count === expected[index]?.count ? [] : [index]));
    // A schedule may count from the last success, so a fault may shift it. The twins' ends cover that shift, and their
    // steps and timers vary, so that a number which depends on any of these is not compared.
    const slack = delayBy(fired) + Math.abs(endedAt - usual.endedAt);
    for (let nth = 1; nth < THOROUGH && suspects.length > 0; nth++) {
      const side = nth % 2 === 0 ? 1 : -1;
      const twin = await (nth < QUICK
        ? this.#usualTwin(plan, nth, usual.endedAt + side * MINUTE)
        : this.#run(plan, nth, { endAt: usual.endedAt + side * slack, lateness: nth % 4 < 2 ? slack : 0 }));
      const counts = twin ? openCounts(twin.tree, expectation) : [];
      suspects = suspects.filter((index) => counts[index]?.count === expected[index]?.count);
    }
    return actual.flatMap(({ object, path, count }, index) =>
      suspects.includes(index) ? [{ object, path, counts: [count, expected[index]?.count ?? 0] as const }] : [],
    );
  }

  /** A twin that all trials with the same starting state share. */
  #usualTwin(plan: Plan, nth: number, endAt: number | undefined): Promise<Twin | undefined> {
    const id = `${plan.seed % STARTING_STATES} ${plan.linger} ${nth}`;
    const twin = this.#usual.get(id) ?? this.#run(plan, nth, { endAt });
    this.#usual.set(id, twin);
    return twin;
  }

  async #run({ seed, linger }: Plan, nth: number, timing: Pick<Plan, 'endAt' | 'lateness'>): Promise<Twin | undefined> {
    const plan = {
      seed: (seed % STARTING_STATES) + nth * STARTING_STATES,
      faults: [],
      linger,
      haste: nth % 4,
      ...timing,
    };
    const { end, endedAt } = await runTrial(this.#target, plan);
    return end && { tree: end.tree, endedAt };
  }
}
