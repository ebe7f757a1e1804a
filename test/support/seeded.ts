import { createHash } from 'node:crypto';

/** The same numbers for the same seed. */
export function seeded(seed) {
  let count = 0;
  return () => createHash('sha256').update(`${seed} ${count++}`).digest().readUIntBE(0, 6) / 2 ** 48;
}
