import { describe, expect, it } from 'vitest';
import { ManualClock } from '../../test/support/manual-clock.ts';
import { apiError } from './api-error.ts';
import { Throttle } from './throttle.ts';

const refusal = (details?) => apiError({ action: 'write' }, 429, { reason: 'TooManyRequests', details }, 1000);

/** A throttle with requests that end when the test says so. */
function underWay(count: number) {
  const clock = new ManualClock();
  const throttle = new Throttle(clock);
  const sent = [];
  const ask = (more: number) => {
    for (let i = 0; i < more; i++)
      throttle.pass(() => new Promise((resolve, reject) => sent.push({ resolve, reject }))).catch(() => undefined);
  };
  ask(count);
  return { clock, throttle, sent, ask };
}

describe('A throttle', () => {
  it('halves once for a burst of refusals, and is lifted with no timer left when they stay away', async () => {
    const { clock, sent, ask } = underWay(32);
    for (const { reject } of sent.splice(0)) reject(refusal());
    await clock.advance(0);
    ask(100);
    expect(sent).toHaveLength(16);
    await clock.advance(1000);
    expect(sent).toHaveLength(24);
    await clock.advance(6000);
    ask(900);
    expect([sent.length, clock.pending]).toEqual([1000, 0]);
  });

  it('is not slowed by a disruption budget', async () => {
    const { clock, sent, ask } = underWay(1);
    sent.pop().reject(refusal({ causes: [{ reason: 'DisruptionBudget' }] }));
    await clock.advance(0);
    ask(100);
    expect(sent).toHaveLength(100);
  });

  it('begins nothing else from the refusal of a renewal until that gets through', async () => {
    const { clock, throttle, sent, ask } = underWay(0);
    let refusals = 3;
    const renewal = throttle.prioritize(async () => (refusals-- > 0 ? Promise.reject(refusal()) : 'renewed'));
    await clock.advance(0);
    ask(1);
    await clock.advance(349);
    expect(sent).toHaveLength(0);
    await clock.advance(1);
    expect([await renewal, sent.length]).toEqual(['renewed', 1]);
  });
});
