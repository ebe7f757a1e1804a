import { deepEqual, member } from '../json.ts';
import { unionConstraints, intOrString } from './constraints.ts';
import { childPath, refuse } from './refusal.ts';
import type { CrdSchema } from './types.ts';

const ANY_VALUE = 'use z.unknown(), and check it in .refine()';
/** Keywords that cannot be merged, so all options of a union must agree on them. */
const INDIVISIBLE = [
  'default',
  'x-kubernetes-embedded-resource',
  'x-kubernetes-list-map-keys',
  'x-kubernetes-list-type',
  'x-kubernetes-map-type',
  'x-kubernetes-validations',
] as const;

export function anyValue(): CrdSchema {
  return { nullable: true, 'x-kubernetes-preserve-unknown-fields': true };
}

/** The server never finds null in an `enum`, but skips `anyOf` for it. */
export function orNull({ enum: values, ...schema }: CrdSchema): CrdSchema {
  return { ...schema, ...(values && { anyOf: [{ enum: values }] }), nullable: true };
}

/** The schema of a fixed set of values. */
export function literalSchema(values: readonly unknown[], path: string): CrdSchema {
  const options = values
    .filter((value) => value !== null && value !== undefined)
    .map((value): CrdSchema => {
      const type = Number.isSafeInteger(value) ? 'integer' : typeof value;
      if (type === 'string' || type === 'boolean' || type === 'integer') return { type, enum: [value] };
      if (Number.isFinite(value)) return { type: 'number', enum: [value] };
      return refuse(path, 'has a literal that JSON cannot hold', 'use a string, a finite number or a boolean');
    });
  const schema = unite(options, path);
  return values.includes(null) ? orNull(schema) : schema;
}

/**
 * One schema for the values of all options. A CRD gives each field a single type, so their structures are merged, and
 * `anyOf` keeps what each option demands of the values.
 */
export function unite(options: readonly CrdSchema[], path: string): CrdSchema {
  const [first] = options;
  if (!first) return refuse(path, 'allows no value, or only null', 'remove it, or use .nullable() on another type');
  if (options.every((option) => deepEqual(option, first))) return first;
  const shared: CrdSchema = { description: options.find(({ description }) => description)?.description };
  for (const key of INDIVISIBLE) {
    if (options.some((option) => !deepEqual(option[key], first[key]))) refuseDifference(path, key);
    Object.assign(shared, { [key]: first[key] });
  }
  const schema = { ...merge(options, path), ...shared };
  return options.some(({ nullable }) => nullable) ? orNull(schema) : schema;
}

function refuseDifference(path: string, key: string): never {
  return refuse(
    path,
    `has a ${key} setting that differs between the options of a union, which a CRD cannot tell apart`,
    'give every option the same one, or none',
  );
}

function merge(options: readonly CrdSchema[], path: string): CrdSchema {
  const types = new Set(options.map((option) => (option['x-kubernetes-int-or-string'] ? 'either' : option.type)));
  const only = (...allowed: unknown[]): boolean => [...types].every((type) => allowed.includes(type));
  const demanding = (structure: CrdSchema): CrdSchema => ({ ...structure, ...unionConstraints(options, structure) });
  if (types.has(undefined)) return absorb(options, path);
  if (only('object')) return demanding(mergeObjects(options, path));
  if (only('array')) {
    const items = options.flatMap((option) => option.items ?? []);
    return demanding({ type: 'array', items: unite(items, `${path}[*]`) });
  }
  for (const type of ['string', 'boolean', 'integer'] as const) if (only(type)) return demanding({ type });
  if (only('integer', 'number')) return demanding({ type: 'number' });
  if (only('integer', 'string', 'either')) return intOrString(options);
  const remedy = only('number', 'string') ? 'use z.int() for the number' : ANY_VALUE;
  return refuse(path, `may be ${[...types].join(' or ')}, but a CRD can mix only integers and strings`, remedy);
}

/**
 * For a union with an option that allows any value. The result has no structure, so the other options can have no
 * defaults or rules.
 */
function absorb(options: readonly CrdSchema[], path: string): CrdSchema {
  const inner = ({ properties, items, additionalProperties }: CrdSchema): CrdSchema[] =>
    [...Object.values(properties ?? {}), items, additionalProperties].filter((part) => part !== undefined);
  for (let level = options.flatMap(inner); level.length > 0; level = level.flatMap(inner)) {
    const lost = INDIVISIBLE.find((key) => level.some((field) => field[key] !== undefined));
    if (lost) refuseDifference(path, lost);
  }
  return anyValue();
}

function mergeObjects(options: readonly CrdSchema[], path: string): CrdSchema {
  const values = options.flatMap((option) => option.additionalProperties ?? []);
  if (values.length === options.length) return { type: 'object', additionalProperties: unite(values, `${path}[*]`) };
  if (values.length > 0) refuse(path, 'may be a record or an object, which a CRD cannot mix', ANY_VALUE);
  const keys = [...new Set(options.flatMap((option) => Object.keys(option.properties ?? {})))];
  const fields = keys.map((key): [string, CrdSchema] => {
    const declared = (option: CrdSchema): CrdSchema | undefined => member(option.properties, key) as CrdSchema;
    // A loose option allows any value in a field that it does not name.
    const present = options.flatMap(
      (option) => declared(option) ?? (option['x-kubernetes-preserve-unknown-fields'] ? anyValue() : []),
    );
    const field = unite(present, childPath(path, key));
    if (field.default !== undefined && !options.every(declared)) refuseDifference(childPath(path, key), 'default');
    return [key, field];
  });
  const required = keys.filter((key) => options.every((option) => option.required?.includes(key)));
  return {
    type: 'object',
    properties: keys.length > 0 ? Object.fromEntries(fields) : undefined,
    required: required.length > 0 ? required : undefined,
    'x-kubernetes-preserve-unknown-fields':
      options.some((option) => option['x-kubernetes-preserve-unknown-fields']) || undefined,
  };
}
