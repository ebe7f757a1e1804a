import { formatLabels } from '../../model/selector.ts';
import { unstored } from '../lifecycle/commit.ts';
import { tracked, updateObject } from '../lifecycle/write.ts';
import { fieldSet, intersection } from '../ownership/field-set.ts';
import { readManagers } from '../ownership/managers.ts';
import { withManagedFields } from '../ownership/track.ts';
import { selectorAt } from '../resources/built-in/checks.ts';
import type { ScalePaths } from '../resources/resource.ts';
import { type ApiObject, at, numberAt, textAt, withValueAt } from '../schema/fields.ts';
import type { HttpResponse } from '../wire/exchange.ts';
import { invalid } from '../../validation/field-error.ts';
import { internalError, invalidObject } from '../wire/status.ts';
import { type Call, checkAddress, decodeInput, readBody, writeOf } from './call.ts';
import { applied, configurationIn, isApply, patched } from './patch.ts';
import { answerObject } from './present.ts';
import { checkUid } from './put.ts';
import { existing } from './read.ts';
import { SCALE } from './subresource-kinds.ts';

function scaleOf({ resource }: Call, paths: ScalePaths, object: ApiObject): ApiObject {
  const { name, namespace, uid, resourceVersion, creationTimestamp } = object.metadata;
  const selector =
    paths.selector &&
    (resource.custom ? textAt(object, paths.selector) : formatLabels(selectorAt(object, paths.selector) ?? []));
  return SCALE.decode({
    metadata: { name, namespace, uid, resourceVersion, creationTimestamp },
    spec: { replicas: numberAt(object, paths.replicas) },
    status: { replicas: numberAt(object, paths.statusReplicas), selector },
  });
}

function rescale(call: Call, paths: ScalePaths, old: ApiObject): ApiObject {
  const { request, resource } = call;
  const applies = request.method === 'PATCH' && isApply(call);
  const write = writeOf(call);
  let wanted: ApiObject;
  if (request.method === 'PUT') {
    wanted = decodeInput(call, SCALE, readBody(call, SCALE.schema));
    checkAddress(call, wanted);
  } else wanted = applies ? configurationIn(call, SCALE) : patched(call, SCALE, scaleOf(call, paths, old));
  checkUid(call, wanted.metadata.uid, old.metadata.uid);
  const before = scaleOf(call, paths, old);
  const { admission } = call.state;
  const asked = { ...before, spec: { replicas: numberAt(wanted, 'spec.replicas') } };
  const replicas = numberAt(admission.admit('default', write, asked, before), 'spec.replicas');
  if (replicas < 0 && !resource.custom) {
    throw invalidObject({ group: 'autoscaling', kind: 'Scale' }, call.name, [
      invalid('spec.replicas', replicas, 'must be greater than or equal to 0'),
    ]);
  }

  admission.admit('validate', write, { ...before, spec: { replicas } }, before);
  const { apiVersion, kind } = resource;
  const { resourceVersion = old.metadata.resourceVersion } = wanted.metadata;
  const base = applies
    ? { apiVersion, kind, metadata: { resourceVersion } }
    : { ...old, metadata: { ...old.metadata, resourceVersion } };
  const changed = withValueAt(base, paths.replicas, replicas);
  if (applies) return updateObject(write, old, applied(call, write, old, changed).object).object;
  // A Scale leaves out 0 replicas, so scaling to 0 removes the field and leaves it without an owner.
  const asScaled = (object: ApiObject): ApiObject =>
    withValueAt(object, paths.replicas, at(object, paths.replicas) || undefined) as ApiObject;
  const next = resource.decode(changed);
  // Updates are tracked only on an object that already has `managedFields`, so the field may stay without an owner.
  const field = fieldSet(paths.replicas);
  if (!readManagers(old.metadata.managedFields).some(({ fields }) => intersection(fields, field)))
    return updateObject(write, old, next).object;
  return updateObject(
    write,
    old,
    withManagedFields(next, tracked(write, asScaled(next), asScaled(old)).metadata.managedFields),
  ).object;
}

/** GET, PUT or PATCH of an object's Scale. */
export function scale(call: Call, paths: ScalePaths): HttpResponse {
  const old = existing(call).object;
  const isRead = call.request.method === 'GET';
  if (isRead && at(old, paths.replicas) === undefined)
    throw internalError(`the spec replicas field ".${paths.replicas}" does not exist`);
  const scaled = scaleOf(call, paths, isRead ? old : rescale(call, paths, old));
  // A Scale has no columns of its own.
  return answerObject({ ...call, form: { ...call.form, as: '' } }, 200, unstored(scaled, SCALE));
}
