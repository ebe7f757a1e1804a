import { UsageError } from '../errors.ts';

/** Refuses a field or an option. `defineResource` puts the kind in front. */
export function refuse(place: string, cause: string, remedy: string): never {
  throw new UsageError(`${place} ${cause}; ${remedy}`);
}

/** The path of a field as people write it: `spec.image`, `spec.ports[0]` or `spec.labels["a.b/c"]`. */
export function childPath(parent: string, key: PropertyKey): string {
  if (typeof key === 'number') return `${parent}[${key}]`;
  const name = String(key);
  return /^[\w-]{1,128}$/.test(name) ? `${parent}.${name}` : `${parent}[${JSON.stringify(name.slice(0, 128))}]`;
}
