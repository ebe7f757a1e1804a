import { deepEqual, type JsonObject } from '../../../model/json.ts';
import { matchesLabels } from '../../../model/selector.ts';
import { type ApiObject, at, numberAt, recordAt, textAt, withValueAt } from '../../schema/fields.ts';
import { type FieldError, invalid, required, unsupported } from '../../../validation/field-error.ts';
import { immutable } from '../metadata.ts';
import { checkDnsLabel } from '../names.ts';
import type { Admission, Strategy } from '../resource.ts';
import { nonNegative, selectorAt, validateSelector } from './checks.ts';
import { parseSchedule, ScheduleError, wallClock } from './cron.ts';
import { validatePodTemplate } from './pod-spec.ts';

const COUNTS = ['parallelism', 'completions', 'activeDeadlineSeconds', 'backoffLimit', 'ttlSecondsAfterFinished'];
const FIXED = ['selector', 'completionMode', 'podFailurePolicy', 'backoffLimitPerIndex', 'managedBy', 'successPolicy'];
/** What may change in the template of a Job that is suspended and has never started. */
const SCHEDULING = ['metadata', 'spec.nodeSelector', 'spec.tolerations', 'spec.schedulingGates', 'spec.affinity'];
/** The controller adds 11 characters to a CronJob's name, and the result becomes a label. */
const LONGEST_CRON_JOB_NAME = 52;

function generatedLabels({ metadata: { name, uid } }: ApiObject): JsonObject {
  return {
    'batch.kubernetes.io/controller-uid': uid,
    'batch.kubernetes.io/job-name': name,
    'controller-uid': uid,
    'job-name': name,
  };
}

function prepareJob(job: ApiObject, { old }: Admission): void {
  const spec = recordAt(job, 'spec');
  if (old || spec.manualSelector) return;
  const template = recordAt(spec, 'template.metadata');
  // A Job with no labels of its own takes those of its template, the generated ones too.
  if (job.metadata.labels === template.labels) delete job.metadata.labels;
  template.labels = { ...generatedLabels(job), ...recordAt(template, 'labels') };
  const matchLabels = {
    'batch.kubernetes.io/controller-uid': job.metadata.uid,
    ...recordAt(spec, 'selector.matchLabels'),
  };
  spec.selector = { ...recordAt(spec, 'selector'), matchLabels };
}

function* validateJobSpec(object: ApiObject, path: string): Iterable<FieldError> {
  const spec = recordAt(object, path);
  yield* nonNegative(object, path, ...COUNTS, 'backoffLimitPerIndex', 'maxFailedIndexes');
  if (spec.completionMode !== 'Indexed') {
    for (const field of ['backoffLimitPerIndex', 'maxFailedIndexes', 'successPolicy'])
      if (spec[field] !== undefined) yield invalid(`${path}.${field}`, spec[field], 'requires indexed completion mode');
  } else if (spec.completions === undefined) yield required(`${path}.completions`, 'when completion mode is Indexed');
  yield* validatePodTemplate(recordAt(spec, 'template'), `${path}.template`);
  const field = `${path}.template.spec.restartPolicy`;
  if (at(object, field) === 'Always') yield required(field, 'valid values: "OnFailure", "Never"');
  else if (spec.podFailurePolicy && at(object, field) === 'OnFailure')
    yield invalid(field, 'OnFailure', 'only "Never" is supported when podFailurePolicy is specified');
}

function* validateNewJob(job: ApiObject): Iterable<FieldError> {
  const last = `${job.metadata.name}-${numberAt(job, 'spec.completions') - 1}`;
  if (at(job, 'spec.completionMode') === 'Indexed' && at(job, 'spec.completions') && checkDnsLabel(last).length > 0)
    yield invalid('metadata.name', job.metadata.name, `will not able to create pod with invalid DNS label: ${last}`);
  if (at(job, 'spec.manualSelector')) return;
  const [labels, generated] = [recordAt(job, 'spec.template.metadata.labels'), generatedLabels(job)];
  for (const [key, value] of Object.entries(generated))
    if (labels[key] !== value)
      yield invalid(`spec.template.metadata.labels[${key}]`, labels, `must be '${String(value)}'`);
  if (!matchesLabels(selectorAt(job, 'spec.selector') ?? [], generated))
    yield invalid('spec.selector', at(job, 'spec.selector'), '`selector` not auto-generated');
}

