import { parseLabels, type Requirement } from '../../../model/selector.ts';
import { at, numberAt, recordAt, recordsAt, textAt, textsAt } from '../../schema/fields.ts';
import { parseQuantity } from '../../../model/quantity.ts';
import { type FieldError, forbidden, invalid, required } from '../../../validation/field-error.ts';
import { named, validateLabels } from '../metadata.ts';
import { checkLabelValue, checkQualifiedName } from '../names.ts';

const PERCENT =
  "a valid percent string must be a numeric string followed by an ending '%' (e.g. '1%',  or '93%', regex used for validation is '[0-9]+%')";

/** The requirements of the LabelSelector at a path, or `undefined` if there is none or it is malformed. */
export function selectorAt(object: unknown, path: string): Requirement[] | undefined {
  try {
    return at(object, path) ? parseLabels(recordAt(object, path)) : undefined;
  } catch {
    return undefined;
  }
}

/** The quantity at a path, in billionths, or 0. */
export function amountAt(object: unknown, path: string): bigint {
  return parseQuantity(textAt(object, path))?.nanos ?? 0n;
}

/** An error for each of these fields of the object at `path` that is below zero. */
export function* nonNegative(object: unknown, path: string, ...fields: string[]): Iterable<FieldError> {
  for (const field of fields.map((name) => `${path}.${name}`))
    if (numberAt(object, field) < 0) yield invalid(field, at(object, field), 'must be greater than or equal to 0');
}

/** The number in a count or a percentage, such as 25 for `25%`. It is 0 for any other text. */
export function numberIn(value: unknown): number {
  return typeof value === 'number' ? value : Number(/^(\d+)%?$/.exec(String(value))?.[1] ?? 0);
}

/** Checks a field that is a count or a percentage. */
export function* validateCountOrPercent(object: unknown, path: string, mostPercent = 100): Iterable<FieldError> {
  const value = at(object, path);
  if (typeof value === 'number' && value < 0) yield invalid(path, value, 'must be greater than or equal to 0');
  if (typeof value !== 'string') return;
  if (!/^\d+%$/.test(value)) yield invalid(path, value, PERCENT);
  else if (numberIn(value) > mostPercent) yield invalid(path, value, 'must not be greater than 100%');
}

/** Checks the parts of the LabelSelector at a path. */
export function* validateSelector(object: unknown, path: string): Iterable<FieldError> {
  yield* validateLabels(`${path}.matchLabels`, recordAt(object, `${path}.matchLabels`));
  for (const [index, expression] of recordsAt(object, `${path}.matchExpressions`).entries()) {
    const here = `${path}.matchExpressions[${index}]`;
    const [operator, values] = [textAt(expression, 'operator'), textsAt(expression, 'values')];
    if (operator === 'In' || operator === 'NotIn') {
      if (values.length === 0) yield required(`${here}.values`, "must be specified when `operator` is 'In' or 'NotIn'");
    } else if (operator !== 'Exists' && operator !== 'DoesNotExist')
      yield invalid(`${here}.operator`, operator, 'not a valid selector operator');
    else if (values.length > 0)
      yield forbidden(`${here}.values`, "may not be specified when `operator` is 'Exists' or 'DoesNotExist'");
    yield* named(`${here}.key`, textAt(expression, 'key'), checkQualifiedName);
    for (const [i, value] of values.entries()) yield* named(`${here}.values[${i}]`, value, checkLabelValue);
  }
}
