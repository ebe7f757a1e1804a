import { describe, expect, it } from 'vitest';
import { formatDuration, milliseconds } from './duration.ts';

describe('A duration', () => {
  it.each([
    [250, 250],
    ['0', 0],
    ['500ms', 500],
    ['1m30s', 90_000],
    ['1.5h', 5_400_000],
    ['.5s', 500],
    ['2000us', 2],
  ])('%j is %d ms', (given, expected) => {
    expect(milliseconds(given)).toBe(expected);
  });

  it.each([-1, Number.NaN, Infinity, '', '5', '-1s', '1d', '1 s', '1m30', 's', undefined])(
    '%j is refused, with examples',
    (given) => {
      expect(() => milliseconds(given)).toThrow('such as 500ms');
    },
  );

  it('is shown as people read it', () => {
    expect([250, 1500, 59_999, 90_000, 3_600_000].map(formatDuration)).toEqual(['250ms', '1.5s', '1m', '1m30s', '1h']);
  });
});
