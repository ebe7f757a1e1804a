import { deepEqual, type JsonObject } from '../../../model/json.ts';
import { type ApiObject, at, fill, numberAt, recordAt, recordsAt, textAt } from '../../schema/fields.ts';
import { forbidden } from '../../../validation/field-error.ts';
import type { Admission, Strategy } from '../resource.ts';
import { validatePodSpec } from './pod-spec.ts';

const TOLERATED = ['node.kubernetes.io/not-ready', 'node.kubernetes.io/unreachable'];
const GATED = {
  type: 'PodScheduled',
  status: 'False',
  reason: 'SchedulingGated',
  message: 'Scheduling is blocked due to non-empty scheduling gates',
};
const CHANGEABLE =
  'pod updates may not change fields other than `spec.containers[*].image`,`spec.initContainers[*].image`,`spec.activeDeadlineSeconds`,`spec.tolerations` (only additions to existing tolerations),`spec.terminationGracePeriodSeconds` (allow it to be set to 1 if it was previously negative)';

function qosClass(spec: JsonObject): string {
  const amounts = [...recordsAt(spec, 'containers'), ...recordsAt(spec, 'initContainers')].flatMap((container) =>
    ['cpu', 'memory'].map((name) => ({
      limit: at(container, `resources.limits.${name}`),
      request: at(container, `resources.requests.${name}`),
    })),
  );
  if (amounts.every(({ limit, request }) => !limit && !request)) return 'BestEffort';
  return amounts.every(({ limit, request }) => limit && limit === request) ? 'Guaranteed' : 'Burstable';
}

function prepare(pod: ApiObject, { old, subresource }: Admission): void {
  if (subresource) {
    pod.status = { qosClass: at(old, 'status.qosClass'), ...recordAt(pod, 'status') };
    return;
  }
  const spec = recordAt(pod, 'spec');
  fill(spec, {
    priority: numberAt(old, 'spec.priority'),
    preemptionPolicy: at(old, 'spec.preemptionPolicy') ?? 'PreemptLowerPriority',
  });
  const tolerations = recordsAt(spec, 'tolerations');
  const lacking = TOLERATED.filter(
    (taint) => !tolerations.some(({ key = taint, effect = 'NoExecute' }) => key === taint && effect === 'NoExecute'),
  );
  spec.tolerations = [
    ...tolerations,
    ...lacking.map((key) => ({ key, operator: 'Exists', effect: 'NoExecute', tolerationSeconds: 300 })),
  ];
  if (old) return;
  const gated = { ...GATED, lastProbeTime: null, lastTransitionTime: pod.metadata.creationTimestamp };
  pod.status = {
    phase: 'Pending',
    ...(recordsAt(spec, 'schedulingGates').length > 0 && { conditions: [gated] }),
    qosClass: qosClass(spec),
  };
}

function immutableSpec(pod: ApiObject): JsonObject {
  const { activeDeadlineSeconds, tolerations, schedulingGates, ...spec } = recordAt(pod, 'spec');
  const imageless = (list: string): unknown =>
    recordsAt(spec, list).map((container) => ({ ...container, image: undefined }));
  return { ...spec, containers: imageless('containers'), initContainers: imageless('initContainers') };
}

/** Pods. No container runs, but a stand-in can report that they do. */
export const POD_RULES: Strategy = {
  generation: true,
  returnsDeleted: true,
  statusIgnores: ['metadata.deletionTimestamp', 'metadata.ownerReferences'],
  fields: Object.fromEntries(
    'spec.nodeName spec.restartPolicy spec.schedulerName spec.serviceAccountName spec.hostNetwork status.phase status.podIP status.nominatedNodeName'
      .split(' ')
      .map((path) => [path, path]),
  ),
  prepare,
  *validate(pod, { old, subresource }) {
    if (subresource) return;
    yield* validatePodSpec(recordAt(pod, 'spec'), 'spec');
    if (old && !deepEqual(immutableSpec(pod), immutableSpec(old))) yield forbidden('spec', CHANGEABLE);
  },
  gracePeriod(pod, requested) {
    // Only a Pod that runs on a node gets a grace period.
    const isRunning =
      textAt(pod, 'spec.nodeName') !== '' && !['Failed', 'Succeeded'].includes(textAt(pod, 'status.phase'));
    const period = isRunning ? (requested ?? numberAt(pod, 'spec.terminationGracePeriodSeconds')) : 0;
    return period < 0 ? 1 : period;
  },
};
