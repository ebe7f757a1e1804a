// Sprig's functions for defaults, choices and types.

import { fail } from '../errors.ts';
import { deepEqual, Dict, isNothing, isTrue, List, typeOf, type Value } from '../values.ts';
import { Version } from '../version.ts';
import { fixed, variadic } from './signature.ts';

function kindOf(value: Value): string {
  if (isNothing(value)) return 'invalid';
  return value instanceof List
    ? 'slice'
    : value instanceof Dict
      ? 'map'
      : value instanceof Version
        ? 'ptr'
        : typeOf(value);
}

export const DEFAULTS = {
  default: variadic(['any'], 'any', ([fallback], [value]) => (isTrue(value) ? value : fallback)),
  empty: fixed(['any'], ([value]) => !isTrue(value)),
  coalesce: variadic([], 'any', (_, values) => values.find(isTrue) ?? null),
  all: variadic([], 'any', (_, values) => values.every(isTrue)),
  any: variadic([], 'any', (_, values) => values.some(isTrue)),
  ternary: fixed(['any', 'any', 'bool'], ([ifTrue, ifFalse, condition]) => (condition ? ifTrue : ifFalse)),
  fail: fixed(['string'], ([message]) => fail(message)),
  typeOf: fixed(['any'], ([value]) => typeOf(value)),
  typeIs: fixed(['string', 'any'], ([type, value]) => type === typeOf(value)),
  typeIsLike: fixed(['string', 'any'], ([type, value]) => [type, `*${type}`].includes(typeOf(value))),
  kindOf: fixed(['any'], ([value]) => kindOf(value)),
  kindIs: fixed(['string', 'any'], ([kind, value]) => kind === kindOf(value)),
  deepEqual: fixed(['any', 'any'], ([a, b], budget) => deepEqual(a, b, budget)),
};
