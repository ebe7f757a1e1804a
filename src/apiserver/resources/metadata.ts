import { deepEqual } from '../../model/json.ts';
import { type ApiObject, at, type Metadata } from '../schema/fields.ts';
import { type FieldError, forbidden, invalid, required, tooLong } from '../../validation/field-error.ts';
import { checkLabelValue, checkQualifiedName, checkSubdomain, type NameCheck } from './names.ts';
import type { Resource } from './resource.ts';

const MAX_ANNOTATIONS = 256 * 1024;
const STANDARD_FINALIZERS = ['kubernetes', 'orphan', 'foregroundDeletion'];

/** One error for each thing that is wrong with a name. */
export function named(field: string, name: string, check: NameCheck): FieldError[] {
  return check(name).map((problem) => invalid(field, name, problem));
}

/** An error for each of these paths whose value has changed. */
export function immutable(object: ApiObject, old: ApiObject | undefined, ...paths: string[]): FieldError[] {
  const changed = old ? paths.filter((path) => !deepEqual(at(object, path), at(old, path))) : [];
  return changed.map((path) => invalid(path, at(object, path), 'field is immutable'));
}

/** Returns the validation errors of a map of labels. */
export function* validateLabels(field: string, labels: object = {}): Iterable<FieldError> {
  for (const [key, value] of Object.entries(labels)) {
    yield* named(field, key, checkQualifiedName);
    yield* named(field, String(value), checkLabelValue);
  }
}

/** Returns the validation errors of a map of annotations. */
export function* validateAnnotations(field: string, annotations: object): Iterable<FieldError> {
  let size = 0;
  for (const [key, value] of Object.entries(annotations)) {
    yield* named(field, key, (text) => checkQualifiedName(text.toLowerCase()));
    size += key.length + Buffer.byteLength(String(value));
  }
  if (size > MAX_ANNOTATIONS) yield tooLong(field, MAX_ANNOTATIONS);
}

/** Returns the validation errors of the metadata of an object of any kind. */
export function* validateMetadata(
  resource: Resource,
  object: ApiObject,
  old: ApiObject | undefined,
): Iterable<FieldError> {
  const { name, generateName, labels, annotations = {}, finalizers = [] } = object.metadata;
  if (old) yield* validateChange(object, old);
  else {
    const check = resource.rules.checkName ?? checkSubdomain;
    if (generateName) yield* named('metadata.generateName', generateName, (prefix) => check(prefix.replace(/-$/, 'a')));
    yield* name ? named('metadata.name', name, check) : [required('metadata.name', 'name or generateName is required')];
  }
  yield* validateLabels('metadata.labels', labels);
  yield* validateAnnotations('metadata.annotations', annotations);
  yield* validateOwners(object.metadata);
  for (const [index, finalizer] of finalizers.entries()) {
    yield* named('metadata.finalizers', finalizer, checkQualifiedName);
    if (
      ['', 'apps', 'batch'].includes(resource.group) &&
      !finalizer.includes('/') &&
      !STANDARD_FINALIZERS.includes(finalizer)
    ) {
      yield invalid(
        `metadata.finalizers[${index}]`,
        finalizer,
        'name is neither a standard finalizer name nor is it fully qualified',
      );
    }
  }
  if (finalizers.includes('orphan') && finalizers.includes('foregroundDeletion')) {
    yield invalid('metadata.finalizers', finalizers, 'finalizer orphan and foregroundDeletion cannot be both set');
  }
}

function* validateChange(object: ApiObject, old: ApiObject): Iterable<FieldError> {
  if (old.metadata.deletionTimestamp) {
    const added = (object.metadata.finalizers ?? []).filter(
      (finalizer) => !old.metadata.finalizers?.includes(finalizer),
    );
    const names = added.sort().map((finalizer) => JSON.stringify(finalizer));
    if (added.length > 0) {
      yield forbidden(
        'metadata.finalizers',
        `no new finalizers can be added if the object is being deleted, found new finalizers []string{${names.join(', ')}}`,
      );
    }
  }
  yield* immutable(object, old, 'metadata.uid', 'metadata.deletionTimestamp', 'metadata.deletionGracePeriodSeconds');
}

function* validateOwners({ ownerReferences = [] }: Metadata): Iterable<FieldError> {
  const field = 'metadata.ownerReferences';
  let controller: string | undefined;
  for (const owner of ownerReferences) {
    if (!/^(?:[^/]*\/)?[^/]+$/.test(owner.apiVersion))
      yield invalid(`${field}.apiVersion`, owner.apiVersion, 'version must not be empty');
    for (const key of ['kind', 'name', 'uid'] as const)
      if (!owner[key]) yield invalid(`${field}.${key}`, '', 'must not be empty');
    if (owner.apiVersion === 'v1' && owner.kind === 'Event')
      yield invalid(field, owner, '/v1, Kind=Event is disallowed from being an owner');
    if (!owner.controller) continue;
    const self = `${owner.kind}/${owner.name}`;
    if (controller) {
      yield invalid(
        field,
        ownerReferences,
        `Only one reference can have Controller set to true. Found "true" in references for ${controller} and ${self}`,
      );
    }
    controller ??= self;
  }
}
