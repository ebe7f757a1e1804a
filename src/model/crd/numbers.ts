import { refuse } from './refusal.ts';
import type { CrdSchema } from './types.ts';
import type { Check } from './zod.ts';

interface Bound {
  readonly value: number;
  readonly inclusive: boolean;
}

/** A larger integer would lose digits when the object is parsed, so the server must refuse it. */
const INTEGER_RANGES: Readonly<Record<string, readonly [number, number]>> = {
  safeint: [Number.MIN_SAFE_INTEGER, Number.MAX_SAFE_INTEGER],
  int32: [-(2 ** 31), 2 ** 31 - 1],
  uint32: [0, 2 ** 32 - 1],
};

export function numberSchema(checks: readonly Check[], path: string): CrdSchema {
  const lower: Bound[] = [];
  const upper: Bound[] = [];
  const divisors: number[] = [];
  const formats: string[] = [];
  for (const check of checks) {
    if (check.check === 'greater_than') lower.push({ value: Number(check.value), inclusive: check.inclusive });
    if (check.check === 'less_than') upper.push({ value: Number(check.value), inclusive: check.inclusive });
    if (check.check === 'multiple_of') divisors.push(Math.abs(Number(check.value)));
    const range = check.check === 'number_format' && INTEGER_RANGES[check.format];
    if (!range) continue;
    formats.push(check.format);
    lower.push({ value: range[0], inclusive: true });
    upper.push({ value: range[1], inclusive: true });
  }
  const [min] = lower.toSorted((a, b) => b.value - a.value || Number(a.inclusive) - Number(b.inclusive));
  const [max] = upper.toSorted((a, b) => a.value - b.value || Number(a.inclusive) - Number(b.inclusive));
  const [multipleOf, ...others] = divisors.filter((divisor) => Number.isSafeInteger(divisor) && divisor > 0);
  const schema: CrdSchema = {
    ...(formats.length > 0 && min && max
      ? { type: 'integer', format: formats.includes('int32') ? 'int32' : 'int64', ...integerBounds(min, max) }
      : { type: 'number', ...numberBounds(min, max) }),
    multipleOf,
    allOf: others.length > 0 ? others.map((other) => ({ multipleOf: other })) : undefined,
  };
  if (!((schema.minimum ?? -Infinity) <= (schema.maximum ?? Infinity))) {
    refuse(path, 'allows no number', 'fix its bounds');
  }
  return schema;
}

/** The server refuses every value of an integer field whose bound is a fraction. */
function integerBounds(min: Bound, max: Bound): CrdSchema {
  return {
    minimum: min.inclusive ? Math.ceil(min.value) : Math.floor(min.value) + 1,
    maximum: max.inclusive ? Math.floor(max.value) : Math.ceil(max.value) - 1,
  };
}

/**
 * To check a whole number, the server cuts the bound to a 64-bit integer. A huge bound would then overflow, and an
 * exclusive 0.5 would refuse 0; so the one is left out and the other made inclusive.
 */
function numberBounds(min: Bound | undefined, max: Bound | undefined): CrdSchema {
  const fits = (bound: Bound | undefined): bound is Bound => Math.abs(bound?.value ?? Infinity) < 2 ** 63;
  const excludes = ({ value, inclusive }: Bound): true | undefined =>
    !inclusive && Number.isInteger(value) ? true : undefined;
  return {
    ...(fits(min) && { minimum: min.value, exclusiveMinimum: excludes(min) }),
    ...(fits(max) && { maximum: max.value, exclusiveMaximum: excludes(max) }),
  };
}
