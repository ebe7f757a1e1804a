import type { JsonObject } from '../../model/json.ts';
import { type ApiObject, at, numberAt, recordAt, recordsAt } from '../schema/fields.ts';
import { nextCondition, withConditions } from './conditions.ts';

/** What a Pod's containers are doing. */
export type PodState = 'ready' | 'unready' | 'crashed' | 'succeeded' | 'failed';

function terminated(exitCode: number, startedAt: unknown, finishedAt: string): JsonObject {
  return { terminated: { exitCode, reason: exitCode === 0 ? 'Completed' : 'Error', startedAt, finishedAt } };
}

function containerStatus(
  { name, image }: JsonObject,
  old: JsonObject | undefined,
  state: PodState,
  now: string,
): JsonObject {
  const startedAt = at(old, 'state.running.startedAt') ?? now;
  const running = state === 'ready' || state === 'unready';
  const status = {
    name,
    image,
    ready: state === 'ready',
    started: running,
    restartCount: numberAt(old, 'restartCount'),
    lastState: old?.lastState,
  };
  if (running) return { ...status, state: { running: { startedAt } } };
  if (state !== 'crashed') return { ...status, state: terminated(state === 'failed' ? 1 : 0, startedAt, now) };
  return {
    ...status,
    restartCount: status.restartCount + 1,
    lastState: terminated(1, startedAt, now),
    state: { waiting: { reason: 'CrashLoopBackOff', message: `back-off restarting failed container=${String(name)}` } },
  };
}

/** The status that a kubelet gives a Pod in this state. */
export function podStatus(pod: ApiObject, state: PodState, address: string, now: string): JsonObject {
  const statuses = (list: string, field: string, stateOf: (container: JsonObject) => PodState): JsonObject[] =>
    recordsAt(pod, `spec.${list}`).map((container) => {
      const old = recordsAt(pod, `status.${field}`).find(({ name }) => name === container.name);
      return at(old, 'state.terminated.exitCode') === 0 && old
        ? old
        : containerStatus(container, old, stateOf(container), now);
    });
  const phase = state === 'succeeded' ? 'Succeeded' : state === 'failed' ? 'Failed' : 'Running';
  const reason =
    state === 'ready'
      ? undefined
      : { Succeeded: 'PodCompleted', Failed: 'PodFailed', Running: 'ContainersNotReady' }[phase];
  const sidecar = phase === 'Running' ? 'ready' : 'succeeded';
  return {
    startTime: now,
    ...recordAt(pod, 'status'),
    observedGeneration: pod.metadata.generation,
    phase,
    podIP: address,
    podIPs: [{ ip: address }],
    conditions: withConditions(pod, [
      ...['PodScheduled', 'Initialized'].map((type) => nextCondition(pod, type, true, now)),
      ...['ContainersReady', 'Ready'].map((type) => nextCondition(pod, type, state === 'ready', now, { reason })),
    ]),
    initContainerStatuses: statuses('initContainers', 'initContainerStatuses', ({ restartPolicy }) =>
      restartPolicy === 'Always' ? sidecar : 'succeeded',
    ),
    containerStatuses: statuses('containers', 'containerStatuses', () => state),
  };
}

/** A Pod's status as it is, but for the generation that it reflects and the images of that generation. */
export function observedStatus(pod: ApiObject): JsonObject {
  const containers = recordsAt(pod, 'spec.containers');
  return {
    ...recordAt(pod, 'status'),
    observedGeneration: pod.metadata.generation,
    containerStatuses: recordsAt(pod, 'status.containerStatuses').map((status) => ({
      ...status,
      image: containers.find(({ name }) => name === status.name)?.image ?? status.image,
    })),
  };
}
