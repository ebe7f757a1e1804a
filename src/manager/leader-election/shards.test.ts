import fc from 'fast-check';
import { describe, expect, it } from 'vitest';
import { movesFor, shardOf } from './shards.ts';

describe('shardOf', () => {
  it('gives what replicas of other versions compute', () => {
    expect(['', 'default', 'kube-system', 'team-1'].map((namespace) => shardOf(namespace, 256))).toMatchInlineSnapshot(`
      [
        11,
        44,
        11,
        169,
      ]
    `);
  });

  it.each([2, 12, 16])('spreads names that differ in a digit over %i shards', (shards) => {
    const counts = Array(shards).fill(0);
    for (let i = 0; i < shards * 200; i++) counts[shardOf(`team-${i}`, shards)]++;
    expect(Math.min(...counts)).toBeGreaterThan(150);
    expect(Math.max(...counts)).toBeLessThan(250);
  });
});

describe('movesFor', () => {
  it('brings replicas from any start to even shares of all shards, and then moves nothing', () => {
    const start = fc.integer({ min: 1, max: 7 }).chain((count) => {
      const owner = fc.integer({ min: -1, max: count - 1 });
      return fc.tuple(fc.constant(count), fc.array(owner, { minLength: 1, maxLength: 30 }));
    });
    const property = fc.property(start, ([count, given]) => {
      const owners = [...given];
      const replicas = Array.from({ length: count }, (_, i) => `r${i}`);
      const of = (owner) => owners.flatMap((other, shard) => (other === owner ? [shard] : []));
      const round = () =>
        replicas.flatMap((self, i) => {
          const { take, give } = movesFor({ shards: owners.length, replicas, self, held: of(i), free: of(-1) });
          for (const shard of take) owners[shard] = i;
          for (const shard of give) owners[shard] = -1;
          return [...take, ...give];
        });
      round();
      round();
      const sizes = replicas.map((_, i) => of(i).length);
      expect([round(), of(-1), Math.max(...sizes) - Math.min(...sizes) <= 1]).toEqual([[], [], true]);
    });
    fc.assert(property, { seed: 1 });
  });
});
