import { member } from '../model/json.ts';
import type { ManagedFields } from '../model/managed-fields.ts';
import type { KubeObject } from '../model/object.ts';
import { protocolError } from './http.ts';

/** An object as the server sent it, before the cache has trimmed and frozen it. */
export interface WireObject extends KubeObject {
  metadata: KubeObject['metadata'] & { managedFields?: ManagedFields[] };
}

/** Refuses whatever has no name, so that no Status or stray reply is ever taken for an object. */
export function wireObject(value: unknown): WireObject {
  if (typeof member(member(value, 'metadata'), 'name') !== 'string') throw protocolError('an object that has no name');
  return value as WireObject;
}

/** The `accept` header for whole objects or for their metadata. A server that cannot trim them may send them whole. */
export function accepting(metadataOnly: boolean | undefined, suffix: 'List' | '' = ''): { accept: string } {
  const partial = `application/json;as=PartialObjectMetadata${suffix};g=meta.k8s.io;v=v1,`;
  return { accept: `${metadataOnly ? partial : ''}application/json` };
}
