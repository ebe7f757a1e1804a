import { deepEqual } from '../../../model/json.ts';
import { matchesLabels, parseLabels, type Requirement } from '../../../model/selector.ts';
import { type ApiObject, at, numberAt, recordAt, textAt } from '../../schema/fields.ts';
import { type FieldError, forbidden, invalid, required, unsupported } from '../../wire/field-error.ts';
import { immutable, validateLabels } from '../metadata.ts';
import { checkDnsLabel } from '../names.ts';
import type { Admission, Strategy } from '../resource.ts';
import { TEMPLATE_GENERATION } from './defaults.ts';
import { validatePodSpec } from './pods.ts';

const STATEFUL_SET_CHANGEABLE = [
  'replicas',
  'ordinals',
  'template',
  'updateStrategy',
  'revisionHistoryLimit',
  'persistentVolumeClaimRetentionPolicy',
  'minReadySeconds',
];

/** The requirements of the LabelSelector at a path, or `undefined` if there is none or it is malformed. */
export function selectorAt(object: unknown, path: string): Requirement[] | undefined {
  try {
    return at(object, path) ? parseLabels(recordAt(object, path)) : undefined;
  } catch {
    return undefined;
  }
}

function* nonNegative(object: ApiObject, ...paths: string[]): Iterable<FieldError> {
  for (const path of paths)
    if (numberAt(object, path) < 0) yield invalid(path, at(object, path), 'must be greater than or equal to 0');
}

function* validateTemplate(object: ApiObject, path: string, restartPolicies: readonly string[]): Iterable<FieldError> {
  yield* validateLabels(`${path}.labels`, recordAt(object, `${path}.metadata.labels`));
  yield* validatePodSpec(recordAt(object, `${path}.spec`), `${path}.spec`);
  const field = `${path}.spec.restartPolicy`;
  if (restartPolicies.includes(textAt(object, field))) return;
  yield restartPolicies.length === 1
    ? unsupported(field, at(object, field), restartPolicies)
    : required(field, 'valid values: "OnFailure", "Never"');
}

function* validateReplicated(object: ApiObject): Iterable<FieldError> {
  yield* nonNegative(object, 'spec.replicas');
  const selector = selectorAt(object, 'spec.selector');
  if (!at(object, 'spec.selector')) yield required('spec.selector');
  else if (!selector) yield invalid('spec.selector', at(object, 'spec.selector'), 'invalid label selector');
  else if (selector.length === 0)
    yield invalid('spec.selector', {}, `empty selector is invalid for ${object.kind.toLowerCase()}`);
  const labels = 'spec.template.metadata.labels';
  if (!selector || !matchesLabels(selector, recordAt(object, labels))) {
    yield invalid(labels, at(object, labels), '`selector` does not match template `labels`');
  }
  yield* validateTemplate(object, 'spec.template', ['Always']);
}

function* validateWithFixedSelector(object: ApiObject, { old }: Admission): Iterable<FieldError> {
  yield* validateReplicated(object);
  if (at(object, 'spec.strategy.type') === 'Recreate' && at(object, 'spec.strategy.rollingUpdate')) {
    yield forbidden('spec.strategy.rollingUpdate', "may not be specified when strategy `type` is 'Recreate'");
  }
  yield* immutable(object, old, 'spec.selector');
}

function* validateStatefulSet(object: ApiObject, { old }: Admission): Iterable<FieldError> {
  yield* validateReplicated(object);
  const fixed = (set: ApiObject): unknown =>
    Object.fromEntries(Object.entries(recordAt(set, 'spec')).filter(([key]) => !STATEFUL_SET_CHANGEABLE.includes(key)));
  if (!old || deepEqual(fixed(object), fixed(old))) return;
  const names = STATEFUL_SET_CHANGEABLE.map((name) => `'${name}'`);
  yield forbidden(
    'spec',
    `updates to statefulset spec for fields other than ${names.slice(0, -1).join(', ')} and ${names.at(-1)} are forbidden`,
  );
}

function prepareJob(job: ApiObject, { old }: Admission): void {
  const spec = recordAt(job, 'spec');
  if (old || spec.manualSelector) return;
  const { name, uid } = job.metadata;
  const template = recordAt(spec, 'template.metadata');
  const generated = {
    'batch.kubernetes.io/controller-uid': uid,
    'batch.kubernetes.io/job-name': name,
    'controller-uid': uid,
    'job-name': name,
  };
  // A Job with no labels of its own takes those of its template, the generated ones too.
  if (job.metadata.labels === template.labels) delete job.metadata.labels;
  template.labels = { ...generated, ...recordAt(template, 'labels') };
  spec.selector = { matchLabels: { 'batch.kubernetes.io/controller-uid': uid } };
}

function prepareDaemonSet(set: ApiObject, { old }: Admission): void {
  const key = TEMPLATE_GENERATION;
  const step = deepEqual(at(set, 'spec.template'), at(old, 'spec.template')) ? 0 : 1;
  set.metadata.annotations = {
    ...set.metadata.annotations,
    [key]: String(Number(old?.metadata.annotations?.[key] ?? 0) + step),
  };
}

/** The kinds that make Pods in a real cluster, by kind. */
export const WORKLOAD_RULES: Readonly<Record<string, Strategy>> = {
  Deployment: {
    generation: ['metadata.annotations'],
    statusIgnores: ['metadata.labels'],
    validate: validateWithFixedSelector,
  },
  ReplicaSet: {
    generation: true,
    validate: validateWithFixedSelector,
    fields: { 'status.replicas': 'status.replicas' },
  },
  DaemonSet: { generation: true, prepare: prepareDaemonSet, validate: validateWithFixedSelector },
  StatefulSet: { generation: true, checkName: checkDnsLabel, validate: validateStatefulSet },
  Job: {
    generation: true,
    orphansByDefault: true,
    fields: { 'status.successful': 'status.succeeded' },
    prepare: prepareJob,
    *validate(job, { old }) {
      yield* nonNegative(job, 'spec.parallelism', 'spec.completions', 'spec.backoffLimit');
      yield* validateTemplate(job, 'spec.template', ['OnFailure', 'Never']);
      yield* immutable(job, old, 'spec.selector', 'spec.completionMode');
      if (!at(old, 'spec.suspend')) yield* immutable(job, old, 'spec.template');
    },
  },
  CronJob: {
    generation: true,
    *validate(cronJob) {
      if (!at(cronJob, 'spec.schedule')) yield required('spec.schedule');
      yield* validateTemplate(cronJob, 'spec.jobTemplate.spec.template', ['OnFailure', 'Never']);
    },
  },
};
