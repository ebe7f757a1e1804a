import { defineScenario } from 'evenkeel/testing';
import { expect } from 'vitest';
import { searcherOf } from '../../src/checker/check.ts';
import { runBaseline } from './survey.ts';
import { isAction } from '../../src/checker/faults/fault.ts';
import { trialSeed } from '../../src/checker/faults/plans.ts';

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
