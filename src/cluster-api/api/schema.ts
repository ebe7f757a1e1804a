// The zod building blocks of the schemas.

import { z } from 'zod';

/** An object whose fields are all optional, and whose other fields the server keeps. */
export function optional<Shape extends z.ZodRawShape>(shape: Shape) {
  return fields({}, shape);
}

/** An object with required and optional fields. The server also keeps fields that are not listed. */
export function fields<Required extends z.ZodRawShape, Optional extends z.ZodRawShape = Record<never, never>>(
  required: Required,
  others = {} as Optional,
) {
  return z.object(others).partial().extend(required).meta({ 'x-kubernetes-preserve-unknown-fields': true });
}

export const text = z.string().min(1);
export const count = z.int32().min(0);
export const texts = z.array(text);
export const time = z.iso.datetime({ offset: true });
export const textMap = z.record(z.string(), z.string());
export const countOrPercent = z.union([z.int32(), z.string()]);
/** An object that is stored without validation. */
export const opaque = z.looseObject({});

/** A list whose entries are merged by a key. */
export function keyedBy<Item extends z.ZodType>(key: string, item: Item) {
  return z.array(item).meta({ 'x-kubernetes-list-type': 'map', 'x-kubernetes-list-map-keys': [key] });
}

/** Parses JSON that has the schema's form. Returns undefined for any other text. */
export function parseJson<T>(schema: z.ZodType<T>, json: string | undefined): T | undefined {
  try {
    return schema.parse(JSON.parse(json ?? ''));
  } catch {
    return undefined;
  }
}

/** Formats a time as RFC 3339 with whole seconds, as Kubernetes stores it. */
export function timestamp(time: number): string {
  return new Date(time).toISOString().replace(/\.\d+Z$/, 'Z');
}
