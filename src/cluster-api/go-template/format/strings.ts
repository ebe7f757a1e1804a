import type { Budget } from '../budget.ts';
import { characterAt, codeOf, hex, isInvalid, isPrintable, WIDE } from '../text.ts';
import { type Directive, pad } from './directive.ts';

const ESCAPES = new Map(
  Object.entries({ '\x07': 'a', '\b': 'b', '\f': 'f', '\n': 'n', '\r': 'r', '\t': 't', '\v': 'v' }),
);
const SPECIAL = new RegExp(`${WIDE}|[^ -~]|["'\\\\]`, 'g');

/** A string or character constant of Go. */
export function quote(text: string, budget: Budget, { mark = '"', isAscii = false } = {}): string {
  const escaped = budget.replace(text, SPECIAL, (character) => {
    if (character === mark || character === '\\') return `\\${character}`;
    if (isInvalid(character)) return `\\x${hex(character.charCodeAt(0), 2)}`;
    const code = codeOf(character);
    if (isPrintable(code) && !(isAscii && code > 0x7f)) return character;
    if (code < 0x80) return `\\${ESCAPES.get(character) ?? `x${hex(code, 2)}`}`;
    return code > 0xffff ? `\\U${hex(code, 8)}` : `\\u${hex(code, 4)}`;
  });
  return mark + escaped + mark;
}

function fitsBackquotes(text: string, budget: Budget): boolean {
  const isValid = !budget.replace(text, SPECIAL, (character) => (isInvalid(character) ? '`' : '')).includes('`');
  return isValid && !/[^\t -~\x80-\xff]|\xef\xbb\xbf/.test(text);
}

function firstCharacters(text: string, count: number, budget: Budget): string {
  budget.spend(Math.min(count, text.length));
  let end = 0;
  for (let taken = 0; taken < count && end < text.length; taken++) end += characterAt(text, end).length;
  return text.slice(0, end);
}

function inHex(text: string, { verb, flags }: Directive, budget: Budget): string {
  const prefix = flags.includes('#') && text ? '0x' : '';
  const digits = budget.join(text, flags.includes(' ') ? ` ${prefix}` : '', (byte) => hex(byte.charCodeAt(0), 2));
  return verb === 'X' ? (prefix + digits).toUpperCase() : prefix + digits;
}

/** It gives nothing for a verb that strings do not have. */
export function formatString(whole: string, directive: Directive, budget: Budget): string | undefined {
  const { verb, flags, precision, isSource } = directive;
  if (verb === 'x' || verb === 'X') return pad(inHex(whole.slice(0, precision), directive, budget), directive, budget);
  if (!['v', 's', 'q'].includes(verb)) return undefined;
  const text = precision === undefined ? whole : firstCharacters(whole, precision, budget);
  if (verb !== 'q' && !isSource) return pad(text, directive, budget);
  const isRaw = flags.includes('#') && fitsBackquotes(text, budget);
  return pad(isRaw ? `\`${text}\`` : quote(text, budget, { isAscii: flags.includes('+') }), directive, budget);
}
