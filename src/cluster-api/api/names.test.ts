import { expect, it } from 'vitest';
import { labelValueOf } from './names.ts';

it('hashes a name that is no label value with FNV-1a, and keeps any other', () => {
  const long = 'a'.repeat(64);
  const hash = [...Buffer.from(long)].reduce(
    (sum, byte) => ((sum ^ BigInt(byte)) * 16_777_619n) % 2n ** 32n,
    2_166_136_261n,
  );
  const text = Buffer.from(hash.toString(16).padStart(8, '0'), 'hex').toString('base64url');
  expect([long, long.slice(1)].map(labelValueOf)).toEqual([`hash_${text}_z`, long.slice(1)]);
});
