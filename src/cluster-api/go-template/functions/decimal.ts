// Sprig's `addf` and its like compute in decimal, so that 0.1 + 0.2 is 0.3.

import { fail } from '../errors.ts';
import { shortest } from '../format/floats.ts';

/** `units` times ten to the power of `exponent`. */
export interface Decimal {
  readonly units: bigint;
  readonly exponent: number;
}

const QUOTIENT_DECIMALS = 16;

const shifted = (units: bigint, places: number): bigint => units * 10n ** BigInt(Math.max(0, places));

export function toDecimal(value: number): Decimal {
  if (!Number.isFinite(value)) fail('the number is not finite');
  const { digits, point } = shortest(Math.abs(value));
  return { units: BigInt(digits) * BigInt(Math.sign(value)), exponent: point - digits.length };
}

export const fromDecimal = ({ units, exponent }: Decimal): number => Number(`${units}e${exponent}`);

export const add = (a: Decimal, b: Decimal): Decimal => ({
  units: shifted(a.units, a.exponent - b.exponent) + shifted(b.units, b.exponent - a.exponent),
  exponent: Math.min(a.exponent, b.exponent),
});

export const subtract = (a: Decimal, b: Decimal): Decimal => add(a, { ...b, units: -b.units });

export const multiply = (a: Decimal, b: Decimal): Decimal => ({
  units: a.units * b.units,
  exponent: a.exponent + b.exponent,
});

/** A tie is rounded away from zero. */
export function divide(a: Decimal, b: Decimal): Decimal {
  if (b.units === 0n) fail('division by zero');
  const places = a.exponent - b.exponent + QUOTIENT_DECIMALS;
  const halves = (2n * shifted(a.units, places)) / shifted(b.units, -places);
  return { units: (halves + (halves % 2n)) / 2n, exponent: -QUOTIENT_DECIMALS };
}
