import { deepEqual, type JsonObject } from '../../../model/json.ts';
import { type ApiObject, at, fill, numberAt, recordAt, recordsAt, textAt } from '../../schema/fields.ts';
import { duplicate, type FieldError, forbidden, invalid, missing, required } from '../../wire/field-error.ts';
import { named } from '../metadata.ts';
import { checkDnsLabel } from '../names.ts';
import type { Admission, Strategy } from '../resource.ts';

const TOLERATED = ['node.kubernetes.io/not-ready', 'node.kubernetes.io/unreachable'];
const CHANGEABLE =
  'pod updates may not change fields other than `spec.containers[*].image`,`spec.initContainers[*].image`,`spec.activeDeadlineSeconds`,`spec.tolerations` (only additions to existing tolerations),`spec.terminationGracePeriodSeconds` (allow it to be set to 1 if it was previously negative)';

/** An error if a port is out of range. */
export function validatePort(field: string, port: number): FieldError[] {
  return port >= 1 && port <= 65_535 ? [] : [invalid(field, port, 'must be between 1 and 65535, inclusive')];
}

function* validateName(item: JsonObject, path: string, taken: Set<unknown>): Iterable<FieldError> {
  const name = textAt(item, 'name');
  if (name === '') yield required(`${path}.name`);
  else if (taken.has(name)) yield duplicate(`${path}.name`, name);
  else yield* named(`${path}.name`, name, checkDnsLabel);
  taken.add(name);
}

/** The common mistakes in the spec of a Pod or of a template. */
export function* validatePodSpec(spec: JsonObject, path: string): Iterable<FieldError> {
  const [volumes, containers] = [new Set<unknown>(), new Set<unknown>()];
  for (const [index, volume] of recordsAt(spec, 'volumes').entries())
    yield* validateName(volume, `${path}.volumes[${index}]`, volumes);
  if (recordsAt(spec, 'containers').length === 0) yield required(`${path}.containers`);
  for (const list of ['containers', 'initContainers']) {
    for (const [index, container] of recordsAt(spec, list).entries()) {
      const here = `${path}.${list}[${index}]`;
      yield* validateName(container, here, containers);
      if (!container.image) yield required(`${here}.image`);
      for (const [i, port] of recordsAt(container, 'ports').entries()) {
        const field = `${here}.ports[${i}].containerPort`;
        yield* port.containerPort === 0 ? [required(field)] : validatePort(field, numberAt(port, 'containerPort'));
      }
      for (const [i, { name }] of recordsAt(container, 'env').entries())
        if (!name) yield required(`${here}.env[${i}].name`);
      for (const [i, { name, mountPath }] of recordsAt(container, 'volumeMounts').entries()) {
        if (!volumes.has(name)) yield missing(`${here}.volumeMounts[${i}].name`, name);
        if (!mountPath) yield required(`${here}.volumeMounts[${i}].mountPath`);
      }
    }
  }
}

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
  if (!old) pod.status = { phase: 'Pending', qosClass: qosClass(spec) };
}

function immutableSpec(pod: ApiObject): JsonObject {
  const { activeDeadlineSeconds, tolerations, schedulingGates, ...spec } = recordAt(pod, 'spec');
  const imageless = (list: string): unknown =>
    recordsAt(spec, list).map((container) => ({ ...container, image: undefined }));
  return { ...spec, containers: imageless('containers'), initContainers: imageless('initContainers') };
}

/** Pods. They are stored, and never run. */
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
  *validate(pod, { old }) {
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
