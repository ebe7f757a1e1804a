import type { Budget } from '../budget.ts';
import { fail } from '../errors.ts';
import { show } from '../format/value.ts';
import { Dict, isNothing, isTrue, List, typeOf, type Value } from '../values.ts';
import { fixed, variadic } from './signature.ts';

/** V8 hashes a string of more than 16,383 characters by its length alone, so such keys would make a map slow. */
const LONGEST_KEY = 4096;

function set(dict: Dict, key: string, value: Value): Dict {
  if (dict.isNil) fail('the map is missing');
  if (key.length > LONGEST_KEY) fail(`a key is longer than ${LONGEST_KEY} bytes`);
  dict.entries.set(key, value);
  return dict;
}

function fromPairs(values: readonly Value[], budget: Budget): Dict {
  const dict = new Dict(new Map());
  for (let at = 0; at < values.length; at += 2)
    set(dict, show(values[at], budget), at + 1 < values.length ? values[at + 1] : '');
  return dict;
}

/** Maps are merged by key. Of other values, the target keeps its own unless that is empty or `overwrites` is set. */
function merge(target: Dict, source: Dict, overwrites: boolean, budget: Budget): Dict {
  const merged = target.isNil && !source.isNil ? new Dict(new Map()) : target;
  for (const [key, value] of source.sorted(budget)) {
    budget.spend();
    const present = merged.entries.get(key);
    if (present instanceof Dict && value instanceof Dict) {
      if (present.of !== value.of) fail(`cannot merge ${typeOf(value)} into ${typeOf(present)}`);
      budget.nested(() => set(merged, key, merge(present, value, overwrites, budget)));
    } else if (overwrites || (!isNothing(value) && !isTrue(present))) set(merged, key, value);
  }
  return merged;
}

const merger = (overwrites: boolean) =>
  variadic(['map'], 'map', ([target], sources, budget) =>
    sources.reduce((merged, source) => merge(merged, source, overwrites, budget), target),
  );

function copy(value: Value, budget: Budget): Value {
  budget.spend();
  if (!(value instanceof List || value instanceof Dict) || value.isNil) return value;
  return budget.nested(() =>
    value instanceof List
      ? new List(
          value.items.map((item) => copy(item, budget)),
          value.of,
        )
      : new Dict(new Map(value.sorted(budget).map(([key, item]) => [key, copy(item, budget)])), value.of),
  );
}

function dig(args: readonly Value[]): Value {
  let value = args.at(-1);
  const keys = args.slice(0, -2).map((key) => (typeof key === 'string' ? key : fail('each key must be string')));
  for (const key of keys) {
    if (!(value instanceof Dict) || value.of === 'string') fail(`cannot look up a key in ${typeOf(value)}`);
    if (!value.entries.has(key)) return args.at(-2);
    value = value.entries.get(key);
  }
  return value;
}

const filter = (keeps: boolean) =>
  variadic(['map'], 'string', ([dict], keys, budget) => {
    const named = new Set(keys);
    return new Dict(new Map(dict.sorted(budget).filter(([key]) => named.has(key) === keeps)));
  });

export const DICTS = {
  dict: variadic([], 'any', (_, values, budget) => fromPairs(values, budget)),
  get: fixed(['map', 'string'], ([{ entries }, key]) => (entries.has(key) ? entries.get(key) : '')),
  set: fixed(['map', 'string', 'any'], ([dict, key, value]) => set(dict, key, value)),
  unset: fixed(['map', 'string'], ([dict, key]) => {
    dict.entries.delete(key);
    return dict;
  }),
  hasKey: fixed(['map', 'string'], ([dict, key]) => dict.entries.has(key)),
  pluck: variadic(
    ['string'],
    'map',
    ([key], dicts) => new List(dicts.filter(({ entries }) => entries.has(key)).map(({ entries }) => entries.get(key))),
  ),
  // Sprig gives these two in random order, which would change a template's output on every pass.
  keys: variadic(
    [],
    'map',
    (_, dicts, budget) =>
      new List(
        dicts.flatMap((dict) => dict.sorted(budget).map(([key]) => key)),
        'string',
      ),
  ),
  values: fixed(['map'], ([dict], budget) => new List(dict.sorted(budget).map(([, value]) => value))),
  pick: filter(true),
  omit: filter(false),
  merge: merger(false),
  mergeOverwrite: merger(true),
  deepCopy: fixed(['any'], ([value], budget) => copy(value ?? fail('the value is missing'), budget)),
  dig: variadic(['any', 'any', 'any'], 'any', (first, more) => dig([...first, ...more])),
};
