// A trial is too long for the usual check here, which begins with four that have no fault. So one trial gets many
// faults, and is judged by all oracles but the comparison of end states.

import { describe, expect, it } from 'vitest';
import { isAction } from '../../../src/checker/faults/fault.ts';
import { singleFaultsOf } from '../../../src/checker/faults/single-faults.ts';
import { SimulatedTarget } from '../../../src/checker/simulated/simulated-target.ts';
import { runTrial } from '../../../src/checker/trial.ts';
import scenario from './control-plane.ts';

const TYPES = ['crash', 'lost-reply', 'error', 'timeout', 'lag', 'silence', 'down', 'outage'];
const planOf = (faults) => ({ seed: 0, faults, linger: 0.1 });

describe('A control plane, from its first Machine to its deletion', () => {
  it('keeps its quorum, its authorities and its one beginning through faults all along the way', async () => {
    const target = await SimulatedTarget.create(scenario);
    const [calm, stormy] = await target.exclusively(async () => {
      const first = await runTrial(target, planOf([]), true);
      const all = singleFaultsOf([first], target.script)
        .map(({ fault }) => fault)
        .filter((fault) => !isAction(fault));
      const faults = TYPES.flatMap((type, index) => {
        const points = all.filter(({ is }) => is === type);
        return [0, 1, 2].map((third) => points[Math.floor(((third + index / TYPES.length) * points.length) / 3)]);
      });
      return [first, await runTrial(target, planOf(faults), false)];
    });
    expect([calm.problems, stormy.problems]).toEqual([[], []]);
    expect(stormy.fired.length).toBeGreaterThan(10);
  });
});
