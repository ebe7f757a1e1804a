import { KINDS } from '../resources/built-in/built-in.ts';
import { type ApiObject, at, numberAt, recordAt, recordsAt, textAt } from '../schema/fields.ts';
import { withConditions } from './conditions.ts';
import { endConditions, type Ending, endOf, formatIndexes, suspension } from './job-status.ts';
import { backOff, restartsOf } from './kubelet.ts';
import type { Attempt } from './memory.ts';
import { capped, createPod, isActive, isReady } from './pods.ts';
import type { StandIn } from './stand-in.ts';
import type { Sync } from './sync.ts';

const INDEX = 'batch.kubernetes.io/job-completion-index';
const UNSUPPORTED = ['podFailurePolicy', 'successPolicy', 'backoffLimitPerIndex'];

/** Brings the record of a Job's Pods up to date. A Pod that is deleted while it runs has failed. */
function attemptsOf(job: ApiObject, pods: readonly ApiObject[], { state, now }: Sync): Map<string, Attempt> {
  const { jobs: records } = state.standIns.memory;
  const attempts = new Map(records.get(job.metadata.uid ?? ''));
  const byUid = new Map(pods.map((pod) => [pod.metadata.uid ?? '', pod]));
  for (const [uid, { metadata }] of byUid) {
    const index = metadata.annotations?.[INDEX];
    if (!attempts.has(uid) && !metadata.deletionTimestamp)
      attempts.set(uid, { index: index ? Number(index) : undefined, outcome: 'running' });
  }
  for (const [uid, attempt] of attempts) {
    const pod = byUid.get(uid);
    if (attempt.outcome !== 'running' || (pod && isActive(pod))) continue;
    attempts.set(uid, {
      ...attempt,
      outcome: at(pod, 'status.phase') === 'Succeeded' ? 'succeeded' : 'failed',
      endedAt: now,
    });
  }
  records.set(job.metadata.uid ?? '', attempts);
  return attempts;
}

function endingOf(
  job: ApiObject,
  active: readonly ApiObject[],
  succeeded: number,
  failed: number,
  sync: Sync,
): Ending | undefined {
  const { completions, activeDeadlineSeconds, suspend } = recordAt(job, 'spec');
  const limit = numberAt(job, 'spec.backoffLimit');
  const restarts = active.reduce((sum, pod) => sum + restartsOf(pod), 0);
  if (failed > limit || restarts >= Math.max(1, limit)) return 'BackoffLimitExceeded';
  if (active.length === 0 && succeeded >= Number(completions ?? 1)) return 'CompletionsReached';
  const startedAt = Date.parse(textAt(job, 'status.startTime'));
  const hasDeadline = typeof activeDeadlineSeconds === 'number' && !suspend;
  return hasDeadline && sync.passed(startedAt + activeDeadlineSeconds * 1000, 'schedule')
    ? 'DeadlineExceeded'
    : undefined;
}

function createIndexed(job: ApiObject, index: number, sync: Sync): void {
  const template = recordAt(job, 'spec.template');
  const variable = {
    name: 'JOB_COMPLETION_INDEX',
    valueFrom: { fieldRef: { fieldPath: `metadata.labels['${INDEX}']` } },
  };
  const withIndex = (list: string): unknown =>
    recordsAt(template, `spec.${list}`).map((container) => ({
      ...container,
      env: [...recordsAt(container, 'env'), variable],
    }));
  const [hostname, labels] = [`${job.metadata.name}-${index}`, { [INDEX]: String(index) }];
  const spec = { hostname, containers: withIndex('containers'), initContainers: withIndex('initContainers') };
  createPod(sync, job, template, { generateName: `${hostname}-`, labels, annotations: labels }, spec);
}

