import fc from 'fast-check';
import { expect, it } from 'vitest';
import { MultiMap } from './multi-map.ts';

it('A MultiMap holds just what a set of pairs would', () => {
  const steps = fc.array(fc.tuple(fc.boolean(), fc.constantFrom('a', 'b', 'c'), fc.nat(2)), {
    maxLength: 60,
    size: 'max',
  });
  const property = fc.property(steps, (all) => {
    const [map, pairs] = [new MultiMap<number>(), new Set<string>()];
    for (const [adds, key, value] of all) {
      map[adds ? 'add' : 'delete'](key, value);
      pairs[adds ? 'add' : 'delete'](`${key}${value}`);
      expect(new Set(map.keys().flatMap((held) => [...map.get(held)].map((item) => `${held}${item}`)))).toEqual(pairs);
      expect([map.size, map.count(key)]).toEqual([
        new Set([...pairs].map(([first]) => first)).size,
        [...map.get(key)].length,
      ]);
    }
  });
  fc.assert(property, { seed: 1 });
});
