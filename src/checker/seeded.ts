import type { Random } from '../model/clock.ts';

/**
 * Creates a deterministic generator. Each purpose gets its own sequence, so drawing more numbers for one does not
 * change another.
 */
export function seeded(seed: number, purpose: string): Random {
  // The algorithm is sfc32. The seed and the purpose are mixed into its four words of state before the first number is
  // drawn.
  let [a, b, c, d] = [0x9e3779b9, 0x243f6a88, 0xb7e15162, 1];
  const next = (): number => {
    const sum = (a + b + d) | 0;
    d = (d + 1) | 0;
    a = b ^ (b >>> 9);
    b = (c + (c << 3)) | 0;
    c = (((c << 21) | (c >>> 11)) + sum) | 0;
    return sum >>> 0;
  };
  for (const char of `${seed} ${purpose}`) {
    b ^= Math.imul(char.charCodeAt(0), 0x85ebca6b);
    next();
  }
  for (let round = 0; round < 12; round++) next();
  return () => (next() * 2 ** 21 + (next() >>> 11)) / 2 ** 53;
}

/** A whole number from 0 up to, but not including, the limit. */
export function below(limit: number, random: Random): number {
  return Math.floor(random() * limit);
}

/** One of the items, or `undefined` if there is none. */
export function oneOf<T>(items: readonly T[], random: Random): T | undefined {
  return items[below(items.length, random)];
}
