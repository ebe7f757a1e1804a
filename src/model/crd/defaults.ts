import { deepEqual, isList, isRecord, jsonCopy, member } from '../json.ts';
import { refuse } from './refusal.ts';
import type { CrdSchema } from './types.ts';
import { issuesOf, type ZodSchema } from './zod.ts';

/** The default of a field as the server will store it. `stored` is the CRD's schema for `innerType`. */
export function defaultOf(
  definition: { readonly defaultValue: unknown; readonly innerType: ZodSchema },
  stored: CrdSchema,
  path: string,
): unknown {
  const value = definition.defaultValue;
  if (value === null || value === undefined) {
    refuse(path, 'has a default of null or undefined, which the API server ignores', 'use .optional()');
  }
  if (!isJson(value) || !satisfies(definition.innerType, value)) {
    refuse(path, 'has a default that is not valid JSON for its own schema', 'fix the default');
  }
  // For a function, zod calls it at each read.
  if (!deepEqual(value, definition.defaultValue)) {
    refuse(path, 'has a default that changes, but a CRD holds a constant', 'use .optional(), and decide in reconcile');
  }
  if (hasUnknownFields(value, stored)) refuse(path, 'has a default with fields that its schema lacks', 'remove them');
  return jsonCopy(value);
}

function isJson(value: unknown): boolean {
  try {
    return value === 0 || deepEqual(value, jsonCopy(value));
  } catch {
    return false;
  }
}

function satisfies(schema: ZodSchema, value: unknown): boolean {
  try {
    return issuesOf(schema, value).length === 0;
  } catch {
    return false;
  }
}

function hasUnknownFields(value: unknown, schema: CrdSchema): boolean {
  const { items, properties, additionalProperties } = schema;
  if (isList(value)) return items !== undefined && value.some((item) => hasUnknownFields(item, items));
  if (!isRecord(value)) return false;
  return Object.entries(value).some(([key, item]) => {
    const field = (member(properties, key) as CrdSchema | undefined) ?? additionalProperties;
    return field ? hasUnknownFields(item, field) : !schema['x-kubernetes-preserve-unknown-fields'];
  });
}
