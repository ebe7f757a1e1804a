import { defineScenario } from 'evenkeel/testing';
import { expect } from 'vitest';
import { searcherOf } from '../../src/checker/check.ts';
import { runBaseline } from './survey.ts';
import { isAction } from '../../src/checker/faults/fault.ts';
import { trialSeed } from '../../src/checker/faults/plans.ts';
import { singleFaultsOf } from '../../src/checker/faults/single-faults.ts';
import { SimulatedTarget } from '../../src/checker/simulated/simulated-target.ts';
import { runTrial } from '../../src/checker/trial.ts';

/** As many as a long check makes. */
const TRIALS = 10_000;

/** Expects a scenario to pass so many trials, taken from all over its long check. */
export async function expectSampleToPass(options, size: number): Promise<void> {
  const checker = await runBaseline(defineScenario(options));
  expect(checker.problems).toBeUndefined();
  // An action of the user's takes several more trials, to compare with.
  const all = Array.from({ length: TRIALS - 1 }, (_, index) => index + 1).filter(
    (index) => !checker.planner.planOf(trialSeed(0, index)).faults.some(isAction),
  );
  for (let taken = 0; taken < size; taken++) {
    const index = all[Math.floor(((taken + 0.02) * all.length) / size)];
    const failed = await searcherOf(checker, 0)(index, index + 1);
    expect(failed, `replay it with --seed ${trialSeed(0, index)} --runs 1`).toBeUndefined();
  }
}

const TYPES = ['crash', 'lost-reply', 'error', 'timeout', 'lag', 'silence', 'down', 'outage'];
const planOf = (faults) => ({ seed: 0, faults, linger: 0.1 });

/**
 * For a scenario whose trials are too long for a check, which begins with four that have no fault. One trial gets
 * `each` faults of several types, all along its way, and is judged by all oracles but the comparison of end states.
 * Returns how many faults it met.
 */
export async function expectManyFaultsToPass(scenario, each: number): Promise<number> {
  const target = await SimulatedTarget.create(scenario);
  const [calm, faulty] = await target.exclusively(async () => {
    const first = await runTrial(target, planOf([]), true);
    const all = singleFaultsOf([first], target.script)
      .map(({ fault }) => fault)
      .filter((fault) => !isAction(fault));
    const faults = TYPES.flatMap((type, index) => {
      const points = all.filter(({ is }) => is === type);
      const shares = Array.from({ length: each }, (_, part) => (part + index / TYPES.length) / each);
      return shares.flatMap((share) => points[Math.floor(share * points.length)] ?? []);
    });
    return [first, await runTrial(target, planOf(faults), false)];
  });
  expect([calm.problems, faulty.problems]).toEqual([[], []]);
  return faulty.fired.length;
}
