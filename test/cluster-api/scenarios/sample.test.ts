import { check, defineScenario } from 'evenkeel/testing';
import { describe, expect, it } from 'vitest';
import { expectSampleToPass } from '../../support/sample-trials.ts';
import { drain } from './drain.ts';
import { inBounds, madeOnce } from './invariants.ts';
import { pool } from './pool.ts';
import { remediation } from './remediation.ts';
import { rollout } from './rollout.ts';
import { topologyWith } from './topology.ts';

describe('Cluster API, in trials from all over the long check', () => {
  it.for(Object.entries({ rollout, drain, remediation, pool, topology: topologyWith(0) }))(
    'passes %s',
    async ([, options]) => {
      await expectSampleToPass(options, 1);
    },
  );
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
