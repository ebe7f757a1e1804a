import { describe, expect, it } from 'vitest';
import { deepEqual } from './json.ts';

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
