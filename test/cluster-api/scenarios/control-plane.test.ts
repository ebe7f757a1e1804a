// A trial is too long for the usual check here, which begins with four that have no fault. So one trial gets many
// faults, and is judged by all oracles but the comparison of end states.

import { describe, expect, it } from 'vitest';
import { isAction } from '../../../src/checker/faults/fault.ts';
import { singlesOf } from '../../../src/checker/faults/singles.ts';
import { groundFor } from '../../../src/checker/ground.ts';
import { onStage } from '../../../src/checker/simulated/time/stage.ts';
import { runTrial } from '../../../src/checker/trial.ts';
import scenario from './control-plane.ts';

const TYPES = ['crash', 'lost-reply', 'error', 'timeout', 'lag', 'silence', 'down', 'outage'];
const planOf = (faults) => ({ seed: 0, faults, linger: 0.1 });

describe('A control plane, from its first Machine to its deletion', () => {
  it('keeps its quorum, its authorities and its one beginning through faults all along the way', async () => {
    // Node loads this on first use, and sets real timers as it does.
    Response.error();
    const [calm, stormy] = await onStage(async (stage) => {
      const ground = await groundFor(scenario, stage);
      const first = await runTrial(ground, planOf([]), stage, true);
      const all = singlesOf([first], scenario)
        .map(({ fault }) => fault)
        .filter((fault) => !isAction(fault));
      const faults = TYPES.flatMap((type, index) => {
        const points = all.filter(({ is }) => is === type);
        return [0, 1, 2].map((third) => points[Math.floor(((third + index / TYPES.length) * points.length) / 3)]);
      });
      return [first, await runTrial(ground, planOf(faults), stage, false)];
    });
    expect([calm.problems, stormy.problems]).toEqual([[], []]);
    expect(stormy.fired.length).toBeGreaterThan(10);
  });
});
