// The objects that a topology reads and makes, as plain data.

import type { Frozen, KubeObject, OwnerReference } from 'evenkeel';
import type { Reference } from '../api/parts.ts';
import { groupOf } from '../core/common/metadata.ts';

export type TextMap = Readonly<Record<string, string>>;
export type Fields = Readonly<Record<string, unknown>>;

export interface Metadata {
  readonly labels?: TextMap | undefined;
  readonly annotations?: TextMap | undefined;
}

/** An object that is to be applied, or one of a class's templates. */
export interface Desired {
  readonly apiVersion: string;
  readonly kind: string;
  readonly metadata: Metadata & {
    readonly name: string;
    readonly namespace?: string | undefined;
    readonly generateName?: string | undefined;
    readonly ownerReferences?: readonly OwnerReference[];
  };
  readonly spec?: Fields | undefined;
}

export interface Template extends Desired {
  readonly spec?: { readonly template?: { readonly metadata?: Metadata; readonly spec?: Fields } } | undefined;
}

/** A stored object, without what changes all the time. */
export type Existing<T = Frozen<KubeObject & { spec?: Fields }>> = Omit<T, 'status'>;

/** For `select`: a change of status wakes nobody. */
export function withoutStatus<T extends Frozen<KubeObject>>(object: T): Existing<T> {
  const { status: _, ...rest } = object as T & { status?: unknown };
  return { ...rest, metadata: { ...object.metadata, resourceVersion: '' } } as Existing<T>;
}

export function referenceFor(object: Pick<Desired, 'apiVersion' | 'kind'>, name: string): Reference {
  return { apiGroup: groupOf(object), kind: object.kind, name };
}

/** Later maps win. The result is undefined if it would be empty. */
export function merged(...maps: readonly (TextMap | undefined)[]): TextMap | undefined {
  return unlessEmpty(Object.assign({}, ...maps) as TextMap);
}

/** Drops the undefined fields, and gives undefined if none is left. Upstream's CRDs refuse most empty objects. */
export function unlessEmpty<T extends object>(fields: T | undefined): T | undefined {
  const entries = Object.entries(fields ?? {}).filter(([, value]) => value !== undefined);
  return entries.length > 0 ? (Object.fromEntries(entries) as T) : undefined;
}

export function without(map: TextMap | undefined, keys: readonly string[]): TextMap | undefined {
  return unlessEmpty(Object.fromEntries(Object.entries(map ?? {}).filter(([key]) => !keys.includes(key))));
}

/** Annotations that describe the object that has them, and are never passed on. */
export const NOT_PASSED_ON = ['kubectl.kubernetes.io/last-applied-configuration', 'cluster.x-k8s.io/conversion-data'];

export function isFields(value: unknown): value is Fields {
  return typeof value === 'object' && value !== null && !Array.isArray(value);
}

/** The value at a path of field names and list indices. */
export function valueAt(root: unknown, path: readonly (string | number)[]): unknown {
  return path.reduce<unknown>(
    (value, key) =>
      typeof value === 'object' && value !== null && Object.hasOwn(value, key) ? (value as Fields)[key] : undefined,
    root,
  );
}

/** A copy with the value at a path. An undefined value changes nothing. */
export function withValueAt(root: unknown, [key, ...rest]: readonly string[], value: unknown): unknown {
  if (value === undefined) return root;
  if (key === undefined) return value;
  return { ...(isFields(root) ? root : {}), [key]: withValueAt(valueAt(root, [key]), rest, value) };
}
