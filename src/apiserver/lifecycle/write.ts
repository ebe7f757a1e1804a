import type { Phase } from '../../manager/webhooks/define-webhook.ts';
import { timestamp } from '../../model/clock.ts';
import { deepEqual } from '../../model/json.ts';
import { canonicalJson } from '../../model/json-text.ts';
import { trackUpdate, withManagedFields, type Writer } from '../ownership/track.ts';
import { KINDS } from '../resources/built-in/built-in.ts';
import { validateMetadata } from '../resources/metadata.ts';
import type { Admission, Resource } from '../resources/resource.ts';
import { type ApiObject, at, withValueAt } from '../schema/fields.ts';
import type { State } from '../state.ts';
import type { Stored } from '../storage/collection.ts';
import { invalid } from '../../validation/field-error.ts';
import { alreadyExists, conflict, invalidObject, notFound, refused } from '../wire/status.ts';
import { type Commit, commit, erase, load, unstored } from './commit.ts';
import { newName, newUid } from './identity.ts';

/** One write, by a client or by the server itself. */
export interface Write extends Commit {
  readonly state: State;
  readonly resource: Resource;
  readonly subresource: string;
  readonly manager: string;
  readonly dryRun: boolean;
  /** Reports input that this server accepts but, unlike kube-apiserver, does not act on. */
  readonly report: (message: string) => void;
  /** Gives the client a warning. */
  readonly warn?: (message: string) => void;
}

const NAME_ATTEMPTS = 8;
const MODIFIED = 'the object has been modified; please apply your changes to the latest version and try again';

/** The author of a write, as `managedFields` records it. */
export function writerOf({ state, resource, subresource, manager }: Write): Writer {
  const { apiVersion, schema, ignored } = resource;
  // A real server records no time for a write to a Scale.
  const time = subresource === 'scale' ? undefined : timestamp(state.clock.now());
  return {
    name: manager,
    apiVersion,
    subresource,
    time,
    schema,
    ignored: subresource === 'status' ? ignored.status : ignored.main,
  };
}

/** Updates `managedFields` for a create, an update or a patch. An apply has already done so. */
export function tracked(write: Write, object: ApiObject, old?: ApiObject): ApiObject {
  return withManagedFields(object, trackUpdate(old ?? write.resource.empty, object, writerOf(write)));
}

/** Creates a freshly decoded object, which it takes over. */
export function createObject(write: Write, proposed: ApiObject): Stored {
  const { state, resource } = write;
  const object = admitted('default', write, proposed);
  const { metadata } = object;
  const existing = (): Stored | undefined => load(state, resource, metadata.namespace ?? '', metadata.name ?? '');
  checkNamespaceAndCrd(write, object);
  if (!metadata.name && metadata.generateName) {
    for (let n = 0; n < NAME_ATTEMPTS && (n === 0 || existing()); n++)
      metadata.name = newName(metadata.generateName, state.random);
  }
  metadata.uid = newUid(state.random);
  metadata.creationTimestamp = timestamp(state.clock.now());
  metadata.deletionTimestamp = metadata.deletionGracePeriodSeconds = undefined;
  if (resource.rules.generation) metadata.generation = 1;
  if (resource.subresources.includes('status') && !resource.rules.createsWithStatus)
    object.status = resource.empty.status;

  const admission = prepare(write, object, undefined);
  validate(resource, object, admission);
  admitted('validate', write, object);
  const taken = existing();
  if (taken) throw alreadyExists(resource, metadata.name ?? '', taken.object.metadata.deletionTimestamp !== undefined);
  return commit(state, resource, object, write);
}

/** Refuses an object whose namespace or CRD is absent or terminating. */
function checkNamespaceAndCrd({ state, resource }: Write, { metadata }: ApiObject): void {
  const { namespace, name = metadata.generateName ?? '' } = metadata;
  if (resource.custom && load(state, KINDS.definitions, '', resource.id)?.object.metadata.deletionTimestamp) {
    throw refused(resource, name, 'create not allowed while custom resource definition is terminating');
  }
  if (!namespace) return;
  const home = load(state, KINDS.namespaces, '', namespace);
  if (!home) throw notFound(KINDS.namespaces, namespace);
  if (!home.object.metadata.deletionTimestamp) return;
  const cause = {
    reason: 'NamespaceTerminating',
    message: `namespace ${namespace} is being terminated`,
    field: 'metadata.namespace',
  };
  throw refused(
    resource,
    name,
    `unable to create new content in namespace ${namespace} because it is being terminated`,
    [cause],
  );
}

