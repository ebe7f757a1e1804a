import { formatLabels } from '../../../model/selector.ts';
import { type ApiObject, at, numberAt, recordAt, recordsAt, textAt, textsAt } from '../../schema/fields.ts';
import { AGE, age } from '../age.ts';
import type { Column } from '../resource.ts';
import { selectorAt } from './checks.ts';

const NONE = '<none>';

const column = (name: string, cell: Column['cell'], type = 'string'): Column => ({ name, type, cell });
const text = (name: string, path: string, absent = ''): Column =>
  column(name, (object) => textAt(object, path) || absent);
const count = (name: string, path: string): Column => column(name, (object) => numberAt(object, path), 'integer');
const wide = (narrow: Column): Column => ({ ...narrow, priority: 1 });
const ofContainers = (name: string, key: string): Column =>
  wide(
    column(name, (object) =>
      recordsAt(object, 'spec.template.spec.containers')
        .map((container) => textAt(container, key))
        .join(','),
    ),
  );
const selector = wide(column('Selector', (object) => formatLabels(selectorAt(object, 'spec.selector') ?? []) || NONE));

const DATA = column(
  'Data',
  (object) => Object.keys({ ...recordAt(object, 'data'), ...recordAt(object, 'binaryData') }).length,
);
const READY = column(
  'Ready',
  (object) => `${numberAt(object, 'status.readyReplicas')}/${numberAt(object, 'spec.replicas')}`,
);
const TEMPLATE = [ofContainers('Containers', 'name'), ofContainers('Images', 'image')];
const CREATED = [column('Created At', ({ metadata }) => metadata.creationTimestamp, 'date')];
const BINDING = [
  column('Role', (binding) => `${textAt(binding, 'roleRef.kind')}/${textAt(binding, 'roleRef.name')}`),
  AGE,
];

function podStatus(pod: ApiObject): string {
  if (pod.metadata.deletionTimestamp) return 'Terminating';
  const states = recordsAt(pod, 'status.containerStatuses').map(
    (status) => textAt(status, 'state.waiting.reason') || textAt(status, 'state.terminated.reason'),
  );
  return states.find(Boolean) ?? (textAt(pod, 'status.reason') || textAt(pod, 'status.phase'));
}

function nodeStatus(node: ApiObject): string {
  const ready = recordsAt(node, 'status.conditions').find(({ type }) => type === 'Ready');
  const status = ready ? (ready.status === 'True' ? 'Ready' : 'NotReady') : 'Unknown';
  return at(node, 'spec.unschedulable') ? `${status},SchedulingDisabled` : status;
}

function nodeRoles({ metadata }: ApiObject): string {
  return (
    Object.keys(metadata.labels ?? {})
      .flatMap((key) => /^node-role\.kubernetes\.io\/(.+)/.exec(key)?.[1] ?? [])
      .join(',') || NONE
  );
}

function servicePorts(service: ApiObject): string {
  const ports = recordsAt(service, 'spec.ports').map(
    (port) =>
      `${numberAt(port, 'port')}${port.nodePort ? `:${numberAt(port, 'nodePort')}` : ''}/${textAt(port, 'protocol')}`,
  );
  return ports.join(',') || NONE;
}

function externalAddress(service: ApiObject): string {
  const balanced = recordsAt(service, 'status.loadBalancer.ingress').map(
    (entry) => textAt(entry, 'ip') || textAt(entry, 'hostname'),
  );
  const addresses =
    [...balanced, ...textsAt(service, 'spec.externalIPs')].join(',') || textAt(service, 'spec.externalName');
  return addresses || (at(service, 'spec.type') === 'LoadBalancer' ? '<pending>' : NONE);
}

/** The columns of the built-in kinds that show more than their age, by kind. */
export const BUILT_IN_COLUMNS: Readonly<Record<string, readonly Column[]>> = {
  ClusterRole: CREATED,
  ClusterRoleBinding: BINDING,
  ConfigMap: [DATA, AGE],
  CustomResourceDefinition: CREATED,
  Deployment: [
    READY,
    count('Up-to-date', 'status.updatedReplicas'),
    count('Available', 'status.availableReplicas'),
    AGE,
    ...TEMPLATE,
    selector,
  ],
  Event: [
    column('Last Seen', (event, now) => age(event.lastTimestamp ?? event.firstTimestamp ?? event.eventTime, now)),
    text('Type', 'type'),
    text('Reason', 'reason'),
    column(
      'Object',
      (event) => `${textAt(event, 'involvedObject.kind').toLowerCase()}/${textAt(event, 'involvedObject.name')}`,
    ),
    text('Message', 'message'),
  ],
  Lease: [text('Holder', 'spec.holderIdentity'), AGE],
  Namespace: [text('Status', 'status.phase'), AGE],
  Node: [
    column('Status', nodeStatus),
    column('Roles', nodeRoles),
    AGE,
    text('Version', 'status.nodeInfo.kubeletVersion'),
  ],
  Pod: [
    column(
      'Ready',
      (pod) =>
        `${recordsAt(pod, 'status.containerStatuses').filter(({ ready }) => ready).length}/${recordsAt(pod, 'spec.containers').length}`,
    ),
    column('Status', podStatus),
    column('Restarts', (pod) =>
      String(
        recordsAt(pod, 'status.containerStatuses').reduce((sum, status) => sum + numberAt(status, 'restartCount'), 0),
      ),
    ),
    AGE,
    wide(text('IP', 'status.podIP', NONE)),
    wide(text('Node', 'spec.nodeName', NONE)),
  ],
  ReplicaSet: [
    count('Desired', 'spec.replicas'),
    count('Current', 'status.replicas'),
    count('Ready', 'status.readyReplicas'),
    AGE,
    ...TEMPLATE,
    selector,
  ],
  Role: CREATED,
  RoleBinding: BINDING,
  Secret: [text('Type', 'type'), DATA, AGE],
  Service: [
    text('Type', 'spec.type'),
    text('Cluster-IP', 'spec.clusterIP', NONE),
    column('External-IP', externalAddress),
    column('Port(s)', servicePorts),
    AGE,
    selector,
  ],
  StatefulSet: [READY, AGE, ...TEMPLATE],
};
