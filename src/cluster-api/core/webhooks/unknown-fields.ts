import type { CrdSchema, Frozen } from 'evenkeel';

/** The paths in a value that its schema does not have. The server keeps such fields, so a misspelt one needs a warning. */
export function unknownFields(value: unknown, schema: Frozen<CrdSchema> | undefined, path: string): string[] {
  if (Array.isArray(value))
    return value.flatMap((item, index) => unknownFields(item, schema?.items, `${path}[${index}]`));
  const { properties = {} } = schema ?? {};
  if (typeof value !== 'object' || value === null || Object.keys(properties).length === 0) return [];
  return Object.entries(value).flatMap(([key, item]) =>
    Object.hasOwn(properties, key) ? unknownFields(item, properties[key], `${path}.${key}`) : `${path}.${key}`,
  );
}
