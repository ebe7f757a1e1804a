import { describe, expect, it } from 'vitest';
import { Planner, trialSeed } from './plans.ts';

describe('Planner', () => {
  it('gives each type its share of too many single faults, then combines, and then tries the rest', () => {
    const singleFaultsOf = (is, count) =>
      Array.from({ length: count }, (_, nth) => ({
        seed: 0,
        fault: { is, at: { phase: 0, sort: 'write', label: '', nth } },
      }));
    const planner = new Planner([
      ...singleFaultsOf('crash', 6000),
      ...singleFaultsOf('error', 3000),
      ...singleFaultsOf('down', 10),
    ]);
    const plans = Array.from({ length: planner.usualRuns }, (_, index) => planner.planOf(trialSeed(0, index)));
    const alone = (type) => plans.filter(({ faults }) => faults.length === 1 && faults[0].is === type).length;
    expect(['crash', 'error', 'down'].map(alone)).toEqual([2495, 2495, 10]);
    expect(plans.filter(({ faults }) => faults.length > 1)).toHaveLength(200);
    expect([planner.thoroughRuns - 1, planner.thoroughRuns].map((runs) => planner.tried(runs).length)).toEqual([
      9009, 9010,
    ]);
  });
});
