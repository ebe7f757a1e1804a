import type { JsonObject } from '../../../model/json.ts';
import { type ApiObject, fill, numberAt, recordAt, recordsAt, textAt, textsAt } from '../../schema/fields.ts';
import { duplicate, type FieldError, invalid, required } from '../../../validation/field-error.ts';
import { unclassified } from '../../wire/status.ts';
import { checkDns1035Label } from '../names.ts';
import type { Admission, Strategy } from '../resource.ts';
import { validatePort } from './pod-spec.ts';

function claims(service: ApiObject | undefined): string[] {
  const address = textAt(service, 'spec.clusterIP');
  const ports = recordsAt(service, 'spec.ports').map((port) => numberAt(port, 'nodePort'));
  return [...(address === '' || address === 'None' ? [] : [address]), ...ports.filter(Boolean).map(String)];
}

/** A free one of `count` values, from a random start. */
function allocate(
  count: number,
  nth: (index: number) => string,
  isTaken: (claim: string) => boolean,
  { random }: Admission,
): string {
  const start = Math.floor(random() * count);
  for (let step = 0; step < count; step++)
    if (!isTaken(nth((start + step) % count))) return nth((start + step) % count);
  throw unclassified('failed to allocate an address or a node port: range is full');
}

function prepare(service: ApiObject, admission: Admission): void {
  if (admission.subresource) return;
  const spec = recordAt(service, 'spec');
  const old = recordAt(admission.old, 'spec');
  const isTaken = (claim: string): boolean => admission.isClaimed(claim) || claims(service).includes(claim);
  if (spec.type === 'ExternalName') {
    for (const key of ['clusterIP', 'clusterIPs', 'ipFamilies', 'ipFamilyPolicy', 'internalTrafficPolicy'])
      delete spec[key];
  } else {
    spec.clusterIP ??= textsAt(spec, 'clusterIPs')[0] ?? old.clusterIP;
    spec.clusterIP ??= allocate(254 * 256, (n) => `10.96.${1 + (n >> 8)}.${n & 255}`, isTaken, admission);
    spec.clusterIPs = [spec.clusterIP];
    const isOpen = spec.clusterIP === 'None' && !spec.selector;
    fill(spec, {
      ipFamilies: isOpen ? ['IPv4', 'IPv6'] : ['IPv4'],
      ipFamilyPolicy: isOpen ? 'RequireDualStack' : 'SingleStack',
    });
  }
  const isOnNodes = (of: JsonObject): boolean =>
    of.type === 'NodePort' || (of.type === 'LoadBalancer' && of.allocateLoadBalancerNodePorts === true);
  if (isOnNodes(old) && spec.type === 'ClusterIP' && !spec.externalIPs) delete spec.externalTrafficPolicy;
  for (const port of recordsAt(spec, 'ports')) {
    const earlier = recordsAt(old, 'ports').find(({ name }) => name === port.name)?.nodePort;
    if (isOnNodes(spec))
      port.nodePort ??= earlier ?? Number(allocate(2768, (n) => String(30_000 + n), isTaken, admission));
    else if (isOnNodes(old) && port.nodePort === earlier) delete port.nodePort;
  }
}

function* validate(service: ApiObject, { old, isClaimed }: Admission): Iterable<FieldError> {
  const { type, clusterIP, clusterIPs, externalName } = recordAt(service, 'spec');
  const ports = recordsAt(service, 'spec.ports');
  const isTaken = (claim: string): boolean => isClaimed(claim) && !claims(old).includes(claim);
  const earlier = textAt(old, 'spec.clusterIP');
  if (earlier && clusterIP && earlier !== clusterIP)
    yield invalid('spec.clusterIPs[0]', clusterIPs, 'may not change once set');
  else if (isTaken(textAt(service, 'spec.clusterIP'))) {
    yield invalid(
      'spec.clusterIPs',
      clusterIPs,
      `failed to allocate IP ${textAt(service, 'spec.clusterIP')}: provided IP is already allocated`,
    );
  }
  if (type === 'ExternalName' && !externalName) yield required('spec.externalName');
  if (ports.length === 0 && type !== 'ExternalName' && clusterIP !== 'None') yield required('spec.ports');
  const names = new Set<unknown>();
  for (const [index, port] of ports.entries()) {
    const path = `spec.ports[${index}]`;
    if (!port.name && ports.length > 1) yield required(`${path}.name`);
    else if (names.has(port.name)) yield duplicate(`${path}.name`, port.name);
    names.add(port.name);
    yield* validatePort(`${path}.port`, numberAt(port, 'port'));
    if (typeof port.targetPort === 'number') yield* validatePort(`${path}.targetPort`, port.targetPort);
    if (isTaken(String(numberAt(port, 'nodePort'))))
      yield invalid(`${path}.nodePort`, port.nodePort, 'provided port is already allocated');
  }
}

/** Services. They get addresses and node ports, behind which nothing listens. */
export const SERVICE_RULES: Strategy = {
  checkName: checkDns1035Label,
  createsOnUpdate: true,
  returnsDeleted: true,
  fields: { 'spec.clusterIP': 'spec.clusterIP', 'spec.type': 'spec.type' },
  claims,
  prepare,
  validate,
};
