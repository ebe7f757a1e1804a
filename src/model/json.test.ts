import fc from 'fast-check';
import { describe, expect, it } from 'vitest';
import { deepEqual, jsonCopy } from './json.ts';

class Opaque {
  readonly #state: number;
  constructor(state: number) {
    this.#state = state;
  }
  get state() {
    return this.#state;
  }
}

describe('deepEqual', () => {
  it.each([
    [{ a: 1, b: undefined }, { a: 1 }, true],
    [{ a: 1 }, { a: 1, b: null }, false],
    [{ a: 1, b: undefined }, { a: 1, c: 1 }, false],
    [JSON.parse('{"__proto__":{}}'), { a: {} }, false],
    [[], {}, false],
    [new Date(1), new Date(1), true],
    [new Date(1), new Date(2), false],
    [new Set([1]), new Set([2]), false],
    [new Map([[1, { a: 1 }]]), new Map([[1, { a: 1 }]]), true],
    [new Opaque(1), new Opaque(2), false],
  ])('of %o and %o is %s', (a, b, expected) => {
    expect([deepEqual(a, b), deepEqual(b, a)]).toEqual([expected, expected]);
  });
});

describe('jsonCopy', () => {
  it('gives what a round trip through text gives', () => {
    const exotic = fc.anything({
      key: fc.constantFrom('a', 'b', '1', '__proto__', 'toJSON'),
      withBoxedValues: true,
      withDate: true,
      withMap: true,
      withNullPrototype: true,
      withSparseArray: false,
      withTypedArray: true,
    });
    const odd = fc.constantFrom(-0, NaN, () => 1, Symbol('a'), { toJSON: () => 'a' }, new Opaque(1), Array(2));
    const property = fc.property(exotic, odd, (one, other) => {
      const value = { one, other, list: [one, other] };
      expect(jsonCopy(value)).toStrictEqual(JSON.parse(JSON.stringify(value)));
    });
    fc.assert(property, { seed: 1, numRuns: 300 });
  });

  it('refuses a cycle, and says so', () => {
    const cycle = { inner: {} };
    cycle.inner = cycle;
    expect(() => jsonCopy(cycle)).toThrow(/circular/);
  });
});
