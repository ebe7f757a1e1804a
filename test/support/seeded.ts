import type { Random } from '../../src/model/clock.ts';

/** Random numbers that one seed always repeats: a Lehmer generator, whose products stay exact in a double. */
export function seeded(seed: number): Random {
  const modulus = 2 ** 31 - 1;
  let state = ((seed * 7919 + 104_729) % (modulus - 1)) + 1;
  return () => (state = (state * 48_271) % modulus) / modulus;
}
