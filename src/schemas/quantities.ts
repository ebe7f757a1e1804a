import { UsageError } from '../model/errors.ts';
import * as quantities from '../model/quantity.ts';

/** The amount of a quantity, in three units. */
export interface ParsedQuantity {
  /** In whole units, such as bytes or cores, rounded away from zero. */
  readonly value: bigint;
  /** In thousandths, such as millicores, rounded away from zero. */
  readonly milliValue: bigint;
  /** In billionths, the finest unit that Kubernetes keeps. */
  readonly nanoValue: bigint;
}

/** Reads a quantity such as `1500m`, `2Gi` or `3`. It throws a UsageError for anything else. */
export function parseQuantity(quantity: string | number): ParsedQuantity {
  const text = String(quantity);
  // The API server reads a bare suffix, such as `Gi`, as zero. Here it can only be a mistake.
  const parsed = /^[+-]?\.?\d/.test(text) ? quantities.parseQuantity(text) : undefined;
  if (!parsed) throw new UsageError(`${JSON.stringify(text)} is not a quantity; write one such as 500m, 2 or 10Gi`);
  const { nanos } = parsed;
  const inUnitsOf = (unit: bigint): bigint => (nanos + (nanos < 0n ? 1n - unit : unit - 1n)) / unit;
  return { value: inUnitsOf(quantities.UNIT), milliValue: inUnitsOf(quantities.UNIT / 1000n), nanoValue: nanos };
}

/** Gives -1 if `a` is less than `b`, 0 if they are equal, as `1Gi` and `1024Mi` are, and 1 if `a` is more. */
export function compareQuantities(a: string | number, b: string | number): -1 | 0 | 1 {
  const difference = parseQuantity(a).nanoValue - parseQuantity(b).nanoValue;
  if (difference === 0n) return 0;
  return difference < 0n ? -1 : 1;
}
