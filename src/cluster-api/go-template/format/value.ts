import type { Budget } from '../budget.ts';
import { fail } from '../errors.ts';
import { Dict, Integer, isNothing, List, typeOf, type Value } from '../values.ts';
import { Version } from '../version.ts';
import { type Directive, pad } from './directive.ts';
import { formatFloat } from './floats.ts';
import { formatInteger } from './integers.ts';
import { formatString } from './strings.ts';

const PLAIN: Directive = { verb: 'v', flags: '' };

/** A value as `%v` prints it. */
export const show = (value: Value, budget: Budget): string =>
  typeof value === 'string' ? value : format(value, PLAIN, budget);

/** A verb that does not fit is no error in Go: it prints as `%!d(string=a)`. */
export function format(value: Value, directive: Directive, budget: Budget): string {
  const { verb } = directive;
  if (isNothing(value)) return verb === 'v' || verb === 'T' ? pad('<nil>', directive, budget) : `%!${verb}(<nil>)`;
  if (verb === 'T') return format(typeOf(value), { ...directive, verb: 's' }, budget);
  if (verb === 'p' || verb === 'w') fail(`%${verb} is not supported`);
  if (value instanceof List || value instanceof Dict) return budget.nested(() => formatAll(value, directive, budget));
  const text = formatScalar(value, directive, budget);
  return text ?? `%!${verb}(${typeOf(value)}=${format(value, { ...directive, verb: 'v' }, budget)})`;
}

function formatScalar(value: string | number | boolean | Integer | Version, directive: Directive, budget: Budget) {
  if (typeof value === 'string') return formatString(value, directive, budget);
  if (typeof value === 'number') return formatFloat(value, directive, budget);
  if (value instanceof Integer) return formatInteger(value, directive, budget);
  if (value instanceof Version) {
    const text = directive.isSource ? undefined : formatString(String(value), directive, budget);
    return text ?? fail('a version prints only with %v, %s, %q and %x');
  }
  return directive.verb === 'v' || directive.verb === 't' ? pad(String(value), directive, budget) : undefined;
}

function formatAll(value: List | Dict, directive: Directive, budget: Budget): string {
  const { isSource } = directive;
  const [separator, nil] = isSource ? [', ', 'interface {}(nil)'] : [' ', '<nil>'];
  const one = (item: Value): string => (isNothing(item) ? nil : format(item, directive, budget));
  const inner =
    value instanceof List
      ? budget.join(value.items, separator, one)
      : budget.join(value.sorted(budget), separator, ([key, item]) => `${one(key)}:${one(item)}`);
  if (isSource) return typeOf(value) + (value.isNil ? '(nil)' : `{${inner}}`);
  return value instanceof List ? `[${inner}]` : `map[${inner}]`;
}
