import { KINDS } from '../resources/built-in/built-in.ts';
import { type ApiObject, at, numberAt, recordsAt, textAt } from '../schema/fields.ts';
import type { PodMemory } from './memory.ts';
import { controllerOf } from './owners.ts';
import { observedStatus, type PodState, podStatus } from './pod-status.ts';
import { claimsOf, isFinished } from './pods.ts';
import type { PodHealth, StandIn } from './stand-in.ts';
import type { Sync } from './sync.ts';

/** How long a Job's Pod runs. */
const RUN_TIME = 5000;

/** How long a kubelet or the Job controller waits after so many failures. */
export function backOff(failures: number): number {
  return Math.min(10_000 * 2 ** (failures - 1), 600_000);
}

/** How often a Pod's containers have been restarted. */
export function restartsOf(pod: ApiObject): number {
  return recordsAt(pod, 'status.containerStatuses').reduce((sum, status) => sum + numberAt(status, 'restartCount'), 0);
}

function canStart(pod: ApiObject, sync: Sync): boolean {
  if (at(pod, 'status.phase') !== 'Pending' || at(pod, 'status.startTime') || at(pod, 'spec.schedulingGates'))
    return false;
  if (!sync.state.standIns.has(KINDS.claims)) return true;
  // A claim that does not exist holds nothing up, and neither does a Secret: a test may leave out what others make.
  return claimsOf(pod)
    .map((name) => sync.get(KINDS.claims, name))
    .every((claim) => !claim || (at(claim, 'status.phase') === 'Bound' && !claim.metadata.deletionTimestamp));
}

/** Whether a Job controller waits for a Pod to end: the stand-in, or a real one, which puts its finalizer there. */
function isTask(pod: ApiObject, { state }: Sync): boolean {
  const isTracked =
    state.standIns.has(KINDS.jobs) || pod.metadata.finalizers?.includes('batch.kubernetes.io/job-tracking');
  return Boolean(isTracked) && controllerOf(pod)?.kind === 'Job';
}

/** The next state of a Pod of a Job, which ends after its run time unless it stays unready. */
function stepOfTask(pod: ApiObject, memory: PodMemory, health: PodHealth, sync: Sync): PodMemory {
  const { state, endsAt = sync.now + RUN_TIME } = memory;
  if (health === 'unready') return { ...memory, state: 'unready', endsAt };
  if (!sync.passed(endsAt, endsAt - sync.now <= 60_000 ? 'job' : 'schedule'))
    return { ...memory, state: state === 'crashed' ? state : 'ready', endsAt };
  if (health === 'healthy') return { ...memory, state: 'succeeded' };
  if (at(pod, 'spec.restartPolicy') === 'Never') return { ...memory, state: 'failed' };
  // A disturbance is one failure, whatever the back-off.
  return {
    ...memory,
    state: 'crashed',
    endsAt: sync.now + backOff(restartsOf(pod) + 1) + RUN_TIME,
    disturbed: undefined,
  };
}

function stateOfServer(pod: ApiObject, health: PodHealth): PodState {
  if (health !== 'failing') return health === 'healthy' ? 'ready' : 'unready';
  return at(pod, 'spec.restartPolicy') === 'Never' ? 'failed' : 'crashed';
}

/** Runs Pods. It writes a status only when a Pod's state changes, so a status that a test writes stays until then. */
export const kubelet: StandIn = {
  resource: KINDS.pods,
  watches: {
    [KINDS.claims.id]: (pod, claim) =>
      !at(pod, 'status.startTime') && claimsOf(pod).includes(textAt(claim, 'metadata.name')),
  },
  sync(pod, sync) {
    const { uid = '', generation = 0, deletionTimestamp, deletionGracePeriodSeconds } = pod.metadata;
    if (deletionGracePeriodSeconds) sync.delete(KINDS.pods, pod, { gracePeriodSeconds: 0 });
    if (deletionTimestamp || isFinished(pod)) return;
    const { standIns } = sync.state;
    const old = standIns.memory.pods.get(uid) ?? (canStart(pod, sync) ? standIns.start(pod, sync.state) : undefined);
    if (!old) return;
    const isDisturbed = old.disturbed && !sync.passed(old.disturbed.until, 'work');
    const health = isDisturbed ? old.disturbed.health : standIns.memory.healthOf(pod);
    const next = isTask(pod, sync) ? stepOfTask(pod, old, health, sync) : { ...old, state: stateOfServer(pod, health) };
    standIns.memory.pods.set(uid, next);
    if (next.state && (next.state !== old.state || next.endsAt !== old.endsAt))
      sync.setStatus(podStatus(pod, next.state, next.address, sync.stamp));
    else if (numberAt(pod, 'status.observedGeneration') < generation) sync.setStatus(observedStatus(pod));
  },
};
