import { deepEqual, member } from '../../../model/json.ts';
import { type ApiObject, at, recordAt, recordsAt, textAt, textsAt } from '../../schema/fields.ts';
import { type FieldError, forbidden, invalid, required, tooLong } from '../../../validation/field-error.ts';
import { DEFINITION_RULES } from '../custom/definition-rules.ts';
import { immutable, named } from '../metadata.ts';
import { checkDataKey, checkDnsLabel, checkPathSegment } from '../names.ts';
import type { Admission, Strategy } from '../resource.ts';
import { validateCountOrPercent, validateSelector } from './checks.ts';
import { CLAIM_RULES } from './claims.ts';
import { JOB_RULES } from './jobs.ts';
import { POD_RULES } from './pods.ts';
import { SERVICE_RULES } from './services.ts';
import { WORKLOAD_RULES } from './workloads.ts';

const MAX_DATA = 2 ** 20;
const SECRET_KEYS: ReadonlyMap<string, readonly string[]> = new Map([
  ['kubernetes.io/tls', ['tls.crt', 'tls.key']],
  ['kubernetes.io/dockerconfigjson', ['.dockerconfigjson']],
  ['kubernetes.io/ssh-auth', ['ssh-privatekey']],
]);

function* validateData(object: ApiObject, { old }: Admission): Iterable<FieldError> {
  const isSecret = object.kind === 'Secret';
  if (isSecret) yield* immutable(object, old, 'type');
  for (const field of old?.immutable ? ['immutable', 'data', 'binaryData'] : []) {
    if (!deepEqual(object[field], old?.[field])) yield forbidden(field, 'field is immutable when `immutable` is set');
  }
  let size = 0;
  for (const field of ['data', 'binaryData']) {
    for (const [key, value] of Object.entries(recordAt(object, field))) {
      yield* named(`${field}[${key}]`, key, checkDataKey);
      size += Buffer.byteLength(String(value), isSecret || field === 'binaryData' ? 'base64' : 'utf8');
    }
  }
  if (size > MAX_DATA) yield tooLong(isSecret ? 'data' : '[]', MAX_DATA);
  for (const key of SECRET_KEYS.get(textAt(object, 'type')) ?? [])
    if (member(object.data, key) === undefined) yield required(`data[${key}]`);
}

const NAMESPACE_RULES: Strategy = {
  checkName: checkDnsLabel,
  returnsDeleted: true,
  fields: { 'status.phase': 'status.phase' },
  prepare(namespace, { old, subresource }) {
    if (!old) namespace.spec = { finalizers: [...new Set([...textsAt(namespace, 'spec.finalizers'), 'kubernetes'])] };
    else if (subresource !== 'finalize') namespace.spec = old.spec;
  },
  beginTermination: (namespace) => ({
    ...namespace,
    status: { ...recordAt(namespace, 'status'), phase: 'Terminating' },
  }),
  isHeld: (namespace) => textsAt(namespace, 'spec.finalizers').length > 0,
};

const NODE_RULES: Strategy = {
  createsWithStatus: true,
  fields: { 'spec.unschedulable': 'spec.unschedulable' },
  prepare(node, { old }) {
    const taint = { key: 'node.kubernetes.io/not-ready', effect: 'NoSchedule' };
    const taints = recordsAt(node, 'spec.taints');
    if (old || taints.some(({ key, effect }) => key === taint.key && effect === taint.effect)) return;
    recordAt(node, 'spec').taints = [...taints, taint];
  },
  *validate(node, { old }) {
    const earlier = textAt(old, 'spec.providerID');
    if (earlier && earlier !== textAt(node, 'spec.providerID'))
      yield forbidden('spec.providerID', 'node updates may not change providerID except from "" to valid');
  },
};

