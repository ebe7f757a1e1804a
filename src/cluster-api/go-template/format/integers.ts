import type { Budget } from '../budget.ts';
import { characterOf, isCode, isPrintable } from '../text.ts';
import type { Integer } from '../values.ts';
import { type Directive, pad, padsWithZeros, signOf } from './directive.ts';
import { quote } from './strings.ts';

const BASES = new Map(Object.entries({ v: 10, d: 10, b: 2, o: 8, O: 8, x: 16, X: 16 }));

function inBase(value: bigint, base: number, directive: Directive): string {
  const { verb, flags, width = 0, precision } = directive;
  if (precision === 0 && value === 0n) return '';
  const sign = signOf(value < 0n, directive);
  const length = precision ?? (padsWithZeros(directive) ? width - sign.length : 0);
  const digits = (value < 0n ? -value : value).toString(base).padStart(length, '0');
  const marks: Record<number, string> = { 2: '0b', 8: digits.startsWith('0') ? '' : '0', 16: '0x' };
  const text = sign + (verb === 'O' ? '0o' : '') + (flags.includes('#') ? (marks[base] ?? '') : '') + digits;
  return verb === 'X' ? text.toUpperCase() : text;
}

function asCodePoint(value: bigint, { flags, precision = 0 }: Directive): string {
  const code = Number(value);
  const digits = BigInt.asUintN(64, value).toString(16).toUpperCase().padStart(Math.max(4, precision), '0');
  return `U+${digits}${flags.includes('#') && isCode(code) && isPrintable(code) ? ` '${characterOf(code)}'` : ''}`;
}

/** It gives nothing for a verb that integers do not have. */
export function formatInteger({ value, type }: Integer, directive: Directive, budget: Budget): string | undefined {
  const { verb, flags, isSource, precision = 0 } = directive;
  budget.allocate(precision);
  if (isSource && type.startsWith('u'))
    return pad(inBase(value, 16, { ...directive, flags: `${flags}#` }), directive, budget, ' ');
  const base = BASES.get(verb);
  if (base) return pad(inBase(value, base, directive), directive, budget, ' ');
  if (verb === 'U') return pad(asCodePoint(value, directive), directive, budget, ' ');
  const character = characterOf(Number(value));
  if (verb === 'c') return pad(character, directive, budget);
  if (verb !== 'q') return undefined;
  return pad(quote(character, budget, { mark: "'", isAscii: flags.includes('+') }), directive, budget);
}
