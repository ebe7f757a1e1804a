import { UsageError } from './errors.ts';
import type { Frozen } from './json.ts';
import { isKind, type Kind } from './kind.ts';
import type { KubeObject } from './object.ts';
import { checkOptions } from './options.ts';

/** A look-up for `list`. */
export interface Index<T = KubeObject> {
  readonly kind: Kind<T>;
  readonly values: (object: never) => readonly string[];
  readonly metadataOnly: boolean;
}

/**
 * A look-up for `list`: the values under which each object is found. The function must be pure, and defined once, not
 * in each run. With `metadataOnly` (default false) it sees only metadata, and the cache need hold no more.
 */
export function defineIndex<T>(kind: Kind<T>, values: (object: Frozen<T>) => readonly string[]): Index<T>;
export function defineIndex<T>(
  kind: Kind<T>,
  values: (object: Frozen<KubeObject>) => readonly string[],
  options: { readonly metadataOnly: true },
): Index<T>;
export function defineIndex<T>(kind: Kind<T>, values: Index['values'], options?: { metadataOnly: true }): Index<T> {
  checkOptions('defineIndex', options, ['metadataOnly']);
  if (!isKind(kind) || typeof values !== 'function') {
    throw new UsageError('defineIndex takes a kind, and a function from an object to an array of strings');
  }
  return Object.freeze({ kind, values, metadataOnly: options?.metadataOnly ?? false });
}
