import type { Matcher, RE2JS } from 're2js';
import { library } from '../../../validation/libraries.ts';
import { compileCost } from '../../../validation/pattern-cost.ts';
import type { Budget } from '../budget.ts';
import { fail } from '../errors.ts';
import { characterAt, fromBytes } from '../text.ts';
import { List } from '../values.ts';
import { fixed } from './signature.ts';

const STEPS_PER_INSTRUCTION = 10;
/** A search may try each instruction of the pattern at each byte. */
const TRIES_PER_STEP = 8;

/** Patterns by the rendering that compiled them, so that one in a loop is paid for once. */
const COMPILED = new WeakMap<Budget, Map<string, RE2JS | undefined>>();

function compile(pattern: string, budget: Budget): RE2JS | undefined {
  const compiled = COMPILED.get(budget) ?? new Map<string, RE2JS | undefined>();
  COMPILED.set(budget, compiled);
  if (compiled.has(pattern)) return compiled.get(pattern);
  budget.spend(200 + pattern.length * STEPS_PER_INSTRUCTION);
  budget.spend(compileCost(pattern) * STEPS_PER_INSTRUCTION);
  const { RE2JS, RE2JSException } = library('re2js');
  try {
    compiled.set(pattern, RE2JS.compile(fromBytes(pattern)));
  } catch (error) {
    if (!(error instanceof RE2JSException)) throw error;
    compiled.set(pattern, undefined);
  }
  return compiled.get(pattern);
}

/** Stops at each match, up to `most` if that is not negative. An empty match right after another does not count. */
function* matches(pattern: string, text: string, budget: Budget, most = -1): Iterable<Matcher> {
  const expression = compile(pattern, budget) ?? fail('the pattern is not a regular expression in RE2 syntax');
  const matcher = expression.matcher(Buffer.from(text, 'latin1'));
  const size = expression.programSize();
  const perByte = (size * (1 + expression.groupCount() / 8)) / TRIES_PER_STEP;
  // Only a pattern that can repeat without end may read far beyond the match that it finds.
  const reach = /[*+]|,\}/.test(pattern) ? text.length : 4 * size;
  let [from, lastEnd, found] = [0, -1, 0];
  while (from <= text.length && found !== most) {
    budget.require((text.length - from) * perByte);
    const end = matcher.find(from) ? matcher.end() : undefined;
    budget.spend(10 + (Math.min(text.length, (end ?? text.length) + reach) - from) * perByte);
    if (end === undefined) return;
    const isEmpty = matcher.start() === end;
    if (!isEmpty || end !== lastEnd) {
      found++;
      yield matcher;
    }
    lastEnd = end;
    from = isEmpty ? end + (characterAt(text, end).length || 1) : end;
  }
}

function findAll(pattern: string, text: string, most: number, budget: Budget): string[] {
  return Array.from(matches(pattern, text, budget, most), (match) => text.slice(match.start(), match.end()));
}

/** Fills in `$1`, `${1}`, `$name` and `$$`. A group that does not exist is empty. */
function expand(replacement: string, match: Matcher, text: string, budget: Budget): string {
  return budget.replace(replacement, /\$(?:\$|\w+|\{\w+\})/g, (reference) => {
    if (reference === '$$') return '$';
    const [name, named] = [reference.replace(/[${}]/g, ''), match.pattern().namedGroups()];
    const group = /^(?:0|[1-9]\d*)$/.test(name) ? Number(name) : Object.hasOwn(named, name) ? named[name] : undefined;
    if (group === undefined || group > match.groupCount() || match.start(group) < 0) return '';
    return text.slice(match.start(group), match.end(group));
  });
}

const replacer = (isLiteral: boolean) =>
  fixed(['string', 'string', 'string'], ([pattern, text, replacement], budget) => {
    let end = 0;
    const replaced = budget.join(matches(pattern, text, budget), '', (match) => {
      const before = text.slice(end, match.start());
      end = match.end();
      return before + (isLiteral ? replacement : expand(replacement, match, text, budget));
    });
    return replaced + text.slice(end);
  });

function split(pattern: string, text: string, most: number, budget: Budget): string[] | undefined {
  const parts: string[] = [];
  let [start, lastStart] = [0, 0];
  for (const match of matches(pattern, text, budget, most)) {
    if (parts.length === most - 1) break;
    lastStart = match.start();
    if (match.end() > 0) parts.push(text.slice(start, lastStart));
    start = match.end();
  }
  if (most === 0) return undefined;
  return lastStart < text.length || (pattern && !text) ? [...parts, text.slice(start)] : parts;
}

export const REGEXES = {
  regexMatch: fixed(
    ['string', 'string'],
    ([pattern, text], budget) => compile(pattern, budget) !== undefined && findAll(pattern, text, 1, budget).length > 0,
  ),
  mustRegexMatch: fixed(
    ['string', 'string'],
    ([pattern, text], budget) => findAll(pattern, text, 1, budget).length > 0,
  ),
  regexFind: fixed(['string', 'string'], ([pattern, text], budget) => findAll(pattern, text, 1, budget)[0] ?? ''),
  regexFindAll: fixed(['string', 'string', 'int'], ([pattern, text, most], budget) => {
    const found = findAll(pattern, text, most, budget);
    return new List(found.length > 0 ? found : undefined, 'string');
  }),
  regexReplaceAll: replacer(false),
  regexReplaceAllLiteral: replacer(true),
  regexSplit: fixed(
    ['string', 'string', 'int'],
    ([pattern, text, most], budget) => new List(split(pattern, text, most, budget), 'string'),
  ),
  regexQuoteMeta: fixed(['string'], ([text], budget) =>
    budget.replace(text, /[\\.+*?()|[\]{}^$]/g, (special) => `\\${special}`),
  ),
};
