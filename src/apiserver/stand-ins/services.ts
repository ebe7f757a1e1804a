import type { JsonObject } from '../../model/json.ts';
import { KINDS } from '../resources/built-in/built-in.ts';
import { type ApiObject, at, recordAt, recordsAt, textAt } from '../schema/fields.ts';
import { referenceTo } from './owners.ts';
import { isFinished, isReady } from './pods.ts';
import type { StandIn } from './stand-in.ts';
import type { Sync } from './sync.ts';

const ENDPOINTS_MANAGER = ['endpoints.kubernetes.io/managed-by', 'endpoint-controller'] as const;
const SLICE_MANAGER = ['endpointslice.kubernetes.io/managed-by', 'endpointslice-controller.k8s.io'] as const;

/** The Pods behind a Service that have the same ports. */
interface Backends {
  readonly ports: readonly JsonObject[];
  readonly pods: ApiObject[];
}

/** Whether a Service gets its endpoints from Pods. */
export function hasSelector(service: ApiObject): boolean {
  return at(service, 'spec.selector') !== undefined && at(service, 'spec.type') !== 'ExternalName';
}

function routesTo(service: ApiObject, { metadata: { labels = {} } }: ApiObject): boolean {
  return (
    hasSelector(service) &&
    Object.entries(recordAt(service, 'spec.selector')).every(([key, value]) => labels[key] === value)
  );
}

function backendsOf(service: ApiObject, sync: Sync): Backends[] {
  const groups = new Map<string, Backends>();
  for (const pod of sync.all(KINDS.pods)) {
    if (!routesTo(service, pod) || !at(pod, 'status.podIP') || isFinished(pod)) continue;
    const named = recordsAt(pod, 'spec.containers').flatMap((container) => recordsAt(container, 'ports'));
    const ports = recordsAt(service, 'spec.ports').flatMap(({ name, protocol, appProtocol, targetPort }) => {
      const port =
        typeof targetPort === 'number'
          ? targetPort
          : named.find((each) => each.name === targetPort && each.protocol === protocol)?.containerPort;
      return port === undefined ? [] : [{ name, protocol, appProtocol, port }];
    });
    const key = JSON.stringify(ports);
    const group: Backends = groups.get(key) ?? { ports, pods: [] };
    groups.set(key, group);
    group.pods.push(pod);
  }
  return [...groups.values()];
}

/** What an address of an Endpoints and an endpoint of an EndpointSlice have in common. */
function targetOf(service: ApiObject, pod: ApiObject): JsonObject {
  const { namespace, name, uid } = pod.metadata;
  const { hostname, subdomain, nodeName } = recordAt(pod, 'spec');
  return {
    hostname: subdomain === service.metadata.name ? hostname : undefined,
    nodeName,
    targetRef: { kind: 'Pod', namespace, name, uid },
  };
}

function labelsFor(service: ApiObject, [key, manager]: readonly [string, string]): Record<string, string> {
  const isHeadless = at(service, 'spec.clusterIP') === 'None';
  return { ...service.metadata.labels, [key]: manager, ...(isHeadless && { 'service.kubernetes.io/headless': '' }) };
}

function isOurs({ metadata }: ApiObject, [key, manager]: readonly [string, string]): boolean {
  return metadata.labels?.[key] === manager;
}

function syncEndpoints(service: ApiObject, backends: readonly Backends[], sync: Sync): void {
  const { name = '' } = service.metadata;
  const publishesAll = at(service, 'spec.publishNotReadyAddresses') === true;
  const subsets = backends.flatMap(({ ports, pods }) => {
    const listed = pods.filter(({ metadata }) => publishesAll || !metadata.deletionTimestamp);
    if (listed.length === 0 || (ports.length === 0 && at(service, 'spec.ports'))) return [];
    const addresses = (ready: boolean): JsonObject[] =>
      listed
        .filter((pod) => (publishesAll || isReady(pod)) === ready)
        .map((pod) => ({ ip: at(pod, 'status.podIP'), ...targetOf(service, pod) }));
    return [{ addresses: addresses(true), notReadyAddresses: addresses(false), ports }];
  });
  const labels = labelsFor(service, ENDPOINTS_MANAGER);
  const old = sync.get(KINDS.endpoints, name);
  if (!old) sync.create(KINDS.endpoints, { metadata: { name, labels }, subsets });
  else if (isOurs(old, ENDPOINTS_MANAGER))
    sync.update(KINDS.endpoints, old, { metadata: { ...old.metadata, labels }, subsets });
}

function syncSlices(service: ApiObject, backends: readonly Backends[], sync: Sync): void {
  const { name = '' } = service.metadata;
  const labels = { ...labelsFor(service, SLICE_MANAGER), 'kubernetes.io/service-name': name };
  const slices = sync.controlled(KINDS.slices).filter((slice) => isOurs(slice, SLICE_MANAGER));
  // A Service with no Pods still has one slice.
  for (const { ports, pods } of backends.length > 0 ? backends : [{ ports: [], pods: [] }]) {
    const endpoints = pods.map((pod) => {
      const [serving, terminating] = [isReady(pod), pod.metadata.deletionTimestamp !== undefined];
      const ready = at(service, 'spec.publishNotReadyAddresses') === true || (serving && !terminating);
      return {
        addresses: [textAt(pod, 'status.podIP')],
        conditions: { ready, serving, terminating },
        ...targetOf(service, pod),
      };
    });
    const old = slices.shift();
    const metadata = { generateName: `${name}-`, labels, ownerReferences: [referenceTo(service)] };
    if (old) sync.update(KINDS.slices, old, { metadata: { ...old.metadata, labels }, ports, endpoints });
    else sync.create(KINDS.slices, { metadata, addressType: 'IPv4', ports, endpoints });
  }
  for (const slice of slices) sync.delete(KINDS.slices, slice);
}

/** Keeps the Endpoints and the EndpointSlices of Services that have a selector. */
export const services: StandIn = {
  resource: KINDS.services,
  watches: {
    [KINDS.pods.id]: routesTo,
    [KINDS.endpoints.id]: (service, { metadata }, { after }) => !after && metadata.name === service.metadata.name,
  },
  sync(service, sync) {
    if (!hasSelector(service) || service.metadata.deletionTimestamp) return;
    const backends = backendsOf(service, sync);
    syncEndpoints(service, backends, sync);
    syncSlices(service, backends, sync);
  },
  forget({ metadata: { name = '' } }, sync) {
    const endpoints = sync.get(KINDS.endpoints, name);
    if (endpoints && isOurs(endpoints, ENDPOINTS_MANAGER)) sync.delete(KINDS.endpoints, endpoints);
  },
};
