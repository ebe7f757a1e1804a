import type { Budget } from '../budget.ts';
import { fail } from '../errors.ts';
import { show } from '../format/value.ts';
import { deepEqual, Integer, isNothing, isTrue, List, typeOf, type Value } from '../values.ts';
import { slice } from './built-in.ts';
import { toInteger } from './math.ts';
import { fixed, variadic } from './signature.ts';

const includes = (items: readonly Value[], value: Value, budget: Budget): boolean =>
  items.some((item) => deepEqual(item, value, budget));

/** It leaves out nil, and takes any other value as a list of one. */
function toStrings(value: Value, budget: Budget): string[] {
  const items = value instanceof List ? value.items : [value];
  budget.spend(items.length);
  return items.filter((item) => !isNothing(item)).map((item) => show(item, budget));
}

const stringList = (items: string[], from: Value): List =>
  from instanceof List && from.of === 'string' && from.isNil ? from : new List(items, 'string');

function sortAlpha(value: Value, budget: Budget): List {
  const items = value instanceof List ? toStrings(value, budget) : [show(value, budget)];
  const rounds = Math.log2(items.length + 1);
  budget.spend((items.length * rounds) / 4);
  for (const item of items) budget.read(item.length * rounds);
  return stringList(items.sort(), value);
}

function count(start: number, stop: number, step: number, budget: Budget): number[] {
  const length = step === 0 ? 0 : Math.max(0, Math.ceil((stop - start) / step));
  budget.spend(length);
  return Array.from({ length }, (_, at) => start + at * step);
}

const integers = (numbers: readonly number[]): List =>
  new List(
    numbers.map((number) => new Integer(number)),
    'int',
  );

/** As the shell's seq: `END`, `START END` or `START STEP END`. */
function seq(args: readonly number[], budget: Budget): string {
  const [first, second] = args;
  const end = args.at(-1);
  if (first === undefined || end === undefined || args.length > 3) return '';
  const start = args.length === 1 ? 1 : first;
  const direction = end < start ? -1 : 1;
  return count(start, end + direction, args.length === 3 ? (second ?? 0) : direction, budget).join(' ');
}

function chunk(size: number, { items }: List, budget: Budget): List {
  if (size < 1) fail('the size must be at least 1');
  const chunks = count(0, items.length, size, budget).map((start) => new List(items.slice(start, start + size)));
  return new List(chunks, '[]interface {}');
}

function uniq({ items }: List, budget: Budget): List {
  const kept: Value[] = [];
  for (const item of items) if (!includes(kept, item, budget)) kept.push(item);
  return new List(kept);
}

const list = variadic([], 'any', (_, items) => new List(items));
const append = fixed(['list', 'any'], ([{ items }, item]) => new List([...items, item]));

export const LISTS = {
  list,
  tuple: list,
  append,
  push: append,
  prepend: fixed(['list', 'any'], ([{ items }, item]) => new List([item, ...items])),
  first: fixed(['list'], ([{ items }]) => items[0] ?? null),
  last: fixed(['list'], ([{ items }]) => items.at(-1) ?? null),
  rest: fixed(['list'], ([{ items }]) => new List(items.length > 0 ? items.slice(1) : undefined)),
  initial: fixed(['list'], ([{ items }]) => new List(items.length > 0 ? items.slice(0, -1) : undefined)),
  reverse: fixed(['list'], ([{ items }]) => new List(items.toReversed())),
  compact: fixed(['list'], ([{ items }]) => new List(items.filter(isTrue))),
  uniq: fixed(['list'], ([whole], budget) => uniq(whole, budget)),
  without: variadic(
    ['list'],
    'any',
    ([{ items }], unwanted, budget) => new List(items.filter((item) => !includes(unwanted, item, budget))),
  ),
  has: fixed(['any', 'any'], ([item, whole], budget) => {
    if (isNothing(whole)) return false;
    return whole instanceof List ? includes(whole.items, item, budget) : fail(`${typeOf(whole)} is not a list`);
  }),
  slice: variadic(['list'], 'any', ([whole], indexes, budget) => {
    const bounds = indexes.slice(0, 2).map((index) => new Integer(toInteger(index)));
    return whole.items.length > 0 ? slice(whole, bounds, budget) : null;
  }),
  concat: variadic([], 'list', (_, lists) => {
    const items = ([] as Value[]).concat(...lists.map((each) => each.items));
    return new List(items.length > 0 ? items : undefined);
  }),
  chunk: fixed(['int', 'list'], ([size, whole], budget) => chunk(size, whole, budget)),
  toStrings: fixed(['any'], ([value], budget) => stringList(toStrings(value, budget), value)),
  join: fixed(['string', 'any'], ([separator, value], budget) =>
    budget.join(toStrings(value, budget), separator, String),
  ),
  sortAlpha: fixed(['any'], ([value], budget) => sortAlpha(value, budget)),
  until: fixed(['int'], ([stop], budget) => integers(count(0, stop, Math.sign(stop), budget))),
  untilStep: fixed(['int', 'int', 'int'], ([start, stop, step], budget) => integers(count(start, stop, step, budget))),
  seq: variadic([], 'int', (_, args, budget) => seq(args, budget)),
};
