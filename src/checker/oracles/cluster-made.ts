import type { Item } from '../item.ts';

/** These only record how a workload or a Service got to its state, or repeat what other objects say. */
const RECORDS = new Set(['ControllerRevision', 'EndpointSlice', 'Endpoints', 'Job', 'ReplicaSet']);

/** Fields in which Kubernetes counts its own attempts and rollouts. Faults change them, whatever the operator does. */
const COUNTERS: Readonly<Record<string, readonly string[] | undefined>> = {
  'apps/v1 DaemonSet': ['metadata.annotations.deprecated.daemonset.template.generation', 'status.collisionCount'],
  'apps/v1 Deployment': ['metadata.annotations.deployment.kubernetes.io/revision', 'status.collisionCount'],
  'apps/v1 StatefulSet': ['status.currentReplicas', 'status.collisionCount'],
  'batch/v1 CronJob': ['status'],
  'batch/v1 Job': ['status.failed'],
  'v1 Pod': ['metadata.labels.pod-template-generation', 'status.containerStatuses'],
};

/** Whether end states and traces leave out an object that Kubernetes' own controllers have made. */
export function isMereRecord({ madeBy, object }: Item): boolean {
  return madeBy === 'cluster' && (RECORDS.has(object.kind) || object.metadata.labels?.['job-name'] !== undefined);
}

/** The paths of an object that an end state leaves out, because Kubernetes decides them. */
export function fieldsOfKubernetes({ madeBy, object }: Item): readonly string[] {
  const counters = COUNTERS[`${object.apiVersion} ${object.kind}`] ?? [];
  return madeBy === 'cluster' && object.kind === 'Pod' ? [...counters, 'spec.nodeName'] : counters;
}
