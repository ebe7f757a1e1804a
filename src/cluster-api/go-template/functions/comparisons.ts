import { fail } from '../errors.ts';
import { Dict, Integer, isNothing, List, typeOf, type Value } from '../values.ts';
import { fixed, variadic } from './signature.ts';

const isNil = (value: Value): boolean =>
  isNothing(value) || ((value instanceof List || value instanceof Dict) && value.isNil);

function incomparable(a: Value, b: Value): never {
  const isMixed = [a, b].some((each) => typeof each === 'number') && [a, b].some((each) => each instanceof Integer);
  const remedy = isMixed ? '; numbers in variables are floats, so write 3.0 for 3, or convert with int' : '';
  return fail(`cannot compare ${typeOf(a)} with ${typeOf(b)}${remedy}`);
}

function equals(a: Value, b: Value): boolean {
  if (isNothing(a) || isNothing(b)) return isNil(a) && isNil(b);
  if (a instanceof Integer && b instanceof Integer) return a.value === b.value;
  if ((a instanceof List && b instanceof List) || (a instanceof Dict && b instanceof Dict)) {
    if (a.isNil || b.isNil) return a.isNil && b.isNil;
  } else if (typeOf(a) === typeOf(b)) return a === b;
  return incomparable(a, b);
}

function isLess(a: Value, b: Value): boolean {
  if (a instanceof Integer && b instanceof Integer) return a.value < b.value;
  if (typeof a === 'number' && typeof b === 'number') return a < b;
  return typeof a === 'string' && typeof b === 'string' ? a < b : incomparable(a, b);
}

export const COMPARISONS = {
  eq: variadic(['any', 'any'], 'any', ([a, b], more) => [b, ...more].some((other) => equals(a, other))),
  ne: fixed(['any', 'any'], ([a, b]) => !equals(a, b)),
  lt: fixed(['any', 'any'], ([a, b]) => isLess(a, b)),
  le: fixed(['any', 'any'], ([a, b]) => isLess(a, b) || equals(a, b)),
  gt: fixed(['any', 'any'], ([a, b]) => !isLess(a, b) && !equals(a, b)),
  ge: fixed(['any', 'any'], ([a, b]) => !isLess(a, b)),
};