/** Starts Pods, once the back-off after the latest failures is over. */
function startPods(job: ApiObject, count: number, attempts: readonly Attempt[], sync: Sync): void {
  const failures = attempts
    .slice(attempts.findLastIndex(({ outcome }) => outcome === 'succeeded') + 1)
    .filter(({ outcome }) => outcome === 'failed');
  const delay = backOff(failures.length);
  const failedAt = failures.at(-1)?.endedAt;
  if (failedAt !== undefined && !sync.passed(failedAt + delay, delay <= 60_000 ? 'job' : 'schedule')) return;
  const taken = new Set(attempts.filter(({ outcome }) => outcome !== 'failed').map(({ index }) => index));
  for (let made = 0, index = 0; made < count; made++, index++) {
    while (taken.has(index)) index++;
    if (at(job, 'spec.completionMode') === 'Indexed') createIndexed(job, index, sync);
    else createPod(sync, job, at(job, 'spec.template'));
  }
}

/** Runs Jobs to their end, and deletes them after their `ttlSecondsAfterFinished`. */
export const jobs: StandIn = {
  resource: KINDS.jobs,
  sync(job, sync) {
    const {
      suspend,
      completions,
      managedBy = 'kubernetes.io/job-controller',
      ttlSecondsAfterFinished: ttl,
    } = recordAt(job, 'spec');
    if (job.metadata.deletionTimestamp || managedBy !== 'kubernetes.io/job-controller') return;
    const end = endOf(job);
    if (end) {
      const endedAt = Date.parse(textAt(end, 'lastTransitionTime'));
      if (typeof ttl === 'number' && sync.passed(endedAt + ttl * 1000, 'schedule')) sync.delete(KINDS.jobs, job);
      return;
    }
    for (const field of UNSUPPORTED) if (at(job.spec, field) !== undefined) sync.report(`ignores spec.${field}`);
    const pods = sync.controlled(KINDS.pods);
    const active = pods.filter(isActive);
    const record = attemptsOf(job, pods, sync);
    const attempts = [...record.values()];
    const successes = attempts.filter(({ outcome }) => outcome === 'succeeded');
    const failed = attempts.filter(({ outcome }) => outcome === 'failed').length;
    const ending = endingOf(job, active, successes.length, failed, sync);
    const parallelism = capped(numberAt(job, 'spec.parallelism'), sync);
    // Without a number of completions, the first success means that no further Pod is needed.
    const left =
      typeof completions === 'number'
        ? completions - successes.length
        : successes.length > 0
          ? active.length
          : Infinity;
    const wanted = ending || suspend ? 0 : Math.min(parallelism, left);
    const before = sync.state.store.revision;
    for (const pod of active.slice(wanted)) {
      record.delete(pod.metadata.uid ?? '');
      sync.delete(KINDS.pods, pod);
    }
    if (wanted > active.length) startPods(job, wanted - active.length, attempts, sync);
    if (!ending && sync.state.store.revision !== before) return;

    sync.setStatus({
      startTime: suspend ? undefined : (at(job, 'status.startTime') ?? sync.stamp),
      completionTime: ending === 'CompletionsReached' ? sync.stamp : undefined,
      active: ending ? 0 : active.length,
      ready: ending ? 0 : active.filter(isReady).length,
      succeeded: successes.length,
      failed: failed + (ending ? active.length : 0),
      terminating: 0,
      uncountedTerminatedPods: {},
      completedIndexes: formatIndexes(new Set(successes.flatMap(({ index }) => index ?? []))),
      conditions: withConditions(
        job,
        ending ? endConditions(job, ending, sync.stamp) : suspension(job, suspend === true, sync.stamp),
      ),
    });
  },
  release(job, { status: written }, sync) {
    for (const pod of sync.controlled(KINDS.pods).filter(isActive)) if (endOf(job)) sync.delete(KINDS.pods, pod);
    // A merge patch that ends the Job leaves the counts of running Pods as they were.
    const isCounted = at(job, 'status.active') === at(written, 'active');
    if (isCounted && (endOf(job) || at(job, 'status.succeeded') || at(job, 'status.failed')))
      sync.setStatus({ ...recordAt(job, 'status'), active: 0, ready: 0 });
  },
};