function* validateJobChange(job: ApiObject, old: ApiObject): Iterable<FieldError> {
  yield* immutable(job, old, ...FIXED.map((field) => `spec.${field}`));
  const { completionMode, completions, parallelism, template } = recordAt(job, 'spec');
  if (completionMode !== 'Indexed') yield* immutable(job, old, 'spec.completions');
  else if (completions !== at(old, 'spec.completions') && completions !== parallelism)
    yield invalid('spec.completions', completions, 'can only be modified in tandem with spec.parallelism');
  const changeable = at(old, 'spec.suspend') && !at(old, 'status.startTime') ? SCHEDULING : [];
  const fixed = (of: unknown): unknown => changeable.reduce((rest, path) => withValueAt(rest, path, undefined), of);
  if (!deepEqual(fixed(template), fixed(at(old, 'spec.template'))))
    yield invalid('spec.template', template, 'field is immutable');
}

function* validateJob(job: ApiObject, { old, subresource }: Admission): Iterable<FieldError> {
  if (subresource) return;
  yield* validateJobSpec(job, 'spec');
  yield* at(job, 'spec.selector') ? validateSelector(job, 'spec.selector') : [required('spec.selector')];
  const [selector, labels] = [selectorAt(job, 'spec.selector'), 'spec.template.metadata.labels'];
  if (!at(job, 'spec.selector') || (selector && !matchesLabels(selector, recordAt(job, labels))))
    yield invalid(labels, at(job, labels), '`selector` does not match template `labels`');
  yield* old ? validateJobChange(job, old) : validateNewJob(job);
}

function* validateSchedule(cronJob: ApiObject): Iterable<FieldError> {
  const [schedule, zone] = [textAt(cronJob, 'spec.schedule'), at(cronJob, 'spec.timeZone')];
  try {
    if (!schedule) yield required('spec.schedule');
    else if (schedule.includes('TZ'))
      yield invalid('spec.schedule', schedule, 'cannot use TZ or CRON_TZ in schedule, use timeZone field instead');
    else parseSchedule(schedule);
  } catch (error) {
    if (!(error instanceof ScheduleError)) throw error;
    yield invalid('spec.schedule', schedule, error.message);
  }
  if (typeof zone !== 'string') return;
  try {
    // Intl also takes offsets, such as +01:00.
    wallClock(zone.includes(':') ? '' : zone);
  } catch {
    yield invalid('spec.timeZone', zone, `unknown time zone ${zone}`);
  }
}

function* validateCronJob(cronJob: ApiObject, { old, subresource }: Admission): Iterable<FieldError> {
  if (subresource) return;
  const { name = '' } = cronJob.metadata;
  if (!old && name.length > LONGEST_CRON_JOB_NAME)
    yield invalid('metadata.name', name, `must be no more than ${LONGEST_CRON_JOB_NAME} characters`);
  yield* validateSchedule(cronJob);
  yield* nonNegative(
    cronJob,
    'spec',
    'startingDeadlineSeconds',
    'successfulJobsHistoryLimit',
    'failedJobsHistoryLimit',
  );
  const path = 'spec.jobTemplate.spec';
  yield* validateJobSpec(cronJob, path);
  const { selector, manualSelector } = recordAt(cronJob, path);
  if (selector) yield invalid(`${path}.selector`, selector, '`selector` will be auto-generated');
  if (manualSelector) yield unsupported(`${path}.manualSelector`, true, ['nil', 'false']);
}

/** Jobs and CronJobs, by kind. */
export const JOB_RULES: Readonly<Record<string, Strategy>> = {
  Job: {
    generation: true,
    orphansByDefault: true,
    fields: { 'status.successful': 'status.succeeded' },
    prepare: prepareJob,
    validate: validateJob,
  },
  CronJob: { generation: true, validate: validateCronJob },
};
