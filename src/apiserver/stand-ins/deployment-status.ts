import type { JsonObject } from '../../model/json.ts';
import { type ApiObject, at, numberAt, recordAt, textAt } from '../schema/fields.ts';
import { conditionOf, nextCondition, withConditions } from './conditions.ts';
import { scaled } from './pods.ts';
import type { Sync } from './sync.ts';

/** How many Pods a Deployment has. */
export interface Counts {
  readonly replicas: number;
  readonly updatedReplicas: number;
  readonly readyReplicas: number;
  readonly availableReplicas: number;
}

/** How many Pods a rollout may add, and how many it may have unavailable. */
export function limitsOf(deployment: ApiObject): { surge: number; unavailable: number } {
  if (at(deployment, 'spec.strategy.type') !== 'RollingUpdate') return { surge: 0, unavailable: 0 };
  const { maxSurge, maxUnavailable } = recordAt(deployment, 'spec.strategy.rollingUpdate');
  const replicas = numberAt(deployment, 'spec.replicas');
  const surge = scaled(maxSurge, replicas, Math.ceil);
  return {
    surge,
    unavailable: Math.min(replicas, scaled(maxUnavailable, replicas, Math.floor) || Number(surge === 0)),
  };
}

function condition(
  deployment: ApiObject,
  type: string,
  holds: boolean,
  reason: string,
  message: string,
  now: string,
  isUpdated = false,
): JsonObject {
  const old = conditionOf(deployment, type);
  const lastUpdateTime = old?.reason === reason && old.message === message && !isUpdated ? old.lastUpdateTime : now;
  return nextCondition(deployment, type, holds, now, { reason, message, lastUpdateTime });
}

function progressing(deployment: ApiObject, counts: Counts, subject: string, sync: Sync): JsonObject {
  const old = conditionOf(deployment, 'Progressing');
  const say = (holds: boolean, reason: string, verb: string, isUpdated?: boolean): JsonObject =>
    condition(deployment, 'Progressing', holds, reason, `${subject} ${verb}.`, sync.stamp, isUpdated);
  if (at(deployment, 'spec.paused')) {
    const paused = { status: 'Unknown', reason: 'DeploymentPaused', message: 'Deployment is paused' };
    return old?.reason === paused.reason ? old : { ...say(true, '', ''), ...paused, lastTransitionTime: sync.stamp };
  }
  const wanted = numberAt(deployment, 'spec.replicas');
  const done = say(true, 'NewReplicaSetAvailable', 'has successfully progressed');
  const isUpdated = counts.replicas === counts.updatedReplicas;
  // A rollout that has finished stays so, whatever becomes of its Pods.
  if (
    isUpdated &&
    (old?.message === done.message || (counts.replicas === wanted && counts.availableReplicas === wanted))
  )
    return done;
  const hasProgressed =
    (['updatedReplicas', 'readyReplicas', 'availableReplicas'] as const).some(
      (key) => counts[key] > numberAt(deployment.status, key),
    ) || !textAt(old, 'message').startsWith(subject);
  if (old?.reason === 'ProgressDeadlineExceeded' && !hasProgressed) return old;
  const going = say(true, 'ReplicaSetUpdated', 'is progressing', hasProgressed);
  const deadline =
    Date.parse(textAt(going, 'lastUpdateTime')) + numberAt(deployment, 'spec.progressDeadlineSeconds') * 1000;
  return sync.passed(deadline, 'schedule')
    ? say(false, 'ProgressDeadlineExceeded', 'has timed out progressing')
    : going;
}

/** A Deployment's status. `subject` names its newest ReplicaSet in messages. */
export function deploymentStatus(deployment: ApiObject, counts: Counts, subject: string, sync: Sync): JsonObject {
  const isAvailable =
    counts.availableReplicas >= numberAt(deployment, 'spec.replicas') - limitsOf(deployment).unavailable;
  const [reason, verb] = isAvailable
    ? ['MinimumReplicasAvailable', 'has']
    : ['MinimumReplicasUnavailable', 'does not have'];
  return {
    ...counts,
    observedGeneration: deployment.metadata.generation,
    unavailableReplicas: counts.replicas - counts.availableReplicas,
    conditions: withConditions(deployment, [
      condition(deployment, 'Available', isAvailable, reason, `Deployment ${verb} minimum availability.`, sync.stamp),
      progressing(deployment, counts, subject, sync),
    ]),
  };
}
