import { timestamp } from '../../model/clock.ts';
import type { JsonObject } from '../../model/json.ts';
import { deleteObject } from '../lifecycle/delete.ts';
import { writeAs } from '../lifecycle/write.ts';
import { KINDS } from '../resources/built-in/built-in.ts';
import { type ApiObject, at, numberAt, recordAt, recordsAt } from '../schema/fields.ts';
import type { State } from '../state.ts';

const MANAGER = 'stand-in';

function runningStatus(pod: ApiObject, now: string): JsonObject {
  const types = ['PodScheduled', 'Initialized', 'ContainersReady', 'Ready'];
  return {
    ...recordAt(pod, 'status'),
    observedGeneration: pod.metadata.generation,
    phase: 'Running',
    startTime: now,
    conditions: types.map((type) => ({ type, status: 'True', lastTransitionTime: now })),
    containerStatuses: recordsAt(pod, 'spec.containers').map(({ name, image }) => ({
      name,
      image,
      ready: true,
      started: true,
      state: { running: { startedAt: now } },
    })),
  };
}

function availableStatus(deployment: ApiObject, now: string): JsonObject {
  const replicas = numberAt(deployment, 'spec.replicas');
  const since = at(recordsAt(deployment, 'status.conditions')[0], 'lastTransitionTime') ?? now;
  const reasons = { Available: 'MinimumReplicasAvailable', Progressing: 'NewReplicaSetAvailable' };
  const message = 'Set by a stand-in; no Pod is running.';
  return {
    observedGeneration: deployment.metadata.generation,
    replicas,
    updatedReplicas: replicas,
    readyReplicas: replicas,
    availableReplicas: replicas,
    conditions: Object.entries(reasons).map(([type, reason]) => ({
      type,
      status: 'True',
      reason,
      message,
      lastUpdateTime: since,
      lastTransitionTime: since,
    })),
  };
}

function nextStatus(pod: ApiObject, now: number): JsonObject | undefined {
  const { generation = 0 } = pod.metadata;
  if (at(pod, 'status.phase') === 'Pending' && !at(pod, 'status.startTime')) return runningStatus(pod, timestamp(now));
  const observed = numberAt(pod, 'status.observedGeneration');
  return observed > 0 && observed < generation
    ? { ...recordAt(pod, 'status'), observedGeneration: generation }
    : undefined;
}

/** Does for a Pod what a kubelet would. Once the Pod has started, it leaves alone any status that a test writes. */
export function standInForKubelet(state: State, pod: ApiObject): void {
  if (pod.metadata.deletionGracePeriodSeconds) deleteObject(state, KINDS.pods, pod, { gracePeriodSeconds: 0 });
  const status = pod.metadata.deletionTimestamp ? undefined : nextStatus(pod, state.clock.now());
  if (status) writeAs(state, MANAGER, KINDS.pods, 'status', pod, { ...pod, status });
}

/** Reports each new generation of a Deployment as rolled out. */
export function standInForRollout(state: State, deployment: ApiObject): void {
  const { deletionTimestamp, generation } = deployment.metadata;
  if (deletionTimestamp || at(deployment, 'status.observedGeneration') === generation) return;
  writeAs(state, MANAGER, KINDS.deployments, 'status', deployment, {
    ...deployment,
    status: availableStatus(deployment, timestamp(state.clock.now())),
  });
}
