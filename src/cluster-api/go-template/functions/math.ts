// Sprig's conversions and arithmetic. What is not a number counts as 0.

import type { Budget } from '../budget.ts';
import { fail } from '../errors.ts';
import { show } from '../format/value.ts';
import { fitsInt64, parseFloat64, parseInteger } from '../literals.ts';
import { Integer, type Value } from '../values.ts';
import { add, type Decimal, divide, fromDecimal, multiply, subtract, toDecimal } from './decimal.ts';
import { fixed, variadic } from './signature.ts';

const [LOWEST, HIGHEST] = [-(2n ** 63n), 2n ** 63n - 1n];

export function toInteger(value: Value): bigint {
  if (value instanceof Integer) return BigInt.asIntN(64, value.value);
  if (typeof value === 'string') return parseInteger(value.replace(/^([+-]?\d*)\.\d*$/, '$1')) ?? 0n;
  if (typeof value !== 'number') return value === true ? 1n : 0n;
  // Go leaves the result to the processor.
  return Math.abs(value) < 2 ** 63 ? BigInt(Math.trunc(value)) : fail('the number does not fit in 64 bits');
}

function toFloat(value: Value): number {
  if (value instanceof Integer) return Number(value.value);
  if (typeof value === 'string') return parseFloat64(value) ?? 0;
  return typeof value === 'number' ? value : Number(value === true);
}

function atoi(text: string): bigint {
  if (!/^[+-]?\d+$/.test(text)) return 0n;
  const negative = text.startsWith('-');
  const value = BigInt(text.replace(/^[+-]?0*/, '').slice(0, 20)) * (negative ? -1n : 1n);
  return fitsInt64(value) ? value : negative ? LOWEST : HIGHEST;
}

function round(value: number, places: number, threshold = 0.5): number {
  const scale = Number(`1e${places}`);
  const scaled = value * scale;
  return (scaled % 1 >= threshold ? Math.ceil(scaled) : Math.floor(scaled)) / scale;
}

const int64 = (value: bigint): Integer => new Integer(value, 'int64');
const divisor = (value: Value): bigint => toInteger(value) || fail('division by zero');
const foldIntegers = (step: (a: bigint, b: bigint) => bigint) =>
  variadic(['any'], 'any', ([first], more) =>
    int64(more.reduce((result: bigint, each) => BigInt.asIntN(64, step(result, toInteger(each))), toInteger(first))),
  );

function fold(values: readonly Value[], step: (a: Decimal, b: Decimal) => Decimal, budget: Budget): number {
  const decimals = values.map((value) => toDecimal(toFloat(value)));
  const result = decimals.reduce((a, b) => {
    budget.spend(20 + (a.units.toString(16).length + Math.abs(a.exponent) + Math.abs(b.exponent)) / 2);
    return step(a, b);
  });
  return fromDecimal(result);
}

const foldDecimals = (step: (a: Decimal, b: Decimal) => Decimal) =>
  variadic(['any'], 'any', ([first], more, budget) => fold([first, ...more], step, budget));
const max = foldIntegers((a, b) => (a > b ? a : b));

export const MATH = {
  int: fixed(['any'], ([value]) => new Integer(toInteger(value))),
  int64: fixed(['any'], ([value]) => int64(toInteger(value))),
  float64: fixed(['any'], ([value]) => toFloat(value)),
  atoi: fixed(['string'], ([text]) => new Integer(atoi(text))),
  toDecimal: fixed(['any'], ([value], budget) =>
    int64(parseInteger(/^([+-]?)([0-7]+)$/.exec(show(value, budget))?.slice(1).join('0o') ?? '') ?? 0n),
  ),
  add: variadic([], 'any', (_, values) => int64(values.reduce((sum: bigint, each) => sum + toInteger(each), 0n))),
  add1: fixed(['any'], ([value]) => int64(toInteger(value) + 1n)),
  sub: fixed(['any', 'any'], ([a, b]) => int64(toInteger(a) - toInteger(b))),
  div: fixed(['any', 'any'], ([a, b]) => int64(toInteger(a) / divisor(b))),
  mod: fixed(['any', 'any'], ([a, b]) => int64(toInteger(a) % divisor(b))),
  mul: foldIntegers((a, b) => a * b),
  max,
  biggest: max,
  min: foldIntegers((a, b) => (a < b ? a : b)),
  addf: variadic([], 'any', (_, values, budget) => fold([0, ...values], add, budget)),
  add1f: fixed(['any'], ([value], budget) => fold([value, 1], add, budget)),
  subf: foldDecimals(subtract),
  mulf: foldDecimals(multiply),
  divf: foldDecimals(divide),
  maxf: variadic(['any'], 'any', ([first], more) => Math.max(...[first, ...more].map(toFloat))),
  minf: variadic(['any'], 'any', ([first], more) => Math.min(...[first, ...more].map(toFloat))),
  ceil: fixed(['any'], ([value]) => Math.ceil(toFloat(value))),
  floor: fixed(['any'], ([value]) => Math.floor(toFloat(value))),
  round: variadic(['any', 'int'], 'float64', ([value, places], [threshold]) =>
    round(toFloat(value), places, threshold),
  ),
};
