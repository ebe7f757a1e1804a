import { describe, expect, it } from 'vitest';
import { expectManyFaultsToPass } from '../../support/sample-trials.ts';
import scenario from './control-plane.ts';

describe('A control plane, from its first Machine to its deletion', () => {
  it('keeps its quorum, its authorities and its one beginning through faults all along the way', async () => {
    expect(await expectManyFaultsToPass(scenario, 3)).toBeGreaterThan(10);
  });
});