/** Replaces an object with a freshly decoded one, which it takes over. Removing the last finalizer deletes it. */
export function updateObject(write: Write, old: ApiObject, proposed: ApiObject): Stored {
  const { state, resource } = write;
  const { name = '', resourceVersion } = old.metadata;
  if (!proposed.metadata.resourceVersion && resource.rules.updateNeedsVersion) {
    const cause = invalid('metadata.resourceVersion', 0, 'must be specified for an update');
    throw invalidObject({ group: resource.group, kind: resource.plural }, name, [cause]);
  }
  if ((proposed.metadata.resourceVersion ?? resourceVersion) !== resourceVersion)
    throw conflict(resource, name, MODIFIED);

  const object = resetProtectedFields(write, old, admitted('default', write, proposed, old));
  const { metadata } = object;
  metadata.resourceVersion = resourceVersion;
  metadata.uid ??= old.metadata.uid;
  metadata.creationTimestamp = old.metadata.creationTimestamp;
  metadata.deletionTimestamp = old.metadata.deletionTimestamp ?? metadata.deletionTimestamp;
  metadata.deletionGracePeriodSeconds ??= old.metadata.deletionGracePeriodSeconds;
  const admission = prepare(write, object, old);
  const isNewGeneration = write.subresource !== 'status' && changesGeneration(resource, old, object);
  metadata.generation = isNewGeneration ? (old.metadata.generation ?? 0) + 1 : old.metadata.generation;
  validate(resource, object, admission);
  admitted('validate', write, object, old);

  const isDue = old.metadata.deletionTimestamp && !old.metadata.deletionGracePeriodSeconds;
  if (!isDue || metadata.finalizers || resource.rules.isHeld?.(object)) return commit(state, resource, object, write);
  if (!write.dryRun) erase(state, resource, old);
  return unstored(object, resource);
}

function admitted(phase: Phase, write: Write, object: ApiObject, old?: ApiObject): ApiObject {
  // Webhooks see a write to the scale as a Scale.
  if (write.subresource === 'scale') return object;
  if (phase === 'validate') validateAtCurrentVersion(write, object, old);
  const result = write.state.admission.admit(phase, write, object, old);
  return result === object ? object : write.resource.decode(result);
}

/** Does the work of the webhook that holds writes at an older version to the current version's CEL rules. */
function validateAtCurrentVersion(write: Write, object: ApiObject, old: ApiObject | undefined): void {
  const { state, resource } = write;
  const { extensions } = state.compilers;
  const apiVersion = resource.custom ? extensions.rulesVersionFor(resource) : undefined;
  const current = state.registry.custom(resource.id)?.served.find((each) => each.apiVersion === apiVersion);
  if (!current || current === resource) return;
  const converted = (each: ApiObject): ApiObject =>
    current.decode(extensions.convert(each, current.apiVersion, state.store));
  const next = converted(object);
  validate(current, next, prepare({ ...write, resource: current }, next, old && converted(old)));
}

/**
 * Resets the fields that this endpoint cannot change, such as the spec in a status update. The result has its own copy
 * of the metadata.
 */
function resetProtectedFields({ resource, subresource }: Write, old: ApiObject, object: ApiObject): ApiObject {
  const { managedFields } = object.metadata;
  if (subresource !== 'status')
    return resource.subresources.includes('status') ? { ...object, status: old.status } : object;
  const restore = (result: ApiObject, path: string): ApiObject => withValueAt(result, path, at(old, path)) as ApiObject;
  const confined = resource.custom
    ? { ...old, status: object.status }
    : ['spec', ...(resource.rules.statusIgnores ?? [])].reduce(restore, object);
  return withManagedFields(confined, managedFields);
}

function changesGeneration({ rules: { generation } }: Resource, old: ApiObject, object: ApiObject): boolean {
  if (!generation) return false;
  const paths = generation === true ? [] : generation;
  return (
    !deepEqual({ ...old, metadata: undefined }, { ...object, metadata: undefined }) ||
    paths.some((path) => !deepEqual(at(old, path), at(object, path)))
  );
}

function prepare(
  { state, resource, subresource, report }: Write,
  object: ApiObject,
  old: ApiObject | undefined,
): Admission {
  const { random, compilers, store } = state;
  const admission = {
    old,
    subresource,
    random,
    compilers,
    report,
    isClaimed: (claim: string) => store.claims.has(claim),
    all: (id: string) => store.collection(id).objectsIn(''),
    callsWebhooks: state.conversions !== undefined,
    provisionsClaims: state.standIns.has(KINDS.claims),
  };
  const { metadata } = object;
  metadata.selfLink = undefined;
  const owners = new Map(metadata.ownerReferences?.map((owner) => [canonicalJson(owner), owner]));
  if (owners.size < (metadata.ownerReferences?.length ?? 0)) {
    report('metadata.ownerReferences has an entry twice, and only one is kept');
    metadata.ownerReferences = [...owners.values()];
  }
  resource.rules.prepare?.(object, admission);
  return admission;
}

function validate(resource: Resource, object: ApiObject, admission: Admission): void {
  const errors = [
    ...validateMetadata(resource, object, admission.old),
    ...(resource.rules.validate?.(object, admission) ?? []),
  ];
  if (errors.length > 0) throw invalidObject(resource, object.metadata.name ?? '', errors);
}

/** A write that the server makes itself, on behalf of a component that a real cluster would have. */
export function writeAs(
  state: State,
  manager: string,
  resource: Resource,
  subresource: string,
  old: ApiObject,
  next: ApiObject,
): Stored {
  const write = { state, resource, subresource, manager, dryRun: false, report: state.warn };
  return updateObject(write, old, tracked(write, resource.decode(next), old));
}
