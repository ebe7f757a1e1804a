// Reads Go's constants.

import { fail } from './errors.ts';
import { characterAt, characterOf, codeOf, isCode } from './text.ts';
import { Integer } from './values.ts';

const ESCAPES = new Map(
  Object.entries({ a: '\x07', b: '\b', f: '\f', n: '\n', r: '\r', t: '\t', v: '\v', '\\': '\\' }),
);
const ESCAPE = /\\(?:x[\da-fA-F]{2}|u[\da-fA-F]{4}|U[\da-fA-F]{8}|[0-3][0-7]{2}|[^])/g;
const INTEGER = /^([+-]?)(0x(?:_?[\da-f])+|0o?(?:_?[0-7])+|0b(?:_?[01])+|0|[1-9](?:_?\d)*)$/i;
const FLOAT = /^[+-]?(?:\d(?:_?\d)*(?:\.(?:\d(?:_?\d)*)?)?|\.\d(?:_?\d)*)(?:e[+-]?\d(?:_?\d)*)?$/i;
const LONGEST_NUMBER = 400;

export const fitsInt64 = (value: bigint): boolean => BigInt.asIntN(64, value) === value;

/** An int64 in any of Go's bases. A leading 0 means octal. */
export function parseInteger(text: string): bigint | undefined {
  const [, sign, digits] = (text.length <= LONGEST_NUMBER && INTEGER.exec(text)) || [];
  if (digits === undefined) return undefined;
  const value = BigInt(digits.replaceAll('_', '').replace(/^0(?=\d)/, '0o')) * (sign === '-' ? -1n : 1n);
  return fitsInt64(value) ? value : undefined;
}

export function parseFloat64(text: string): number | undefined {
  const value = text.length <= LONGEST_NUMBER && FLOAT.test(text) ? Number(text.replaceAll('_', '')) : NaN;
  return Number.isFinite(value) ? value : undefined;
}

export function parseNumber(text: string): Integer | number {
  const integer = parseInteger(text);
  if (integer !== undefined) return new Integer(integer);
  const float = /[.e]/i.test(text) ? parseFloat64(text) : undefined;
  return float ?? fail(`${text} is not a 64-bit integer or a decimal number`);
}

function unescape(escape: string, quote: string): string {
  const letter = escape.charAt(1);
  if (escape.length === 2) return letter === quote ? quote : (ESCAPES.get(letter) ?? fail(`bad escape ${escape}`));
  if (/\d/.test(letter)) return String.fromCharCode(parseInt(escape.slice(1), 8));
  const code = parseInt(escape.slice(2), 16);
  if (letter === 'x') return String.fromCharCode(code);
  return isCode(code) ? characterOf(code) : fail(`bad escape ${escape}`);
}

/** The text between quotes of any of the three kinds. */
export function unquote(quoted: string): string {
  const [quote, inner] = [quoted.charAt(0), quoted.slice(1, -1)];
  return quote === '`' ? inner.replaceAll('\r', '') : inner.replace(ESCAPE, (escape) => unescape(escape, quote));
}

export function parseCharacter(quoted: string): Integer {
  const bytes = unquote(quoted);
  if (!bytes || characterAt(bytes, 0) !== bytes) fail(`${quoted} is not one character; put text in double quotes`);
  return new Integer(bytes.length === 1 ? bytes.charCodeAt(0) : codeOf(bytes));
}
