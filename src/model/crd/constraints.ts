import { deepEqual, member } from '../json.ts';
import { oneOfPattern } from './pattern.ts';
import type { CrdSchema } from './types.ts';

// Constraints are the keywords that restrict values. A structural schema allows them inside `anyOf`, but not types or
// fields.

const KEYWORDS = {
  integer: ['minimum', 'maximum', 'exclusiveMinimum', 'exclusiveMaximum', 'multipleOf'],
  string: ['pattern', 'minLength', 'maxLength'],
  other: ['enum', 'required', 'minItems', 'maxItems', 'minProperties', 'maxProperties'],
} as const;

/**
 * Keywords that accept a value if it meets the constraints of any option. They mention only fields that `structure`
 * describes.
 */
export function unionConstraints(options: readonly CrdSchema[], structure: CrdSchema): CrdSchema {
  if (options.every((option) => option.enum)) return { enum: [...new Set(options.flatMap((option) => option.enum))] };
  return combine(options.map((option) => constraintsOf(option, structure)));
}

/** Keywords for strings ignore integers and the reverse, so both sets can stand together once no `enum` is left. */
export function intOrString(options: readonly CrdSchema[]): CrdSchema {
  const [integers = {}, strings = {}] = (['integer', 'string'] as const).map((type) => {
    const side = options.filter((option) => (option.type ?? type) === type);
    const [first] = side;
    return constraintsOn(type, first && side.length === 1 ? first : unionConstraints(side, {}));
  });
  const clash = Object.keys(integers).some((key) => key in strings);
  return {
    'x-kubernetes-int-or-string': true,
    ...(clash ? { allOf: [integers, strings] } : { ...integers, ...strings }),
  };
}

function constraintsOf(schema: CrdSchema, structure: CrdSchema): CrdSchema {
  const result = pick(schema, Object.values(KEYWORDS).flat(), (part) => constraintsOf(part, structure));
  const fields = Object.entries(schema.properties ?? {}).flatMap(([key, field]) => {
    // The server forbids the name `metadata` inside `anyOf`, at any depth.
    const described = key !== 'metadata' && (member(structure.properties, key) as CrdSchema | undefined);
    const demanded = described ? constraintsOf(field, described) : {};
    return isEmpty(demanded) ? [] : [[key, demanded] as const];
  });
  if (fields.length > 0) result.properties = Object.fromEntries(fields);
  const items = schema.items && structure.items ? constraintsOf(schema.items, structure.items) : {};
  return isEmpty(items) ? result : { ...result, items };
}

function constraintsOn(type: 'integer' | 'string', schema: CrdSchema): CrdSchema {
  if (!schema.enum) return pick(schema, KEYWORDS[type], (part) => constraintsOn(type, part));
  if (type === 'string') return { pattern: oneOfPattern(schema.enum as string[]) };
  return combine((schema.enum as number[]).map((value) => ({ minimum: value, maximum: value })));
}

function pick(
  schema: CrdSchema,
  keys: readonly (keyof CrdSchema)[],
  nested: (part: CrdSchema) => CrdSchema,
): CrdSchema {
  const allOf = (schema.allOf ?? []).map(nested).filter((part) => !isEmpty(part));
  return {
    ...Object.fromEntries(keys.filter((key) => schema[key] !== undefined).map((key) => [key, schema[key]])),
    ...(allOf.length > 0 && { allOf }),
    ...combine((schema.anyOf ?? []).map(nested)),
  };
}

function combine(anyOf: CrdSchema[]): CrdSchema {
  return anyOf.length === 0 || anyOf.some(isEmpty) ? {} : { anyOf };
}

function isEmpty(schema: CrdSchema): boolean {
  return deepEqual(schema, {});
}
