import type { Budget } from '../budget.ts';
import { fail } from '../errors.ts';
import { quote } from '../format/strings.ts';
import { show } from '../format/value.ts';
import { characterAt, characterOf, codeOf, isSpace, WIDE } from '../text.ts';
import { Dict, isNothing, List } from '../values.ts';
import { fixed, variadic } from './signature.ts';

const ASCII_RUN_OR_WIDE = new RegExp(`[\\0-\\x7f]+|${WIDE}`, 'g');
const CHARACTER = new RegExp(`${WIDE}|[^]`, 'g');
/** Go never changes one character into two. Where JavaScript would, Go keeps it, except for this one. */
const DOTTED_I = '\u0130';

function changeCase(text: string, method: 'toUpperCase' | 'toLowerCase', budget: Budget): string {
  return budget.replace(text, ASCII_RUN_OR_WIDE, (part) => {
    if (part < '\x80') return part[method]();
    const character = String.fromCodePoint(codeOf(part));
    const changed = character[method]();
    const single = /^.$/su.test(changed) ? changed : character === DOTTED_I ? 'i' : character;
    return characterOf(single.codePointAt(0) ?? 0);
  });
}

function title(text: string, budget: Budget): string {
  let startsWord = true;
  return budget.replace(text, CHARACTER, (character) => {
    const code = codeOf(character);
    const result = startsWord ? changeCase(character, 'toUpperCase', budget) : characterOf(code);
    startsWord = code < 0x80 ? /\W/.test(character) : isSpace(code);
    return result;
  });
}

function lastCharacter(text: string, end: number): string {
  const length = [4, 3, 2].find((each) => each <= end && characterAt(text, end - each).length === each) ?? 1;
  return text.slice(end - length, end);
}

function trim(text: string, isUnwanted: (code: number) => boolean, budget: Budget): string {
  const lengthToCut = (character: string): number => {
    budget.spend(2);
    return isUnwanted(codeOf(character)) ? character.length : 0;
  };
  let [start, end, cut] = [0, text.length, 0];
  while (start < end && (cut = lengthToCut(characterAt(text, start))) > 0) start += cut;
  while (start < end && (cut = lengthToCut(lastCharacter(text, end))) > 0) end -= cut;
  return text.slice(start, end);
}

/** Into at most `most` parts, if that is not negative. An empty separator splits after each character. */
function split(text: string, separator: string, budget: Budget, most = -1): string[] {
  if (most === 0 || (!text && !separator)) return [];
  const parts: string[] = [];
  let start = 0;
  while (parts.length !== most - 1) {
    budget.spend();
    const end = separator ? find(text, separator, start, budget) : start + characterAt(text, start).length;
    if (end < 0 || end === text.length) break;
    parts.push(text.slice(start, end));
    start = end + separator.length;
  }
  return [...parts, text.slice(start)];
}

/** A search can compare most of the wanted text at each place that it passes. */
function find(text: string, wanted: string, start: number, budget: Budget): number {
  const perPlace = wanted.length / 1024;
  budget.require((text.length - start) * perPlace);
  const at = text.indexOf(wanted, start);
  budget.spend(((at < 0 ? text.length : at) - start) * perPlace);
  return at;
}

function replace(text: string, old: string, replacement: string, budget: Budget): string {
  const parts = split(text, old, budget);
  return budget.join(old ? parts : ['', ...parts, ''], replacement, String);
}

function repeat(text: string, count: number, budget: Budget): string {
  if (count < 0) fail('the count is negative');
  budget.allocate(text.length * count);
  return text && text.repeat(count);
}

function indent(spaces: number, text: string, budget: Budget): string {
  const margin = repeat(' ', spaces, budget);
  return margin + replace(text, '\n', `\n${margin}`, budget);
}

function substr(start: number, end: number, text: string): string {
  const [from, to] = start < 0 ? [0, end] : [start, end < 0 ? text.length : Math.min(end, text.length)];
  return from <= to && to <= text.length ? text.slice(from, to) : fail('the indexes are out of range');
}

const numbered = (parts: readonly string[]): Dict =>
  new Dict(new Map(parts.map((part, at) => [`_${at}`, part])), 'string');

const words = (word: (text: string, budget: Budget) => string) =>
  variadic([], 'any', (_, values, budget) =>
    budget.join(
      values.filter((value) => !isNothing(value)),
      ' ',
      (value) => word(show(value, budget), budget),
    ),
  );

const trimAll = fixed(['string', 'string'], ([characters, text], budget) => {
  const codes = new Set(split(characters, '', budget).map(codeOf));
  return trim(text, (code) => codes.has(code), budget);
});

export const STRINGS = {
  toString: fixed(['any'], ([value], budget) => show(value, budget)),
  upper: fixed(['string'], ([text], budget) => changeCase(text, 'toUpperCase', budget)),
  lower: fixed(['string'], ([text], budget) => changeCase(text, 'toLowerCase', budget)),
  title: fixed(['string'], ([text], budget) => title(text, budget)),
  trim: fixed(['string'], ([text], budget) => trim(text, isSpace, budget)),
  trimAll,
  trimall: trimAll,
  trimPrefix: fixed(['string', 'string'], ([prefix, text]) =>
    text.startsWith(prefix) ? text.slice(prefix.length) : text,
  ),
  trimSuffix: fixed(['string', 'string'], ([suffix, text]) =>
    text.endsWith(suffix) ? text.slice(0, text.length - suffix.length) : text,
  ),
  nospace: fixed(['string'], ([text], budget) =>
    budget.replace(text, CHARACTER, (character) => (isSpace(codeOf(character)) ? '' : character)),
  ),
  trunc: fixed(['int', 'string'], ([length, text]) => (length < 0 ? text.slice(length) : text.slice(0, length))),
  abbrev: fixed(['int', 'string'], ([width, text]) =>
    width < 4 || text.length <= width ? text : `${text.slice(0, width - 3)}...`,
  ),
  substr: fixed(['int', 'int', 'string'], ([start, end, text]) => substr(start, end, text)),
  repeat: fixed(['int', 'string'], ([count, text], budget) => repeat(text, count, budget)),
  contains: fixed(['string', 'string'], ([part, text], budget) => find(text, part, 0, budget) >= 0),
  hasPrefix: fixed(['string', 'string'], ([prefix, text]) => text.startsWith(prefix)),
  hasSuffix: fixed(['string', 'string'], ([suffix, text]) => text.endsWith(suffix)),
  quote: words(quote),
  squote: words((text) => `'${text}'`),
  cat: words((text) => text),
  indent: fixed(['int', 'string'], ([spaces, text], budget) => indent(spaces, text, budget)),
  nindent: fixed(['int', 'string'], ([spaces, text], budget) => `\n${indent(spaces, text, budget)}`),
  replace: fixed(['string', 'string', 'string'], ([old, replacement, text], budget) =>
    replace(text, old, replacement, budget),
  ),
  plural: fixed(['string', 'string', 'int'], ([one, many, count]) => (count === 1 ? one : many)),
  splitList: fixed(
    ['string', 'string'],
    ([separator, text], budget) => new List(split(text, separator, budget), 'string'),
  ),
  split: fixed(['string', 'string'], ([separator, text], budget) => numbered(split(text, separator, budget))),
  splitn: fixed(['string', 'int', 'string'], ([separator, most, text], budget) =>
    numbered(split(text, separator, budget, most)),
  ),
};
