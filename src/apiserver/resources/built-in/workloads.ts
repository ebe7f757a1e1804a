import { deepEqual, type JsonObject } from '../../../model/json.ts';
import { matchesLabels } from '../../../model/selector.ts';
import { type ApiObject, at, numberAt, recordAt, recordsAt, textAt } from '../../schema/fields.ts';
import { type FieldError, forbidden, invalid, required, unsupported } from '../../../validation/field-error.ts';
import { immutable, named } from '../metadata.ts';
import { checkDnsLabel } from '../names.ts';
import type { Admission, Strategy } from '../resource.ts';
import { nonNegative, numberIn, selectorAt, validateCountOrPercent, validateSelector } from './checks.ts';
import { validateClaimSpec } from './claims.ts';
import { TEMPLATE_GENERATION } from './defaults.ts';
import { validatePodTemplate } from './pod-spec.ts';

const STATEFUL_SET_CHANGEABLE = [
  'replicas',
  'ordinals',
  'template',
  'updateStrategy',
  'revisionHistoryLimit',
  'persistentVolumeClaimRetentionPolicy',
  'minReadySeconds',
];
const RETENTIONS = ['Retain', 'Delete'];

/** Checks what all these kinds share. `template` is the template as its Pods will have it. */
function* validateReplicated(object: ApiObject, template = recordAt(object, 'spec.template')): Iterable<FieldError> {
  yield* nonNegative(object, 'spec', 'replicas', 'minReadySeconds');
  yield* validateSelector(object, 'spec.selector');
  const [given, selector] = [at(object, 'spec.selector'), selectorAt(object, 'spec.selector')];
  if (!given) yield required('spec.selector');
  else if (!selector) yield invalid('spec.selector', given, 'invalid label selector');
  else if (selector.length === 0)
    yield invalid('spec.selector', {}, `empty selector is invalid for ${object.kind.toLowerCase()}`);
  const labels = 'spec.template.metadata.labels';
  if (!given || (selector && !matchesLabels(selector, recordAt(object, labels))))
    yield invalid(labels, at(object, labels), '`selector` does not match template `labels`');
  yield* validatePodTemplate(template, 'spec.template');
  const { restartPolicy, activeDeadlineSeconds } = recordAt(template, 'spec');
  if (restartPolicy !== 'Always') yield unsupported('spec.template.spec.restartPolicy', restartPolicy, ['Always']);
  if (activeDeadlineSeconds !== undefined) {
    const kind = object.kind === 'Deployment' ? 'ReplicaSet' : object.kind;
    yield forbidden('spec.template.spec.activeDeadlineSeconds', `activeDeadlineSeconds in ${kind} is not Supported`);
  }
}

function* validateWithFixedSelector(object: ApiObject, old: ApiObject | undefined): Iterable<FieldError> {
  yield* validateReplicated(object);
  yield* nonNegative(object, 'spec', 'revisionHistoryLimit');
  yield* immutable(object, old, 'spec.selector');
}

function* validateDeployment(deployment: ApiObject, old: ApiObject | undefined): Iterable<FieldError> {
  yield* validateWithFixedSelector(deployment, old);
  const deadline = numberAt(deployment, 'spec.progressDeadlineSeconds');
  if (deadline <= numberAt(deployment, 'spec.minReadySeconds'))
    yield invalid('spec.progressDeadlineSeconds', deadline, 'must be greater than minReadySeconds');
  const path = 'spec.strategy.rollingUpdate';
  if (!at(deployment, path)) return;
  if (at(deployment, 'spec.strategy.type') === 'Recreate') {
    yield forbidden(path, "may not be specified when strategy `type` is 'Recreate'");
    return;
  }
  yield* validateCountOrPercent(deployment, `${path}.maxUnavailable`);
  yield* validateCountOrPercent(deployment, `${path}.maxSurge`, Infinity);
  const { maxUnavailable, maxSurge } = recordAt(deployment, path);
  if (numberIn(maxUnavailable) === 0 && numberIn(maxSurge) === 0)
    yield invalid(`${path}.maxUnavailable`, maxUnavailable, 'may not be 0 when `maxSurge` is 0');
}

