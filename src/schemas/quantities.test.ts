import fc from 'fast-check';
import { describe, expect, it } from 'vitest';
import { compareQuantities, parseQuantity, Quantity } from './index.ts';

describe('parseQuantity', () => {
  it.for([
    ['1.5Gi', 1_610_612_736n, 1_610_612_736_000n],
    ['1500m', 2n, 1500n],
    ['-1500u', -1n, -2n],
    ['12e3', 12_000n, 12_000_000n],
    ['9007199254740993', 9_007_199_254_740_993n, 9_007_199_254_740_993_000n],
    [2, 2n, 2000n],
    [0.1, 1n, 100n],
  ])('reads %s exactly, and rounds away from zero', ([quantity, value, milliValue]) => {
    expect(parseQuantity(quantity)).toMatchObject({ value, milliValue });
  });

  it.for(['', 'Gi', '10GB', '1 Gi', '1e9999', NaN, undefined])('refuses %j, and shows a quantity', (quantity) => {
    expect(() => parseQuantity(quantity)).toThrow(/is not a quantity; write one such as 500m/);
  });

  it('reads whatever the schema accepts, and no other short text', () => {
    const reads = (text: string) => {
      try {
        return Boolean(parseQuantity(text));
      } catch {
        return false;
      }
    };
    const texts = fc.string({ unit: fc.constantFrom(...'0019.+-eEmKGi'.split('')), maxLength: 6 });
    fc.assert(
      fc.property(texts, (text) => {
        expect(reads(text)).toBe(Quantity.safeParse(text).success);
      }),
      { seed: 1, numRuns: 3000 },
    );
  });
});

describe('compareQuantities', () => {
  it.for([
    ['1Gi', '1024Mi', 0],
    ['1G', '1Gi', -1],
    [1, '999m', 1],
    ['9007199254740993', '9007199254740992', 1],
    ['1n', '2n', -1],
  ])('compares %s with %s', ([a, b, order]) => {
    expect(compareQuantities(a, b)).toBe(order);
  });
});
