// The functions of text/template itself.

import type { Budget } from '../budget.ts';
import { fail } from '../errors.ts';
import { printf } from '../format/printf.ts';
import { show } from '../format/value.ts';
import { codeOf, hex, isPrintable, toBytes, WIDE } from '../text.ts';
import { Dict, Integer, isNothing, isTrue, lengthOf, List, typeOf, type Value } from '../values.ts';
import { COMPARISONS } from './comparisons.ts';
import { fixed, type Functions, type TemplateFunction, variadic } from './signature.ts';

/** Gives the first argument whose truth is `decisive`, or else the last. */
const shortCircuit = (decisive: boolean): TemplateFunction => ({
  least: 1,
  isVariadic: true,
  run(args) {
    let value: Value;
    for (const arg of args) if (isTrue((value = arg.get())) === decisive) break;
    return value;
  },
});

function position(index: Value, highest: number): number {
  if (!(index instanceof Integer)) fail(`an index must be int, but is ${typeOf(index)}`);
  return index.value >= 0 && index.value <= highest ? Number(index.value) : fail('the index is out of range');
}

function itemAt(holder: Value, index: Value): Value {
  if (holder instanceof List) return holder.items[position(index, holder.items.length - 1)];
  if (typeof holder === 'string') return new Integer(holder.charCodeAt(position(index, holder.length - 1)), 'uint8');
  if (!(holder instanceof Dict)) fail(`cannot index ${typeOf(holder)}`);
  if (typeof index !== 'string') fail(`a key must be string, but is ${typeOf(index)}`);
  return holder.entries.get(index) ?? (holder.of === 'string' ? '' : null);
}

export function slice(whole: Value, indexes: readonly Value[], budget: Budget): Value {
  if (typeof whole !== 'string' && !(whole instanceof List)) fail(`cannot slice ${typeOf(whole)}`);
  if (indexes.length > (whole instanceof List ? 3 : 2)) fail('there are too many indexes');
  const length = lengthOf(whole) ?? 0;
  const [start = 0, end = length, capacity = length] = indexes.map((index) => position(index, length));
  if (start > end || end > capacity) fail('the indexes are not in order');
  if (typeof whole === 'string') return whole.slice(start, end);
  budget.spend((end - start) / 8);
  return whole.isNil ? whole : new List(whole.items.slice(start, end), whole.of);
}

/** Puts a space between two values unless one of them is a string. */
function print(values: readonly Value[], budget: Budget): string {
  return budget.join(values.entries(), '', ([at, value]) => {
    const isSpaced = at > 0 && typeof value !== 'string' && typeof values[at - 1] !== 'string';
    return (isSpaced ? ' ' : '') + show(value, budget);
  });
}

const escaper = (special: RegExp, escape: (character: string) => string): TemplateFunction =>
  variadic([], 'any', (_, values, budget) => {
    const text = print(
      values.map((value) => value ?? '<no value>'),
      budget,
    );
    return budget.replace(text, special, escape);
  });

const HTML = new Map(Object.entries({ '"': '&#34;', "'": '&#39;', '&': '&amp;', '<': '&lt;', '>': '&gt;' }));

function escapeJs(character: string): string {
  if ('\\\'"'.includes(character)) return `\\${character}`;
  const code = codeOf(character);
  return code > 0x7f && isPrintable(code) ? character : `\\u${hex(code, 4).toUpperCase()}`;
}

export const BUILT_IN: Functions = new Map(
  Object.entries({
    ...COMPARISONS,
    and: shortCircuit(false),
    or: shortCircuit(true),
    not: fixed(['any'], ([value]) => !isTrue(value)),
    len: fixed(['any'], ([value]) => new Integer(lengthOf(value) ?? fail(`${typeOf(value)} has no length`))),
    index: variadic(['any'], 'any', ([holder], indexes) =>
      isNothing(holder) ? fail('cannot index a value that is missing') : indexes.reduce(itemAt, holder),
    ),
    slice: variadic(['any'], 'any', ([whole], indexes, budget) => slice(whole, indexes, budget)),
    print: variadic([], 'any', (_, values, budget) => print(values, budget)),
    println: variadic(
      [],
      'any',
      (_, values, budget) => `${budget.join(values, ' ', (value) => show(value, budget))}\n`,
    ),
    printf: variadic(['string'], 'any', ([layout], values, budget) => printf(layout, values, budget)),
    html: escaper(/["'&<>\0]/g, (character) => HTML.get(character) ?? toBytes('\ufffd')),
    js: escaper(new RegExp(`${WIDE}|[^ -\\x7f]|[\\\\'"<>&=]`, 'g'), escapeJs),
    urlquery: escaper(/[^\w.~-]/g, (byte) => (byte === ' ' ? '+' : `%${hex(byte.charCodeAt(0), 2).toUpperCase()}`)),
    call: variadic(['any'], 'any', ([value]) => fail(`${typeOf(value)} is not a function`)),
  }),
);
