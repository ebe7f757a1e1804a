import fc from 'fast-check';
import { describe, expect, it } from 'vitest';
import { deepEqual } from './json.ts';
import { applyMergePatch, createMergePatch, patchChanges } from './merge-patch.ts';

const { map } = fc.letrec((tie) => ({
  map: fc.dictionary(fc.constantFrom('a', 'b', 'constructor', '__proto__'), tie('value'), { maxKeys: 3 }),
  value: fc.oneof({ maxDepth: 3 }, fc.constantFrom(0, 1, '', false), fc.array(fc.nat(1), { maxLength: 2 }), tie('map')),
}));
const json = map.map((value) => JSON.parse(JSON.stringify(value)));

describe('A merge patch', () => {
  it('made from two objects turns one into the other, and exists only if they differ', () => {
    const property = fc.property(json, json, (from, to) => {
      const patch = createMergePatch(from, to);
      expect(patch === undefined).toBe(deepEqual(from, to));
      expect(deepEqual(applyMergePatch(from, patch ?? {}), to)).toBe(true);
      expect([patchChanges(from, patch ?? {}), patchChanges(to, patch ?? {})]).toEqual([patch !== undefined, false]);
    });
    fc.assert(property, { seed: 1, numRuns: 500 });
  });

  it('changes something when it adds an empty map, and nothing when it removes from an absent one', () => {
    expect([patchChanges({}, { emptyDir: {} }), patchChanges({}, { labels: { a: null } })]).toEqual([true, false]);
  });
});
