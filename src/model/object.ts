import { UsageError } from './errors.ts';
import type { Frozen } from './json.ts';

/** An entry of `metadata.ownerReferences`. */
export interface OwnerReference {
  apiVersion: string;
  kind: string;
  name: string;
  uid: string;
  controller?: boolean;
  blockOwnerDeletion?: boolean;
}

/** The metadata of a stored object. `managedFields` is left out: the runtime drops it to save memory. */
export interface ObjectMeta {
  name: string;
  namespace?: string;
  uid: string;
  resourceVersion: string;
  generateName?: string;
  generation?: number;
  creationTimestamp: string;
  deletionTimestamp?: string;
  deletionGracePeriodSeconds?: number;
  labels?: Record<string, string>;
  annotations?: Record<string, string>;
  ownerReferences?: OwnerReference[];
  finalizers?: string[];
}

/** What every stored object has, and all that a `metadataOnly` read gives. */
export interface KubeObject {
  apiVersion: string;
  kind: string;
  metadata: ObjectMeta;
}

/** An object of any kind, as the cache holds it. */
export type StoredObject = Frozen<KubeObject>;

/** Where an object lives. The namespace of a cluster-scoped object is the empty string. */
export interface ObjectName {
  readonly namespace: string;
  readonly name: string;
}

/** Tells objects apart: by the UID, or by kind and name if the server gives objects no UID. */
export function identityOf({ kind, metadata }: StoredObject): string {
  return metadata.uid || `${kind} ${idOf(metadata)}`;
}

export function nameOf({ metadata }: StoredObject): ObjectName {
  return { namespace: metadata.namespace ?? '', name: metadata.name };
}

/** `namespace/name`, or the name alone. No name holds a slash, so this is unique within a kind. */
export function idOf({ namespace, name }: { readonly namespace?: string; readonly name: string }): string {
  return namespace ? `${namespace}/${name}` : name;
}

export function nameFromId(id: string): ObjectName {
  const slash = id.indexOf('/');
  return { namespace: id.slice(0, Math.max(0, slash)), name: id.slice(slash + 1) };
}

/** Refuses text that no object can have as its name, because it would not stay one segment of a URL's path. */
export function checkSegment(what: string, text: unknown): asserts text is string {
  if (typeof text !== 'string' || text === '') throw new UsageError(`the ${what} is missing; it must be a string`);
  if (text === '.' || text === '..' || /[/%]|\p{Surrogate}/u.test(text)) {
    throw new UsageError(`${JSON.stringify(text)} is not a valid ${what}: it may not be . or .., or hold / or %`);
  }
}

export function isDeleting(object: StoredObject): boolean {
  return object.metadata.deletionTimestamp !== undefined;
}

const DIGITS = /^\d+$/;

/**
 * Orders two resource versions of one resource as numbers of any size. Gives NaN, which fails every comparison, when
 * a server uses versions that are not numbers.
 */
export function compareVersions(a: string, b: string): number {
  if (!DIGITS.test(a) || !DIGITS.test(b)) return Number.NaN;
  return a.length - b.length || (a < b ? -1 : a > b ? 1 : 0);
}

/** What the `scale` subresource of any kind holds. The server leaves out a count of 0. */
export interface ScaleObject extends KubeObject {
  spec: { replicas?: number };
  status: { replicas?: number; selector?: string };
}
