// Go measures, cuts and compares strings by their bytes. So inside this folder a string holds UTF-8, one byte in each
// character.

import { isUtf8 } from 'node:buffer';

const BEYOND_ASCII = /[^\0-\x7f]/;
const TAIL = '[\\x80-\\xbf]';
/** The source of a pattern for one character beyond ASCII, or for one byte that is not valid UTF-8. */
export const WIDE = [
  `[\\xc2-\\xdf]${TAIL}`,
  `(?:\\xe0[\\xa0-\\xbf]|\\xed[\\x80-\\x9f]|[\\xe1-\\xec\\xee\\xef]${TAIL})${TAIL}`,
  `(?:\\xf0[\\x90-\\xbf]|[\\xf1-\\xf3]${TAIL}|\\xf4[\\x80-\\x8f])${TAIL}{2}`,
  '[\\x80-\\xff]',
].join('|');
export const WIDE_CHARACTER = new RegExp(WIDE, 'g');
const CHARACTER = new RegExp(`${WIDE}|[^]`, 'y');
const REPLACEMENT = 0xfffd;

export const toBytes = (text: string): string =>
  BEYOND_ASCII.test(text) ? Buffer.from(text).toString('latin1') : text;

/** As in Go, each byte that is not valid UTF-8 becomes one replacement character. */
export function fromBytes(text: string): string {
  if (!BEYOND_ASCII.test(text)) return text;
  const bytes = Buffer.from(text, 'latin1');
  if (isUtf8(bytes)) return bytes.toString();
  // A decoder gives one replacement for a whole broken sequence, but one for each 0xff.
  return Buffer.from(
    text.replace(WIDE_CHARACTER, (each) => (isInvalid(each) ? '\xff' : each)),
    'latin1',
  ).toString();
}

/** The bytes of the character that starts at an offset, or nothing at the end. */
export function characterAt(text: string, offset: number): string {
  CHARACTER.lastIndex = offset;
  return CHARACTER.exec(text)?.[0] ?? '';
}

export const isInvalid = (character: string): boolean => character.length === 1 && character > '\x7f';

export function codeOf(character: string): number {
  if (character.length === 1) return isInvalid(character) ? REPLACEMENT : character.charCodeAt(0);
  let code = character.charCodeAt(0) & (0x7f >> character.length);
  for (let at = 1; at < character.length; at++) code = (code << 6) | (character.charCodeAt(at) & 0x3f);
  return code;
}

export const isCode = (code: number): boolean => code >= 0 && code <= 0x10ffff && (code < 0xd800 || code > 0xdfff);

export function characterOf(code: number): string {
  if (!isCode(code)) return characterOf(REPLACEMENT);
  if (code < 0x80) return String.fromCharCode(code);
  const length = code < 0x800 ? 2 : code < 0x10000 ? 3 : 4;
  let bytes = String.fromCharCode(((0xf00 >> length) & 0xff) | (code >> (6 * (length - 1))));
  for (let at = length - 2; at >= 0; at--) bytes += String.fromCharCode(0x80 | ((code >> (6 * at)) & 0x3f));
  return bytes;
}

export const isPrintable = (code: number): boolean => /[\p{L}\p{M}\p{N}\p{P}\p{S} ]/u.test(String.fromCodePoint(code));
export const isSpace = (code: number): boolean => /\p{White_Space}/u.test(String.fromCodePoint(code));
export const hex = (code: number, digits: number): string => code.toString(16).padStart(digits, '0');
