import { deepEqual, member } from '../json.ts';
import { oneOfPattern } from './pattern.ts';
import { childPath, refuse } from './refusal.ts';
import type { CrdSchema } from './types.ts';

const ANY_VALUE = 'use z.unknown(), and check it in .refine()';
/** What a field has as a whole, or not at all. */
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
  if (types.has(undefined)) return anyValue();
  if (only('object')) return { ...mergeObjects(options, path), ...demands(options) };
  if (only('array')) {
    const items = options.flatMap((option) => option.items ?? []);
    return { type: 'array', items: unite(items, `${path}[*]`), ...demands(options) };
  }
  for (const type of ['string', 'boolean', 'integer'] as const) if (only(type)) return { type, ...demands(options) };
  if (only('integer', 'number')) return { type: 'number', ...demands(options) };
  if (only('integer', 'string', 'either')) return intOrString(options);
  const remedy = only('number', 'string') ? 'use z.int() for the number' : ANY_VALUE;
  return refuse(path, `may be ${[...types].join(' or ')}, but a CRD can mix only integers and strings`, remedy);
}

function mergeObjects(options: readonly CrdSchema[], path: string): CrdSchema {
  const values = options.flatMap((option) => option.additionalProperties ?? []);
  if (values.length === options.length) return { type: 'object', additionalProperties: unite(values, `${path}[*]`) };
  if (values.length > 0) refuse(path, 'may be a record or an object, which a CRD cannot mix', ANY_VALUE);
  const keys = [...new Set(options.flatMap((option) => Object.keys(option.properties ?? {})))];
  const fields = keys.map((key): [string, CrdSchema] => {
    const present = options.flatMap((option) => (member(option.properties, key) as CrdSchema | undefined) ?? []);
    const field = unite(present, childPath(path, key));
    if ('default' in field && field.default !== undefined && present.length < options.length) {
      refuseDifference(childPath(path, key), 'default');
    }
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

/** Keywords for strings ignore integers and the reverse, so both sets can stand together once no `enum` is left. */
function intOrString(options: readonly CrdSchema[]): CrdSchema {
  const sides = (['integer', 'string'] as const).map((side) => {
    const members = options.filter(({ type }) => type === side || type === undefined);
    return withoutEnum(members.length === 1 ? demandsOf(members[0] ?? {}) : demands(members), side);
  });
  const [integers = {}, strings = {}] = sides;
  const clash = Object.keys(integers).some((key) => key in strings);
  return { 'x-kubernetes-int-or-string': true, ...(clash ? { allOf: sides } : { ...integers, ...strings }) };
}

function withoutEnum({ enum: values, format, ...schema }: CrdSchema, side: 'integer' | 'string'): CrdSchema {
  if (schema.anyOf) return { ...schema, anyOf: schema.anyOf.map((option) => withoutEnum(option, side)) };
  if (!values) return schema;
  if (side === 'string') return { pattern: oneOfPattern(values as string[]) };
  return { anyOf: (values as number[]).map((value) => ({ minimum: value, maximum: value })) };
}

function demands(options: readonly CrdSchema[]): CrdSchema {
  if (options.every((option) => option.enum)) return { enum: [...new Set(options.flatMap((option) => option.enum))] };
  const anyOf = options.map(demandsOf);
  return anyOf.some((option) => deepEqual(option, {})) ? {} : { anyOf };
}

/** A schema less its structure, which the server forbids inside `anyOf`; so it does a field named `metadata`. */
function demandsOf(schema: CrdSchema): CrdSchema {
  const { type, title, description, default: _, nullable, additionalProperties, properties, items, ...rest } = schema;
  const result: CrdSchema = Object.fromEntries(
    Object.entries(rest).filter(([key, value]) => value !== undefined && !key.startsWith('x-kubernetes-')),
  );
  if (type !== 'string') delete result.format;
  const fields = Object.entries(properties ?? {})
    .map(([key, field]) => [key, demandsOf(field)] as const)
    .filter(([key, field]) => key !== 'metadata' && !deepEqual(field, {}));
  if (fields.length > 0) result.properties = Object.fromEntries(fields);
  const ofItems = demandsOfItems(items);
  return ofItems ? { ...result, items: ofItems } : result;
}

function demandsOfItems(items: CrdSchema | undefined): CrdSchema | undefined {
  const result = items && demandsOf(items);
  return deepEqual(result, {}) ? undefined : result;
}