const EVENT_RULES: Strategy = {
  checkName: checkPathSegment,
  createsOnUpdate: true,
  fields: {
    ...Object.fromEntries(
      ['kind', 'namespace', 'name', 'uid', 'apiVersion', 'resourceVersion', 'fieldPath'].map((key) => [
        `involvedObject.${key}`,
        `involvedObject.${key}`,
      ]),
    ),
    reason: 'reason',
    reportingComponent: 'reportingComponent',
    source: 'source.component',
    type: 'type',
  },
  *validate(event) {
    const involved = textAt(event, 'involvedObject.namespace');
    if (event.eventTime) {
      for (const field of ['reportingComponent', 'reportingInstance', 'action', 'reason'])
        if (!event[field]) yield required(field);
    } else if ((involved || 'default') !== event.metadata.namespace) {
      yield invalid('involvedObject.namespace', involved, 'does not match event.namespace');
    }
  },
};

const EVENTS_GROUP_RULES: Strategy = {
  createsOnUpdate: true,
  fields: Object.fromEntries(
    Object.keys(EVENT_RULES.fields ?? {})
      .filter((path) => path !== 'source')
      .map((path) => path.replace('involvedObject', 'regarding').replace('Component', 'Controller'))
      .map((path) => [path, path]),
  ),
  *validate(event, { old }) {
    if (old) {
      yield* immutable(event, old, 'eventTime', 'note', 'reason', 'regarding', 'type', 'action');
      return;
    }
    for (const field of ['eventTime', 'reportingController', 'reportingInstance', 'action', 'reason', 'type'])
      if (!event[field]) yield required(field);
  },
};

const ROLE_RULES: Strategy = { checkName: checkPathSegment, createsOnUpdate: true };
const BINDING_RULES: Strategy = {
  ...ROLE_RULES,
  *validate(binding, { old }) {
    if (old && !deepEqual(binding.roleRef, old.roleRef))
      yield invalid('roleRef', binding.roleRef, 'cannot change roleRef');
  },
};

/** Adds a report that objects of a kind have no effect here. */
function withoutEffect(rules: Strategy, consequence: string): Strategy {
  return {
    ...rules,
    prepare(object, admission) {
      rules.prepare?.(object, admission);
      const article = /^[AEIOU]/.test(object.kind) ? 'an' : 'a';
      admission.report(`${article} ${object.kind} is stored, but ${consequence}`);
    },
  };
}

const WEBHOOK_RULES: Strategy = {
  generation: true,
  updateNeedsVersion: true,
  prepare({ kind }, { callsWebhooks, report }) {
    if (!callsWebhooks) report(`a ${kind} is stored, but its webhooks are not called`);
  },
};

const statusIgnores = ['metadata.labels', 'metadata.annotations'];
const POLICY_RULES = withoutEffect({ generation: true, statusIgnores, updateNeedsVersion: true }, 'it is not enforced');
const FLOW_RULES = withoutEffect({ generation: true, statusIgnores }, 'requests are not queued or limited');
const NO_DEVICES = 'no device is allocated';
const NO_ADDRESSES = 'it has no effect on the addresses of Services';
const NO_DRIVERS = 'no CSI driver is called';

