import { isList, isRecord, member } from '../model/json.ts';
import type { KubeObject } from '../model/object.ts';
import { protocolError } from './http.ts';
import { ManagedText, type Managers } from './managed-text.ts';

/** An object as the server sent it, before the cache has trimmed and frozen it. */
export interface WireObject extends KubeObject {
  metadata: KubeObject['metadata'] & { managedFields?: Managers };
}

const isText = (value: unknown): boolean => typeof value === 'string';
const isTextMap = (value: unknown): boolean => isRecord(value) && Object.values(value).every(isText);
const isListOf = (fits: (item: unknown) => boolean) => (value: unknown) => isList(value) && value.every(fits);

/**
 * The metadata fields that the runtime itself reads outside any run. A wrong type there would crash the process, so
 * they are checked.
 */
const SHAPES = Object.entries({
  namespace: isText,
  generateName: isText,
  uid: isText,
  resourceVersion: isText,
  labels: isTextMap,
  annotations: isRecord,
  finalizers: isListOf(isText),
  ownerReferences: isListOf(isRecord),
  managedFields: (value: unknown) => value instanceof ManagedText || isListOf(isRecord)(value),
});

/** Checks that a reply is an object with a name and well-typed metadata, so that a Status is never cached as one. */
export function wireObject(value: unknown): WireObject {
  const metadata = member(value, 'metadata');
  if (!isRecord(metadata) || !isText(metadata.name)) throw protocolError('an object that has no name');
  for (const [field, fits] of SHAPES) {
    const given = metadata[field];
    if (given === null) delete metadata[field];
    else if (given !== undefined && !fits(given)) throw protocolError(`an object whose metadata.${field} is garbled`);
  }
  return value as WireObject;
}

/**
 * The `accept` header for whole objects or for PartialObjectMetadata. A server without the latter sends whole objects.
 */
export function accepting(metadataOnly: boolean | undefined, suffix: 'List' | '' = ''): { accept: string } {
  const partial = `application/json;as=PartialObjectMetadata${suffix};g=meta.k8s.io;v=v1,`;
  return { accept: `${metadataOnly ? partial : ''}application/json` };
}
