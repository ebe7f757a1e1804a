import { describe, expect, it } from 'vitest';
import { Rate } from './rate.ts';

function rateOf(seconds: number[]) {
  const rate = new Rate(seconds[0] * 1000);
  for (const [index, second] of seconds.entries()) rate.add(second * 1000, `${index}`, `${index + 1}`);
  return rate;
}
const upTo = (count: number, step = 1) => Array.from({ length: count }, (_, index) => (index + 1) * step);

describe('Rate', () => {
  it('is sustained by steady writes, and not by a burst or by a loop that has ended', () => {
    expect(rateOf(upTo(30)).sustained(30_000, 30_000)).toBe(1);
    expect(rateOf(upTo(300, 0.01).map((at) => at + 27)).sustained(30_000, 30_000)).toBe(0);
    expect(rateOf(upTo(30)).sustained(41_000, 30_000)).toBe(0);
  });

  it('gives the version before its latest writes, and none that the server may have forgotten', () => {
    expect(rateOf(upTo(200)).versionBefore(200_000, 10)).toBe('190');
    expect(rateOf(upTo(200)).versionBefore(200_000, 1000)).toBe('140');
  });
});
