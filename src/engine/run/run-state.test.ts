import fc from 'fast-check';
import { describe, expect, it } from 'vitest';
import { INITIAL_STATE, refusalIn, RunAborted, transition } from './run-state.ts';

const reason = new RunAborted('deadline', 'too slow');
const stale = new Error('stale');
const called = { is: 'reconciler-called' };
const returned = { is: 'reconciler-returned' };
const outdated = { is: 'outdated', error: stale };
const aborted = { is: 'aborted', reason };
const graceEnded = { is: 'grace-period-ended' };
const retired = { is: 'retired' };

const after = (...events) => events.reduce(transition, INITIAL_STATE);
const allowedIn = (state) => ['work', 'record', 'closing'].filter((type) => !refusalIn(state, type));

describe('A run', () => {
  it.each([
    ['running', [called], ['work', 'record', 'closing']],
    ['running', [called, outdated], ['record', 'closing']],
    ['aborted', [called, aborted], ['record', 'closing']],
    ['hung', [called, aborted, graceEnded], ['closing']],
    ['closing', [called, aborted, returned, graceEnded], ['closing']],
    ['closing', [aborted, graceEnded], ['closing']],
    ['retired', [called, returned, retired], []],
  ])('that is %s after %j allows %j', (phase, events, allowed) => {
    expect(after(...events).is).toBe(phase);
    expect(allowedIn(after(...events))).toEqual(allowed);
  });

  it('keeps the reason of its first abort, also when it is retired', () => {
    const second = { is: 'aborted', reason: new RunAborted('shutdown', 'stopping') };
    expect(refusalIn(after(aborted, second, retired), 'work')).toBe(reason);
  });

  it('cannot be aborted once it is retired', () => {
    expect(after(retired, aborted).aborted).toBeUndefined();
    expect(refusalIn(after(retired, aborted), 'work').message).toMatch(/after its run had ended/);
  });

  it('remembers that it hung when the reconciler returns late', () => {
    expect(after(called, aborted, graceEnded, retired, returned, retired)).toMatchObject({ hasHung: true });
    expect(after(called, aborted, returned, retired)).toMatchObject({ hasHung: false });
  });

  it('never allows a call again that it has refused', () => {
    const events = fc.array(fc.constantFrom(called, returned, outdated, aborted, graceEnded, retired));
    fc.assert(
      fc.property(events, (sequence) => {
        let state = INITIAL_STATE;
        for (const event of sequence) {
          const before = allowedIn(state);
          state = transition(state, event);
          expect(before).toEqual(expect.arrayContaining(allowedIn(state)));
        }
      }),
      { seed: 1 },
    );
  });
});
