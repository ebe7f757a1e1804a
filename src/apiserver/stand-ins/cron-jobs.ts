import { timestamp } from '../../model/clock.ts';
import { KINDS } from '../resources/built-in/built-in.ts';
import { parseSchedule, type Schedule } from '../resources/built-in/cron.ts';
import { type ApiObject, at, type Metadata, numberAt, recordAt, textAt } from '../schema/fields.ts';
import { endOf } from './job-status.ts';
import type { StandIn } from './stand-in.ts';
import type { Sync } from './sync.ts';

const MINUTE = 60_000;

/** The last scheduled time after `earliest` that has come. It looks back ever further, since many may have been missed. */
function lastDue(next: Schedule, earliest: number, now: number): number | undefined {
  for (let span = MINUTE; ; span *= 8) {
    let due: number | undefined;
    for (let time = next(Math.max(earliest, now - span)); time <= now; time = next(time)) due = time;
    if (due !== undefined || now - span <= earliest) return due;
  }
}

/** Starts the Job that is due, if the policy allows it. Returns the time that it was scheduled for. */
function startDue(cronJob: ApiObject, active: readonly ApiObject[], sync: Sync): string | undefined {
  const { concurrencyPolicy, startingDeadlineSeconds = Infinity, jobTemplate } = recordAt(cronJob, 'spec');
  const next = parseSchedule(textAt(cronJob, 'spec.schedule'), textAt(cronJob, 'spec.timeZone') || undefined);
  const last = Date.parse(textAt(cronJob, 'status.lastScheduleTime') || textAt(cronJob, 'metadata.creationTimestamp'));
  sync.passed(next(sync.now), 'schedule');
  const due = lastDue(next, Math.max(last, sync.now - Number(startingDeadlineSeconds) * 1000), sync.now);
  if (due === undefined || (concurrencyPolicy === 'Forbid' && active.length > 0)) return undefined;
  const name = `${cronJob.metadata.name}-${Math.floor(due / MINUTE)}`;
  if (sync.get(KINDS.jobs, name)) return timestamp(due);
  if (concurrencyPolicy === 'Replace') for (const job of active) sync.delete(KINDS.jobs, job);
  const { labels, annotations } = recordAt(jobTemplate, 'metadata') as Metadata;
  sync.createChild(KINDS.jobs, {
    metadata: {
      name,
      labels,
      annotations: { ...annotations, 'batch.kubernetes.io/cronjob-scheduled-timestamp': timestamp(due) },
    },
    spec: at(jobTemplate, 'spec'),
  });
  return timestamp(due);
}

/** Starts the Jobs of CronJobs, and prunes those that have ended. */
export const cronJobs: StandIn = {
  resource: KINDS.cronJobs,
  sync(cronJob, sync) {
    if (cronJob.metadata.deletionTimestamp) return;
    const active = (): ApiObject[] => sync.controlled(KINDS.jobs).filter((job) => !endOf(job));
    const scheduled = at(cronJob, 'spec.suspend') ? undefined : startDue(cronJob, active(), sync);
    const ended = (type: string): ApiObject[] => sync.controlled(KINDS.jobs).filter((job) => endOf(job)?.type === type);
    const successes = [
      textAt(cronJob, 'status.lastSuccessfulTime'),
      ...ended('Complete').map((job) => textAt(job, 'status.completionTime')),
    ];
    sync.setStatus({
      active: active().map(({ apiVersion, kind, metadata: { namespace, name, uid } }) => ({
        apiVersion,
        kind,
        namespace,
        name,
        uid,
      })),
      lastScheduleTime: scheduled ?? at(cronJob, 'status.lastScheduleTime'),
      lastSuccessfulTime: successes.sort().at(-1) || undefined,
    });
    for (const [type, limit] of [
      ['Complete', 'successfulJobsHistoryLimit'],
      ['Failed', 'failedJobsHistoryLimit'],
    ] as const) {
      const kept = ended(type).filter(({ metadata }) => !metadata.deletionTimestamp);
      for (const job of kept.slice(0, Math.max(0, kept.length - numberAt(cronJob.spec, limit))))
        sync.delete(KINDS.jobs, job);
    }
  },
};
