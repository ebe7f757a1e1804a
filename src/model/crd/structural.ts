import { defaultOf } from './defaults.ts';
import { withMeta } from './extensions.ts';
import { numberSchema } from './numbers.ts';
import { childPath, refuse } from './refusal.ts';
import { lengthBounds, stringSchema } from './strings.ts';
import type { CrdSchema } from './types.ts';
import { anyValue, literalSchema, orNull, unite } from './unions.ts';
import { type Check, checksOf, definitionOf, isZodSchema, metaOf, type ZodSchema } from './zod.ts';

/** Converts a schema that is part of the one at hand. */
type Convert = (schema: ZodSchema, path: string) => CrdSchema;

/** Catches recursive schemas that build a new schema for each level, and so never repeat one. */
const MAX_DEPTH = 200;
const AS_STORED = 'but a reconciler gets the object as it is stored';

const REMEDIES: Readonly<Record<string, string>> = {
  bigint: 'use z.int(), or a string',
  custom: 'use z.unknown() or z.looseObject({}), and check it in .refine()',
  date: 'use z.iso.datetime()',
  intersection: 'join the objects with .extend()',
  map: 'use z.record()',
  set: `use z.array() with .meta({ 'x-kubernetes-list-type': 'set' })`,
  tuple: 'use z.object(), or z.array() with .length()',
};

/**
 * The structural schema for a zod schema. The server accepts and keeps every value that zod accepts, and refuses as
 * many of the others as a CRD can. It throws a UsageError that names a field that no CRD can hold.
 */
export function structuralSchema(schema: ZodSchema, path: string, above: readonly ZodSchema[] = []): CrdSchema {
  if (!isZodSchema(schema)) refuse(path, 'is not a zod 4 schema', `build it with z from 'zod', version 4`);
  if (above.includes(schema) || above.length > MAX_DEPTH) {
    refuse(path, 'contains itself, which a CRD cannot express', 'use z.unknown() there, or a fixed number of levels');
  }
  const checks = checksOf(schema);
  checkKeepsValue(schema, checks, path);
  const convert: Convert = (part, partPath) => structuralSchema(part, partPath, [...above, schema]);
  return withMeta(byType(schema, checks, path, convert), metaOf(schema), path);
}

function checkKeepsValue(schema: ZodSchema, checks: readonly Check[], path: string): void {
  const definition = definitionOf(schema);
  if ('coerce' in definition && definition.coerce) refuse(path, `is coerced, ${AS_STORED}`, 'drop z.coerce');
  for (const check of checks) {
    if (check.check === 'overwrite' || ('normalize' in check && check.normalize)) {
      refuse(path, `is rewritten, as by .trim() or .toLowerCase(), ${AS_STORED}`, 'demand the form with .regex()');
    }
    if (check.check === 'custom' && (check.fn as unknown as object | undefined)?.constructor.name === 'AsyncFunction') {
      refuse(path, 'has an asynchronous refinement', 'make it synchronous, or check in reconcile');
    }
  }
}

function byType(schema: ZodSchema, checks: readonly Check[], path: string, convert: Convert): CrdSchema {
  const definition = definitionOf(schema);
  switch (definition.type) {
    case 'string':
      return stringSchema(checks, path);
    case 'template_literal':
      return stringSchema([{ check: 'string_format', format: 'template', pattern: schema._zod.pattern }], path);
    case 'number':
      return numberSchema(checks, path);
    case 'boolean':
      return { type: 'boolean' };
    case 'enum':
    case 'literal':
    case 'null':
      return literalSchema([...(schema._zod.values ?? [])], path);
    case 'any':
    case 'unknown':
      return anyValue();
    case 'array': {
      const { min, max } = lengthBounds(checks, path);
      return { type: 'array', items: entry(definition.element, path, convert), minItems: min, maxItems: max };
    }
    case 'object':
      return objectSchema(definition.shape, definition.catchall, path, convert);
    case 'record': {
      const { keyType, valueType, mode, partial } = definition;
      if (mode === 'loose') refuse(path, 'is a loose record, whose values have no one type', 'use z.record()');
      convert(keyType, `a key of ${path}`);
      const keys = [...(keyType._zod.values ?? [])].map(String);
      if (keys.length === 0) return objectSchema({}, valueType, path, convert);
      const fields = objectSchema(Object.fromEntries(keys.map((key) => [key, valueType])), undefined, path, convert);
      if (!partial) return fields;
      const value = entry(valueType, path, convert);
      return { type: 'object', properties: Object.fromEntries(keys.map((key) => [key, { ...value }])) };
    }
    case 'union': {
      const present = definition.options.filter((option) => !isAbsence(option));
      const united = unite(
        present.map((option) => convert(option, path)),
        path,
      );
      return definition.options.some((option) => isAbsence(option) && option._zod.values?.has(null))
        ? orNull(united)
        : united;
    }
    case 'nullable':
      return orNull(convert(definition.innerType, path));
    case 'optional':
    case 'nonoptional':
    case 'readonly':
      return convert(definition.innerType, path);
    case 'lazy':
      return convert(definition.getter(), path);
    case 'default':
    case 'prefault': {
      const inner = convert(definition.innerType, path);
      return { ...inner, default: defaultOf(definition, inner, path) };
    }
    case 'pipe':
    case 'transform':
    case 'success':
      return refuse(path, `is transformed or piped, ${AS_STORED}`, 'describe what is stored, and convert in reconcile');
    case 'catch':
      return refuse(path, `has a .catch(), ${AS_STORED}`, 'use .default() or .optional()');
    default:
      return refuse(
        path,
        `is a zod ${definition.type}, which a CRD cannot express`,
        REMEDIES[definition.type] ?? 'use a type that JSON has',
      );
  }
}

function isAbsence({ _zod: { values, def } }: ZodSchema): boolean {
  if (def.type === 'never') return true;
  return values !== undefined && [...values].every((value) => value === null || value === undefined);
}

/** An item of a list or a value of a record. It is never absent, and the server would put a default in place of null. */
function entry(schema: ZodSchema, parent: string, convert: Convert): CrdSchema {
  return { ...convert(schema, `${parent}[*]`), default: undefined };
}

function objectSchema(
  shape: Readonly<Record<string, ZodSchema>>,
  catchall: ZodSchema | undefined,
  path: string,
  convert: Convert,
): CrdSchema {
  const fields = Object.entries(shape);
  const others = catchall && definitionOf(catchall).type !== 'never' ? entry(catchall, path, convert) : undefined;
  if (others && (others.type || others['x-kubernetes-int-or-string'])) {
    if (fields.length === 0) return { type: 'object', additionalProperties: others };
    refuse(path, 'has both fields and a typed catchall', 'use z.looseObject(), or move the others into a z.record()');
  }
  const properties = Object.fromEntries(fields.map(([key, field]) => [key, convert(field, childPath(path, key))]));
  const required = fields.filter(([, field]) => field._zod.optin === undefined).map(([key]) => key);
  return {
    type: 'object',
    properties: fields.length > 0 ? properties : undefined,
    required: required.length > 0 ? required : undefined,
    'x-kubernetes-preserve-unknown-fields': others && true,
  };
}
