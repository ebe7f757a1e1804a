import type * as core from 'zod/v4/core';
import { isRecord, type JsonObject } from '../json.ts';

// The user's zod may be another copy than ours, so schemas are read through `_zod`, which zod 4 and zod/mini share.
// zod does not promise to keep all of those members, so package.json allows only the minor version that is tested.

export type ZodSchema = core.$ZodType;
export type Definition = core.$ZodTypes['_zod']['def'];
export type Check = core.$ZodChecks['_zod']['def'] | core.$ZodCustomDef;
export type Issue = core.$ZodRawIssue;

export function isZodSchema(value: unknown): value is ZodSchema {
  return isRecord(value) && isRecord(value._zod) && typeof value._zod.run === 'function';
}

export function definitionOf(schema: ZodSchema): Definition {
  return (schema as core.$ZodTypes)._zod.def;
}

/** A format such as `z.int()` or `z.email()` is its own first check. */
export function checksOf(schema: ZodSchema): Check[] {
  const { def } = schema._zod;
  return [...('check' in def ? [def] : []), ...(def.checks ?? []).map((check) => check._zod.def)] as Check[];
}

/** What `.meta()` and `.describe()` were given. zod/mini has no such methods, but shares the registry. */
export function metaOf(schema: ZodSchema): JsonObject {
  const { meta } = schema as { meta?: () => JsonObject | undefined };
  const { __zod_globalRegistry: registry } = globalThis as { __zod_globalRegistry?: core.$ZodRegistry<JsonObject> };
  return (meta ? meta.call(schema) : registry?.get(schema)) ?? {};
}

/**
 * What a schema finds wrong with a value, before zod words it: its messages may quote the value. It throws if a
 * refinement throws or is asynchronous.
 */
export function issuesOf(schema: ZodSchema, value: unknown): Issue[] {
  const result = schema._zod.run({ value, issues: [] }, { async: false });
  if (!(result instanceof Promise)) return result.issues;
  result.catch(() => undefined);
  throw new Error('the schema is asynchronous');
}
