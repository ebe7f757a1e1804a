// JavaScript's toFixed rounds a tie up and stops at 1e21. Go rounds a tie to even, and prints every digit.

import type { Budget } from '../budget.ts';
import { fail } from '../errors.ts';
import { type Directive, pad, padsWithZeros, signOf } from './directive.ts';

/** The number 0.DIGITS times ten to the power of `point`. The digits do not end in 0. */
export interface Digits {
  readonly digits: string;
  readonly point: number;
}

function trimmed(digits: string, point: number): Digits {
  let end = digits.length;
  while (digits[end - 1] === '0') end--;
  return { digits: digits.slice(0, end), point: end > 0 ? point : 1 };
}

/** The fewest digits that read back as the same number. */
export function shortest(size: number): Digits {
  const [mantissa = '', exponent] = size.toExponential().split('e');
  return trimmed(mantissa.replace('.', ''), Number(exponent) + 1);
}

function exact(size: number, budget: Budget): Digits {
  let [whole, doublings] = [size, 0];
  for (; !Number.isInteger(whole); doublings++) whole *= 2;
  const digits = String(BigInt(whole) * 5n ** BigInt(doublings));
  budget.spend(digits.length / 2);
  return trimmed(digits, digits.length - doublings);
}

function rounded({ digits, point }: Digits, count: number): Digits {
  if (count >= digits.length) return { digits, point };
  if (count < 0) return trimmed('', 0);
  const [kept, dropped] = [digits.slice(0, count), digits.slice(count)];
  const goesUp = dropped === '5' ? /[13579]$/.test(kept) : dropped > '5';
  if (!goesUp) return trimmed(kept, point);
  const next = String(BigInt(kept) + 1n);
  return trimmed(next, point + next.length - kept.length);
}

function fixed({ digits, point }: Digits, decimals: number): string {
  const whole = point > 0 ? digits.slice(0, point).padEnd(point, '0') : '0';
  const fraction = point > 0 ? digits.slice(point) : '0'.repeat(-point) + digits;
  return decimals > 0 ? `${whole}.${fraction.padEnd(decimals, '0')}` : whole;
}

function scientific({ digits, point }: Digits, decimals: number): string {
  const exponent = String(Math.abs(point - 1)).padStart(2, '0');
  return `${fixed({ digits, point: 1 }, decimals)}e${point < 1 ? '-' : '+'}${exponent}`;
}

function unsigned(size: number, verb: string, precision: number | undefined, budget: Budget): string {
  const decimals = precision ?? 6;
  if (verb === 'e') return scientific(rounded(exact(size, budget), decimals + 1), decimals);
  if (verb === 'f') {
    const all = exact(size, budget);
    return fixed(rounded(all, all.point + decimals), decimals);
  }
  const number = precision === undefined ? shortest(size) : rounded(exact(size, budget), precision || 1);
  const { digits, point } = number;
  const isPlain = point > -4 && point <= (decimals || 1);
  return isPlain ? fixed(number, digits.length - point) : scientific(number, digits.length - 1);
}

/** It gives nothing for a verb that floats do not have. */
export function formatFloat(value: number, directive: Directive, budget: Budget): string | undefined {
  const { verb, flags, precision, width = 0 } = directive;
  if (!/^[veEfFgGbxX]$/.test(verb)) return undefined;
  if (/[bxX]/.test(verb)) fail(`%${verb} of a float64 is not supported; convert it with int`);
  if (flags.includes('#')) fail('the flag # is not supported for a float64');
  const sign = signOf(value < 0 || Object.is(value, -0), directive);
  if (!Number.isFinite(value))
    return pad(Number.isNaN(value) ? `${sign}NaN` : `${sign || '+'}Inf`, directive, budget, ' ');
  budget.allocate(precision ?? 0);
  budget.spend(2);
  const digits = unsigned(Math.abs(value), verb.toLowerCase(), precision, budget);
  const text = sign + digits.padStart(padsWithZeros(directive) ? width - sign.length : 0, '0');
  return pad(/[EG]/.test(verb) ? text.toUpperCase() : text, directive, budget);
}
