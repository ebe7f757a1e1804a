import { deepEqual, type JsonObject } from '../../../model/json.ts';
import { type ApiObject, at, recordAt, textAt, textsAt, withValueAt } from '../../schema/fields.ts';
import { type FieldError, forbidden, invalid, required, unsupported } from '../../../validation/field-error.ts';
import { refused } from '../../wire/status.ts';
import { named } from '../metadata.ts';
import { checkSubdomain } from '../names.ts';
import type { Admission, Strategy } from '../resource.ts';
import { amountAt, validateSelector } from './checks.ts';

const ACCESS_MODES = ['ReadOnlyMany', 'ReadWriteMany', 'ReadWriteOnce', 'ReadWriteOncePod'];
const CLASSES = 'storageclasses.storage.k8s.io';
const DEFAULT_CLASS = 'storageclass.kubernetes.io/is-default-class';
/** The finalizer that keeps a claim while a Pod uses it. Only the stand-in removes it, so it is added only with that. */
export const PROTECTION = 'kubernetes.io/pvc-protection';
/** The path of the size that a claim asks for. */
export const REQUEST = 'spec.resources.requests.storage';

/** Checks the spec of a claim or of a claim template. `path` is that of the spec, for messages. */
export function* validateClaimSpec(claim: JsonObject, path: string): Iterable<FieldError> {
  const modes = textsAt(claim, 'spec.accessModes');
  if (modes.length === 0) yield required(`${path}.accessModes`, 'at least 1 access mode is required');
  for (const mode of modes)
    if (!ACCESS_MODES.includes(mode)) yield unsupported(`${path}.accessModes`, mode, ACCESS_MODES);
  if (modes.includes('ReadWriteOncePod') && modes.some((mode) => ACCESS_MODES.slice(0, -1).includes(mode)))
    yield forbidden(`${path}.accessModes`, 'may not use ReadWriteOncePod with other access modes');
  for (const error of validateSelector(claim, 'spec.selector'))
    yield { ...error, field: path + error.field.slice('spec'.length) };
  if (at(claim, REQUEST) === undefined) yield required(`${path}.resources[storage]`);
  else if (amountAt(claim, REQUEST) <= 0n)
    yield invalid(`${path}.resources[storage]`, at(claim, REQUEST), 'must be greater than zero');
  const className = textAt(claim, 'spec.storageClassName');
  if (className) yield* named(`${path}.storageClassName`, className, checkSubdomain);
}

function* validateChange(claim: ApiObject, old: ApiObject): Iterable<FieldError> {
  const changeable = [
    ...(at(old, 'spec.volumeName') ? [] : ['spec.volumeName']),
    ...(at(old, 'spec.storageClassName') === undefined ? ['spec.storageClassName'] : []),
    ...(at(old, 'status.phase') === 'Bound' || amountAt(claim, REQUEST) === amountAt(old, REQUEST) ? [REQUEST] : []),
    ...(at(old, 'status.phase') === 'Bound' ? ['spec.volumeAttributesClassName'] : []),
  ];
  const fixed = (of: JsonObject): unknown =>
    changeable.reduce((rest, path) => withValueAt(rest, path, undefined), of).spec;
  if (!deepEqual(fixed(claim), fixed(old))) {
    const why =
      'spec is immutable after creation except resources.requests and volumeAttributesClassName for bound claims';
    yield forbidden('spec', why);
  }
  // A request that has not been met may be lowered, to recover from an expansion that failed.
  const size = amountAt(claim, REQUEST);
  if (size < amountAt(old, REQUEST) && size <= amountAt(old, 'status.capacity.storage'))
    yield forbidden(REQUEST, 'field can not be less than status.capacity');
  if (at(claim, 'spec.volumeMode') !== at(old, 'spec.volumeMode'))
    yield invalid('volumeMode', at(claim, 'spec.volumeMode'), 'field is immutable');
}

/** The StorageClass that a claim gets if it names none: the newest that is marked as the default. */
function defaultClassOf(classes: readonly ApiObject[]): ApiObject | undefined {
  const created = ({ metadata }: ApiObject): number => Date.parse(metadata.creationTimestamp ?? '');
  return classes
    .filter(({ metadata }) => metadata.annotations?.[DEFAULT_CLASS] === 'true')
    .sort((a, b) => created(b) - created(a))[0];
}

/** Does the work of the admission plugin PersistentVolumeClaimResize. */
function admitGrowth(claim: ApiObject, old: ApiObject, { all, provisionsClaims }: Admission): void {
  const className = at(claim, 'spec.storageClassName');
  const storageClass = all(CLASSES).find(({ metadata }) => metadata.name === className);
  const refuse = (why: string): Error =>
    refused({ group: '', kind: claim.kind, plural: 'persistentvolumeclaims' }, claim.metadata.name ?? '', why);
  if (at(old, 'status.phase') !== 'Bound') throw refuse('Only bound persistent volume claims can be expanded');
  // The stand-in provisions for a class that does not exist, and its volumes can grow.
  const canGrow = storageClass ? storageClass.allowVolumeExpansion : provisionsClaims && className !== '';
  if (!canGrow || className !== at(old, 'spec.storageClassName')) {
    throw refuse(
      'only dynamically provisioned pvc can be resized and the storageclass that provisions the pvc must support resize',
    );
  }
}

/** PersistentVolumeClaims. */
export const CLAIM_RULES: Strategy = {
  returnsDeleted: true,
  prepare(claim, { old, all, provisionsClaims }) {
    if (!old && provisionsClaims)
      claim.metadata.finalizers = [...new Set([...(claim.metadata.finalizers ?? []), PROTECTION])];
    const name = old ? undefined : defaultClassOf(all(CLASSES))?.metadata.name;
    if (name) recordAt(claim, 'spec').storageClassName ??= name;
  },
  *validate(claim, admission) {
    const { old, subresource } = admission;
    if (subresource) return;
    const errors = [...validateClaimSpec(claim, 'spec'), ...(old ? validateChange(claim, old) : [])];
    yield* errors;
    if (old && errors.length === 0 && amountAt(claim, REQUEST) > amountAt(old, REQUEST))
      admitGrowth(claim, old, admission);
  },
};
