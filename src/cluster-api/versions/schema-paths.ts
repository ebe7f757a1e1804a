// The counterparts, for a schema, of the functions in json.ts.

import type { CrdSchema } from 'evenkeel';

export function propertyAt(schema: CrdSchema | undefined, path: readonly string[]): CrdSchema | undefined {
  return path.reduce((parent, key) => parent?.properties?.[key], schema);
}

export function withProperty(
  parent: CrdSchema | undefined,
  [key = '', ...rest]: readonly string[],
  schema: CrdSchema,
): CrdSchema {
  const child = rest.length === 0 ? schema : withProperty(parent?.properties?.[key], rest, schema);
  return { type: 'object', ...parent, properties: { ...parent?.properties, [key]: child } };
}

export function withoutProperty(parent: CrdSchema, [key = '', ...rest]: readonly string[]): CrdSchema {
  const { [key]: child, ...others } = parent.properties ?? {};
  if (!child) return parent;
  const remainder = rest.length > 0 ? withoutProperty(child, rest) : {};
  if (Object.keys(remainder.properties ?? {}).length > 0) return withProperty(parent, [key], remainder);
  return { ...parent, properties: others, required: parent.required?.filter((name) => name !== key) };
}