/** The rules of the built-in kinds that have any, by kind, or by kind and group where two groups have the kind. */
export const BUILT_IN_RULES: Readonly<Record<string, Strategy>> = {
  ...WORKLOAD_RULES,
  ...JOB_RULES,
  APIService: withoutEffect({ checkName: checkPathSegment, updateNeedsVersion: true }, 'its API is not served'),
  CSIDriver: withoutEffect({ returnsDeleted: true, updateNeedsVersion: true }, NO_DRIVERS),
  CSINode: withoutEffect({ returnsDeleted: true, updateNeedsVersion: true }, NO_DRIVERS),
  CSIStorageCapacity: withoutEffect({ updateNeedsVersion: true }, NO_DRIVERS),
  CertificateSigningRequest: withoutEffect(
    { checkName: checkPathSegment },
    'it cannot be approved, and nothing signs it',
  ),
  ClusterRole: ROLE_RULES,
  ClusterRoleBinding: BINDING_RULES,
  ConfigMap: { validate: validateData },
  CustomResourceDefinition: DEFINITION_RULES,
  DeviceClass: withoutEffect({ generation: true, returnsDeleted: true }, NO_DEVICES),
  EndpointSlice: { generation: ['metadata.labels'] },
  Endpoints: { createsOnUpdate: true },
  Event: EVENT_RULES,
  'Event.events.k8s.io': EVENTS_GROUP_RULES,
  FlowSchema: FLOW_RULES,
  IPAddress: withoutEffect({ checkName: checkPathSegment }, NO_ADDRESSES),
  Ingress: { generation: true },
  IngressClass: { generation: true },
  Lease: {
    createsOnUpdate: true,
    updateNeedsVersion: true,
    *validate(lease) {
      const seconds = at(lease, 'spec.leaseDurationSeconds');
      if (typeof seconds === 'number' && seconds <= 0)
        yield invalid('spec.leaseDurationSeconds', seconds, 'must be greater than 0');
    },
  },
  LimitRange: withoutEffect({ createsOnUpdate: true }, 'its limits and defaults are not applied'),
  MutatingWebhookConfiguration: WEBHOOK_RULES,
  Namespace: NAMESPACE_RULES,
  NetworkPolicy: { generation: true },
  Node: NODE_RULES,
  PersistentVolume: { returnsDeleted: true },
  PersistentVolumeClaim: CLAIM_RULES,
  Pod: POD_RULES,
  PodDisruptionBudget: {
    checkName: checkPathSegment,
    generation: true,
    updateNeedsVersion: true,
    *validate(budget) {
      const { minAvailable, maxUnavailable } = recordAt(budget, 'spec');
      if (minAvailable !== undefined && maxUnavailable !== undefined)
        yield invalid('spec', budget.spec, 'minAvailable and maxUnavailable cannot be both set');
      yield* validateCountOrPercent(budget, 'spec.minAvailable');
      yield* validateCountOrPercent(budget, 'spec.maxUnavailable');
      yield* validateSelector(budget, 'spec.selector');
    },
  },
  PodTemplate: { generation: true, returnsDeleted: true },
  PriorityClass: withoutEffect(
    { prepare: ({ metadata }) => void (metadata.generation = 1) },
    'every Pod has priority 0',
  ),
  PriorityLevelConfiguration: FLOW_RULES,
  ReplicationController: withoutEffect({ generation: true, orphansByDefault: true }, 'it makes no Pods'),
  ResourceClaim: withoutEffect({ returnsDeleted: true }, NO_DEVICES),
  ResourceClaimTemplate: withoutEffect({ returnsDeleted: true }, NO_DEVICES),
  ResourceQuota: withoutEffect({ returnsDeleted: true }, 'it is not enforced'),
  ResourceSlice: withoutEffect({ generation: true, returnsDeleted: true }, NO_DEVICES),
  Role: ROLE_RULES,
  RoleBinding: BINDING_RULES,
  RuntimeClass: withoutEffect({ createsOnUpdate: true, updateNeedsVersion: true }, 'it is not applied to Pods'),
  Secret: { validate: validateData, fields: { type: 'type' } },
  Service: SERVICE_RULES,
  ServiceAccount: { returnsDeleted: true },
  ServiceCIDR: withoutEffect({}, NO_ADDRESSES),
  StorageClass: { returnsDeleted: true },
  ValidatingAdmissionPolicy: POLICY_RULES,
  ValidatingAdmissionPolicyBinding: POLICY_RULES,
  ValidatingWebhookConfiguration: WEBHOOK_RULES,
  VolumeAttachment: { returnsDeleted: true, updateNeedsVersion: true },
  VolumeAttributesClass: withoutEffect({ returnsDeleted: true }, NO_DRIVERS),
};
