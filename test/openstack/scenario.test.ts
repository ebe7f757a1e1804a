import { check, defineScenario } from 'evenkeel/testing';
import { describe, expect, it } from 'vitest';
import { searcherOf } from '../../src/checker/check.ts';
import { runBaseline } from '../support/survey.ts';
import { isAction } from '../../src/checker/faults/fault.ts';
import { trialSeed } from '../../src/checker/faults/plans.ts';
import { options as balancer } from './scenario-balancer.ts';
import { options as plain } from './scenario.ts';

describe('The OpenStack provider, in trials from all over the long check', () => {
  it.for([
    ['scenario.ts', plain, 10_000, 6],
    ['scenario-balancer.ts', balancer, 10_000, 3],
  ])('passes %s', async ([, options, trials, sample]) => {
    const checker = await runBaseline(defineScenario(options));
    expect(checker.problems).toBeUndefined();
    for (let taken = 0; taken < sample; taken++) {
      let index = Math.floor(((taken + 0.02) * trials) / sample);
      // An action of the user's takes several more trials, to compare with.
      while (checker.planner.planOf(trialSeed(0, index)).faults.some(isAction)) index++;
      const failed = await searcherOf(checker, 0)(index, index + 1);
      expect(failed, `replay it with --seed ${trialSeed(0, index)} --runs 1`).toBeUndefined();
    }
  });
});

/** The operator, with a `fetch` that is at fault. */
function through(wrap) {
  return (environment) =>
    plain.operator({ ...environment, fetch: (url, init) => wrap(environment.fetch, String(url), init) });
}

describe('The invariants catch an operator that', () => {
  it.for([
    [
      'sends a create twice',
      'nothing exists twice',
      async (fetch, url, init) => {
        if (init.method === 'POST' && url.endsWith('/floatingips')) await fetch(url, init);
        return fetch(url, init);
      },
    ],
    [
      'does not delete a floating IP',
      'nothing outlasts',
      (fetch, url, init) => {
        const isSkipped = init.method === 'DELETE' && url.includes('/floatingips/');
        return isSkipped ? Promise.resolve(new Response(null, { status: 204 })) : fetch(url, init);
      },
    ],
    [
      'looks for no marker',
      "somebody else's",
      async (fetch, url, init) => {
        if (!url.includes('/floatingips?') || !url.includes('description')) return fetch(url, init);
        const { floatingips } = await (await fetch(url.replace(/&description=[^&]*/, ''), init)).json();
        const description = new URL(url).searchParams.get('description');
        return Response.json({ floatingips: floatingips.map((ip) => ({ ...ip, description })) });
      },
    ],
  ])('%s', async ([, invariant, wrap]) => {
    const { findings } = await check(defineScenario({ ...plain, operator: through(wrap) }), { runs: 1 });
    expect(findings).toMatchObject([{ finding: 'invariant', message: expect.stringContaining(invariant) }]);
  });
});
