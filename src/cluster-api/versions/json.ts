export type Fields = Readonly<Record<string, unknown>>;

export function isFields(value: unknown): value is Fields {
  return typeof value === 'object' && value !== null && !Array.isArray(value);
}

export function isList(value: unknown): value is readonly unknown[] {
  return Array.isArray(value);
}

export function isEmpty(value: unknown): boolean {
  return typeof value === 'object' ? Object.keys(value ?? {}).length === 0 : value === undefined || value === '';
}

export function valueAt(value: unknown, path: readonly string[]): unknown {
  return path.reduce(
    (parent, key) => (isFields(parent) && Object.hasOwn(parent, key) ? parent[key] : undefined),
    value,
  );
}

/** A copy with a value at a path. Parents are created as needed. */
export function withValue(parent: unknown, [key = '', ...rest]: readonly string[], value: unknown): Fields {
  const child = rest.length === 0 ? value : withValue(valueAt(parent, [key]), rest, value);
  return { ...(isFields(parent) && parent), [key]: child };
}

/** A copy without the value at a path, and without the parents that are then empty. */
export function withoutValue(parent: Fields, [key = '', ...rest]: readonly string[]): Fields {
  if (!Object.hasOwn(parent, key)) return parent;
  const { [key]: child, ...others } = parent;
  if (rest.length === 0) return others;
  const remainder = isFields(child) ? withoutValue(child, rest) : child;
  return isEmpty(remainder) ? others : { ...parent, [key]: remainder };
}

/** Maps the values of an object, and leaves out those that become `undefined`. */
export function mapFields(fields: Fields, map: (value: unknown, key: string) => unknown): Fields {
  const entries = Object.entries(fields).map(([key, value]) => [key, map(value, key)] as const);
  return Object.fromEntries(entries.filter(([, value]) => value !== undefined));
}
