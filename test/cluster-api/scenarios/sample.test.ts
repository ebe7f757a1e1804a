import { check, defineScenario } from 'evenkeel/testing';
import { describe, expect, it } from 'vitest';
import { expectManyFaultsToPass, expectSampleToPass } from '../../support/sample-trials.ts';
import { drain } from './drain.ts';
import { inBounds, madeOnce } from './invariants.ts';
import { pool } from './pool.ts';
import { remediation } from './remediation.ts';
import { rollout } from './rollout.ts';
import { topologyWith } from './topology.ts';

describe.each(Object.entries({ rollout, drain, remediation, pool, topology: topologyWith(0) }))(
  'The scenario %s',
  (_, options) => {
    it('passes a trial with faults all along the way', async () => {
      expect(await expectManyFaultsToPass(defineScenario(options), 1)).toBeGreaterThan(2);
    });

    it('passes a trial of the long check', { tags: ['long'] }, () => expectSampleToPass(options, 1));
  },
);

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
