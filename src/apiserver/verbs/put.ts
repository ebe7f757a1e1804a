import { load } from '../lifecycle/commit.ts';
import { createObject, tracked, updateObject } from '../lifecycle/write.ts';
import type { ApiObject } from '../schema/fields.ts';
import type { HttpResponse } from '../wire/exchange.ts';
import { conflict, notFound, unclassified } from '../wire/status.ts';
import { type Call, checkAddress, decodeInput, readBody, writeOf } from './call.ts';
import { answerObject } from './present.ts';

function objectIn(call: Call): ApiObject {
  const object = decodeInput(call, call.resource, readBody(call, call.resource.schema));
  checkAddress(call, object);
  return object;
}

/** POST to a collection. */
export function create(call: Call): HttpResponse {
  const write = writeOf(call);
  const object = objectIn(call);
  const { metadata } = object;
  if (Number(metadata.resourceVersion) > 0)
    throw unclassified('resourceVersion should not be set on objects to be created');
  metadata.deletionTimestamp = metadata.deletionGracePeriodSeconds = undefined;
  return answerObject(call, 201, createObject(write, tracked(write, object)));
}

/** Refuses a replacement that was read from another object of the same name. */
export function checkUid({ resource, namespace, name }: Call, wanted: string | undefined, found = ''): void {
  if (!wanted || wanted === found) return;
  const key = ['/registry', resource.custom ? resource.group : '', resource.plural, namespace, name]
    .filter(Boolean)
    .join('/');
  const why = `Precondition failed: UID in precondition: ${wanted}, UID in object meta: ${found}`;
  throw conflict(
    resource,
    name,
    `StorageError: invalid object, Code: 4, Key: ${key}, ResourceVersion: 0, AdditionalErrorMsg: ${why}`,
  );
}

/** PUT of an object or of its status. */
export function replace(call: Call): HttpResponse {
  const { state, resource, namespace, name, subresource } = call;
  const write = writeOf(call);
  const object = objectIn(call);
  const old = load(state, resource, namespace, name)?.object;
  if (!old && (subresource || !resource.rules.createsOnUpdate)) throw notFound(resource, name);
  checkUid(call, object.metadata.uid, old?.metadata.uid);
  if (!old) return answerObject(call, 201, createObject(write, tracked(write, object)));
  return answerObject(call, 200, updateObject(write, old, tracked(write, object, old)));
}
