import { member } from '../../model/json.ts';
import { canonicalJson, parseExactJson } from '../../model/json-text.ts';
import type { ApiObject } from '../schema/fields.ts';
import type { Schema } from '../../validation/schema.ts';
import { claimedFields, compare } from './compare.ts';
import { difference, type Fields, union } from './field-set.ts';

const ANNOTATION = 'kubectl.kubernetes.io/last-applied-configuration';

/**
 * The fields that a client-side `kubectl apply` set and nobody has changed since. A server-side apply takes them over
 * without a conflict.
 */
export function appliedByKubectl(live: ApiObject, schema: Schema): Fields {
  let last: unknown;
  try {
    last = parseExactJson(live.metadata.annotations?.[ANNOTATION] ?? '');
  } catch {
    return undefined;
  }
  const { written, removed } = compare(last, live, schema);
  return difference(claimedFields(last, schema), union(written, removed));
}

/** Keeps the annotation of a client-side `kubectl apply` current, so that a user can go back to that. */
export function withLastApplied(object: ApiObject, applied: ApiObject): ApiObject {
  if (!member(object.metadata.annotations, ANNOTATION)) return object;
  const { [ANNOTATION]: _, ...others } = applied.metadata.annotations ?? {};
  const recorded = {
    ...applied,
    metadata: { ...applied.metadata, annotations: applied.metadata.annotations && others },
  };
  const annotations = { ...object.metadata.annotations, [ANNOTATION]: `${canonicalJson(recorded)}\n` };
  return { ...object, metadata: { ...object.metadata, annotations } };
}
