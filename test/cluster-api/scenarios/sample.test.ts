import { check, defineScenario } from 'evenkeel/testing';
import { describe, expect, it } from 'vitest';
import { searcherOf, survey } from '../../../src/simulator/check.ts';
import { isAction } from '../../../src/simulator/faults/fault.ts';
import { trialSeed } from '../../../src/simulator/faults/plans.ts';
import { drain } from './drain.ts';
import { inBounds, madeOnce } from './invariants.ts';
import { pool } from './pool.ts';
import { remediation } from './remediation.ts';
import { rollout } from './rollout.ts';

/** As many as the long check makes. */
const TRIALS = 10_000;
const SAMPLE = 3;

describe('Cluster API, in trials from all over the long check', () => {
  it.for(Object.entries({ rollout, drain, remediation, pool }))('passes %s', async ([, options]) => {
    const checker = await survey(defineScenario(options));
    expect(checker.problems).toBeUndefined();
    // An action of the user's takes several more trials, to compare with.
    const all = Array.from({ length: TRIALS - 1 }, (_, index) => index + 1).filter(
      (index) => !checker.planner.planOf(trialSeed(0, index)).faults.some(isAction),
    );
    for (let taken = 0; taken < SAMPLE; taken++) {
      const index = all[Math.floor(((taken + 0.02) * all.length) / SAMPLE)];
      const failed = await searcherOf(checker, 0)(index, index + 1);
      expect(failed, `replay it with --seed ${trialSeed(0, index)} --runs 1`).toBeUndefined();
    }
  });
});

describe('A bound that is one too tight is found broken', () => {
  it.for([
    ['surge stays in bounds', inBounds({ surge: 0, unavailable: 0 })],
    ['unavailability stays in bounds', inBounds({ surge: 1, unavailable: -1 })],
    ['no more Machines are made than the steps call for', madeOnce({ machines: 3 })],
  ])('%s', async ([name, invariants]) => {
    const { findings } = await check(defineScenario({ ...rollout, invariants: { [name]: invariants[name] } }), {
      runs: 1,
    });
    expect(findings).toMatchObject([{ finding: 'invariant', message: expect.stringContaining(name) }]);
  });
});