function* validateDaemonSet(set: ApiObject, old: ApiObject | undefined): Iterable<FieldError> {
  yield* validateWithFixedSelector(set, old);
  if (at(set, 'spec.updateStrategy.type') !== 'RollingUpdate') return;
  const path = 'spec.updateStrategy.rollingUpdate';
  yield* validateCountOrPercent(set, `${path}.maxUnavailable`);
  yield* validateCountOrPercent(set, `${path}.maxSurge`);
  const { maxUnavailable, maxSurge } = recordAt(set, path);
  if (numberIn(maxUnavailable) !== 0 && numberIn(maxSurge) !== 0)
    yield invalid(`${path}.maxSurge`, maxSurge, 'may not be set when maxUnavailable is non-zero');
  if (numberIn(maxUnavailable) === 0 && numberIn(maxSurge) === 0)
    yield required(`${path}.maxUnavailable`, 'cannot be 0 when maxSurge is 0');
}

/** The volumes of a StatefulSet's Pod: one for each claim template, and then those of the template with other names. */
export function volumesWithClaims(set: ApiObject, template: JsonObject, suffix: string): JsonObject[] {
  const names = new Set(recordsAt(set, 'spec.volumeClaimTemplates').map((claim) => textAt(claim, 'metadata.name')));
  return [
    ...[...names].map((name) => ({ name, persistentVolumeClaim: { claimName: name + suffix } })),
    ...recordsAt(template, 'spec.volumes').filter((volume) => !names.has(textAt(volume, 'name'))),
  ];
}

function* validateStatefulSet(set: ApiObject, old: ApiObject | undefined): Iterable<FieldError> {
  const template = recordAt(set, 'spec.template');
  const volumes = volumesWithClaims(set, template, '');
  const spec = { ...recordAt(template, 'spec'), volumes, hostname: undefined, subdomain: undefined };
  yield* validateReplicated(set, { ...template, spec });
  yield* nonNegative(set, 'spec', 'ordinals.start', 'updateStrategy.rollingUpdate.partition');
  const { type, rollingUpdate } = recordAt(set, 'spec.updateStrategy');
  if (type === 'OnDelete' && rollingUpdate)
    yield invalid(
      'spec.updateStrategy.rollingUpdate',
      rollingUpdate,
      "only allowed for updateStrategy 'RollingUpdate'",
    );
  for (const [key, value] of Object.entries(recordAt(set, 'spec.persistentVolumeClaimRetentionPolicy')))
    if (!RETENTIONS.includes(String(value)))
      yield unsupported(`spec.persistentVolumeClaimRetentionPolicy.${key}`, value, RETENTIONS);
  if (!old) {
    for (const [index, claim] of recordsAt(set, 'spec.volumeClaimTemplates').entries())
      yield* validateClaimSpec(claim, `spec.volumeClaimTemplates[${index}].spec`);
    const serviceName = textAt(set, 'spec.serviceName');
    if (serviceName) yield* named('spec.serviceName', serviceName, checkDnsLabel);
    return;
  }
  const fixed = (of: ApiObject): unknown =>
    Object.fromEntries(Object.entries(recordAt(of, 'spec')).filter(([key]) => !STATEFUL_SET_CHANGEABLE.includes(key)));
  if (deepEqual(fixed(set), fixed(old))) return;
  const names = STATEFUL_SET_CHANGEABLE.map((name) => `'${name}'`);
  yield forbidden(
    'spec',
    `updates to statefulset spec for fields other than ${names.slice(0, -1).join(', ')} and ${names.at(-1)} are forbidden`,
  );
}

function prepareDaemonSet(set: ApiObject, { old }: Admission): void {
  const key = TEMPLATE_GENERATION;
  const step = deepEqual(at(set, 'spec.template'), at(old, 'spec.template')) ? 0 : 1;
  set.metadata.annotations = {
    ...set.metadata.annotations,
    [key]: String(Number(old?.metadata.annotations?.[key] ?? 0) + step),
  };
}

/** A write to the status cannot change the spec, so it needs none of these checks. */
function ofSpec(check: (object: ApiObject, old: ApiObject | undefined) => Iterable<FieldError>): Strategy['validate'] {
  return (object, { old, subresource }) => (subresource === 'status' ? [] : check(object, old));
}

/** The kinds that keep a number of Pods running, by kind. */
export const WORKLOAD_RULES: Readonly<Record<string, Strategy>> = {
  Deployment: {
    generation: ['metadata.annotations'],
    statusIgnores: ['metadata.labels'],
    validate: ofSpec(validateDeployment),
  },
  ReplicaSet: {
    generation: true,
    validate: ofSpec(validateWithFixedSelector),
    fields: { 'status.replicas': 'status.replicas' },
  },
  DaemonSet: { generation: true, prepare: prepareDaemonSet, validate: ofSpec(validateDaemonSet) },
  StatefulSet: { generation: true, checkName: checkDnsLabel, validate: ofSpec(validateStatefulSet) },
};
