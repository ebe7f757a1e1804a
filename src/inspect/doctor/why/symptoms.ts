import type { WireObject } from '../../../client/wire-object.ts';
import { listAt, member, textAt } from '../../../model/json.ts';
import { groupKind } from '../../../model/kind.ts';
import { span } from '../../wording.ts';
import { expectsReport, hasDefaultStatus, lagOf, mayLag } from '../checks/generations.ts';
import { termOf } from '../checks/leases.ts';
import { deletionRemedy, formatHolder } from '../finalizers.ts';
import { obstaclesOf } from '../namespace-status.ts';
import { LEASE, NAMESPACE } from '../observe/kinds.ts';
import { type ObjectRecord, pauseAnnotationOf } from '../observe/record.ts';
import { conditionsOf, formatCondition, isBad, pauseFieldOf } from '../status.ts';
import { argumentsFor, asWord, some } from '../words.ts';

/** What is wrong with one object. */
export interface Symptom {
  /** Such as `is paused by spec.paused`. */
  readonly text: string;
  readonly remedy: string;
  /** Whether it is a cause even if what the object depends on is unwell too. */
  readonly isCause: boolean;
}

const GOOD_PHASES = ['Bound', 'Available', 'Active', 'Running', 'Ready', 'Succeeded', 'Completed'];
const BAD_PHASES = ['Pending', 'Failed', 'Lost', 'Unknown', 'Error'];

/** What the object itself says is wrong with it. */
export function symptomOf(record: ObjectRecord, object: WireObject, now: number): Symptom | undefined {
  const pause = pauseAnnotationOf(object) ?? pauseFieldOf(object);
  if (pause) return { text: `is paused by ${pause}`, remedy: 'Unpause it, if that is safe', isCause: true };
  const signs = signsOf(object);
  if (record.deletedAt !== undefined) return deletionOf(record, object, now, signs);
  const lag = mayLag(record) && lagOf(object);
  if (lag && !lag.isSeen && expectsReport(record, lag)) {
    const controller = record.writers.observer ?? 'its controller';
    const reported = hasDefaultStatus(record) ? 'never reported on it' : `reported only on ${lag.observed}`;
    const text = `has generation ${lag.generation}, and ${controller} has ${reported}`;
    return { text, remedy: `Check that ${controller} runs, and search its log for this object`, isCause: true };
  }
  const term = groupKind(record.kind) === LEASE && termOf(object);
  if (term && term.endsAt < now)
    return {
      text: `has not been renewed for ${span(now - term.renewedAt)}`,
      remedy: 'Check that its holder runs',
      isCause: true,
    };
  if (signs.length === 0) return undefined;
  return { text: `has ${some(signs, 4)}`, remedy: describeRemedy(record), isCause: false };
}

export function describeRemedy(record: ObjectRecord): string {
  return `"kubectl describe ${argumentsFor(record)}" shows the messages`;
}

/** Whether it says that it is well. An object with no such condition says nothing. */
export function claimsHealth(object: WireObject): boolean {
  return conditionsOf(object).some(
    ({ type, status }) => /^(?:Ready|Available|Complete)$/.test(type) && status === 'True',
  );
}

/** Whether its phase says that it has got what it needed. */
export function hasGoodPhase(object: WireObject): boolean {
  return GOOD_PHASES.includes(textAt(member(object, 'status'), 'phase'));
}

function deletionOf(record: ObjectRecord, object: WireObject, now: number, signs: readonly string[]): Symptom {
  const age = now - (record.deletedAt ?? now);
  if (age < 0) return { text: `has ${span(-age)} left to stop`, remedy: 'Wait for that', isCause: false };
  if (groupKind(record.kind) === NAMESPACE) {
    const holder =
      obstaclesOf(object).text || (record.finalizers[0] ? formatHolder(record) : 'the namespace controller');
    return {
      text: `has been terminating for ${span(age)}, held by ${holder}`,
      remedy: describeRemedy(record),
      isCause: false,
    };
  }
  const text = `has been held in deletion for ${span(age)} by ${formatHolder(record)}`;
  return { text: signs[0] ? `${text}, with ${some(signs)}` : text, remedy: deletionRemedy(record), isCause: false };
}

function signsOf(object: WireObject): string[] {
  const status = member(object, 'status');
  const phase = textAt(status, 'phase');
  if (phase === 'Succeeded') return [];
  const containers = ['initContainerStatuses', 'containerStatuses'].flatMap((key) => listAt(status, key));
  const waiting = containers.flatMap((container) => {
    const reason = asWord(member(member(member(container, 'state'), 'waiting'), 'reason'));
    return reason ? [`the container ${textAt(container, 'name')} in ${reason}`] : [];
  });
  const conditions = conditionsOf(object).filter(isBad);
  // Ready sums the others up, so it comes last.
  const ordered = conditions.toSorted((a, b) => Number(a.type === 'Ready') - Number(b.type === 'Ready'));
  const signs = [...waiting, ...ordered.map(formatCondition), ...shortfallOf(object)];
  return signs.length === 0 && BAD_PHASES.includes(phase) ? [`the phase ${phase}`] : signs;
}

function shortfallOf(object: WireObject): string[] {
  const status = member(object, 'status');
  const wanted = member(status, 'desiredNumberScheduled') ?? member(member(object, 'spec'), 'replicas');
  // A built-in workload leaves out a count of 0. Of another kind, an absent count may mean that it has none.
  const ready =
    member(status, 'numberReady') ??
    member(status, 'readyReplicas') ??
    (object.apiVersion === 'apps/v1' ? 0 : undefined);
  if (typeof wanted !== 'number' || typeof ready !== 'number') return [];
  if (ready < wanted) return [`${ready} of ${wanted} replicas ready`];
  const updated = object.kind === 'Deployment' ? Number(member(status, 'updatedReplicas') ?? 0) : wanted;
  return updated < wanted || (object.kind === 'Deployment' && Number(member(status, 'replicas')) > updated)
    ? ['a rollout under way']
    : [];
}
