import { UsageError } from './errors.ts';
import type { Frozen } from './json.ts';
import type { KubeObject } from './object.ts';

/** Names a kind of object, and carries the type of its objects. */
export interface Kind<T = KubeObject> {
  readonly apiVersion: string;
  readonly kind: string;
  /** Holds the type for the compiler; it is never set. */
  readonly '~object'?: T;
}

/** The type of a kind's objects, as a reconciler gets them: `ObjectOf<typeof Website>`. `Draft` makes it writable. */
export type ObjectOf<K> = K extends Kind<infer T> ? Frozen<T> : never;

/** A kind that a server serves, as its discovery describes it. It can be passed wherever a kind is expected. */
export interface ServedKind extends Kind {
  /** The empty string for the core group. */
  readonly group: string;
  readonly plural: string;
  readonly shortNames: readonly string[];
  readonly namespaced: boolean;
  readonly verbs: readonly string[];
  /** The kind that each subresource takes, by its name. */
  readonly subresources: Readonly<Record<string, Kind>>;
}

/**
 * A kind that someone else defines. Its plural and scope come from discovery, and two calls with equal arguments name
 * the same kind. `T` gives the fields beside `apiVersion`, `kind` and `metadata`; the default is none.
 */
export function kind<T = unknown>(apiVersion: string, name: string): Kind<KubeObject & T> {
  if (typeof apiVersion !== 'string' || typeof name !== 'string' || apiVersion === '' || name === '') {
    throw new UsageError(`kind() takes an apiVersion and a kind, as in kind('apps/v1', 'Deployment')`);
  }
  return Object.freeze({ apiVersion, kind: name });
}

export function isKind(value: unknown): value is Kind {
  const candidate = value as Partial<Kind> | null | undefined;
  return typeof candidate?.apiVersion === 'string' && typeof candidate.kind === 'string';
}

/** Equal for two values that name the same kind at the same version. */
export function kindId({ apiVersion, kind: name }: Kind<unknown>): string {
  return `${apiVersion}/${name}`;
}

export function groupOf(apiVersion: string): string {
  return apiVersion.slice(0, Math.max(0, apiVersion.indexOf('/')));
}

/** `Deployment.apps`, or `Pod`: equal for all versions of a kind. */
export function groupKind({ apiVersion, kind: name }: Kind<unknown>): string {
  const group = groupOf(apiVersion);
  return group ? `${name}.${group}` : name;
}

export function isSecret({ apiVersion, kind: name }: Kind<unknown>): boolean {
  return name === 'Secret' && apiVersion === 'v1';
}
