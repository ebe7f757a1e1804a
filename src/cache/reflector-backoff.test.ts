import { describe, expect, it } from 'vitest';
import { ReflectorBackoff } from './reflector-backoff.ts';

function delays(count, each = (_backoff) => {}) {
  const backoff = new ReflectorBackoff();
  return Array.from({ length: count }, () => {
    backoff.recordListStart(0);
    each(backoff);
    backoff.recordAttempt(false);
    return backoff.delay;
  });
}

describe("A Reflector's backoff", () => {
  it('doubles up to 3 s', () => expect(delays(8)).toEqual([50, 100, 200, 400, 800, 1600, 3000, 3000]));

  it('triples up to a minute while lists fetch objects and then fail', () => {
    expect(delays(9, (backoff) => backoff.recordPartialList())).toEqual([
      50, 150, 450, 1350, 4050, 12_150, 36_450, 60_000, 60_000,
    ]);
  });

  it('calls failures persistent once no list can succeed within 30 s, until one does', () => {
    const backoff = new ReflectorBackoff();
    backoff.recordListStart(1000);
    backoff.recordAttempt(false);
    expect([backoff.isPersistent(30_000), backoff.isPersistent(30_950)]).toEqual([false, true]);
    backoff.forgetLists();
    expect(backoff.isPersistent(40_000)).toBe(false);
  });
});
