import type { ResolvedPort } from '../api/machine.ts';
import { OWNER_KEY } from '../api/names.ts';
import type { NewPort, Port } from '../cloud/index.ts';
import type { Scope } from '../common/cloud-access.ts';
import { ifResolvable, noneIf, tagged } from '../common/lookup.ts';
import { networkOf } from './resolve.ts';
import { knownPortsOf, type ServerSpec } from './server-spec.ts';

/**
 * Decides from a port's description and tags whether it is ours. The descriptions that upstream and our first release
 * give lack the namespace, so such a port is `unsure`.
 */
function ownerOf({ names }: Scope, { description, tags }: Port, given?: string): 'ours' | 'unsure' | 'other' {
  if (description === names.description || tags.includes(names.portTag)) return 'ours';
  const isTagged = tags.some((tag) => tag.startsWith(`${OWNER_KEY}=`));
  const expected = given && given !== names.description ? given : names.oldPortDescription;
  return !isTagged && description === expected ? 'unsure' : 'other';
}

/**
 * Finds the existing ports for each wanted port, by name, owner and network. An `unsure` port counts if its network is
 * known and no other cluster has the same name. Otherwise it counts only if the status records it, or if it is attached
 * to the known server or to one of the `marked` servers, whose metadata names this machine.
 */
export async function findPorts(scope: Scope, serverSpec: ServerSpec, marked: readonly string[]): Promise<Port[][]> {
  const { cloud, project } = scope;
  const { resolved, resources } = serverSpec.record;
  const isProven = ({ id, device_id }: Port) =>
    marked.includes(device_id) || device_id === serverSpec.knownId || resources?.ports?.some((port) => port.id === id);
  const found = [];
  for (const [index, port] of knownPortsOf(serverSpec).entries()) {
    const { networkID: network_id } =
      resolved?.ports?.[index] ?? (await ifResolvable(networkOf(scope, serverSpec, serverSpec.path, port))) ?? {};
    const sameName = await cloud.ports.list({ project_id: project, name: port.name, network_id });
    const own = [];
    for (const one of sameName) {
      const owner = ownerOf(scope, one, port.description);
      if (owner === 'other') continue;
      if (owner === 'ours' || isProven(one) || (network_id !== undefined && !(await scope.hasSameNamedCluster())))
        own.push(one);
    }
    found.push(own);
  }
  return found;
}

/** Builds Neutron's create request. Unset fields are omitted, because many need an administrator's rights. */
function portRequest(port: ResolvedPort): NewPort {
  const { ovsHWOffload, trustedVF } = port.profile ?? {};
  const profile = { ...(ovsHWOffload && { capabilities: ['switchdev'] }), ...(trustedVF && { trusted: true }) };
  const unlessEmpty = <T>(list: readonly T[] | undefined) => (list?.length ? list : undefined);
  return {
    admin_state_up: port.adminStateUp,
    mac_address: port.macAddress || undefined,
    fixed_ips: unlessEmpty(port.fixedIPs)?.map(({ subnet, ipAddress }) => ({
      subnet_id: subnet,
      ip_address: ipAddress || undefined,
    })),
    security_groups: unlessEmpty(port.securityGroups),
    port_security_enabled: port.disablePortSecurity === undefined ? undefined : !port.disablePortSecurity,
    allowed_address_pairs: unlessEmpty(port.allowedAddressPairs)?.map(({ ipAddress, macAddress }) => ({
      ip_address: ipAddress,
      mac_address: macAddress || undefined,
    })),
    propagate_uplink_status: port.propagateUplinkStatus,
    'binding:host_id': port.hostID || undefined,
    'binding:vnic_type': port.vnicType || undefined,
    'binding:profile': Object.keys(profile).length > 0 ? profile : undefined,
    ...Object.fromEntries((port.valueSpecs ?? []).map(({ key, value }) => [key, value])),
    name: port.name,
    description: port.description,
    network_id: port.networkID,
  };
}

/**
 * Creates the port if needed, then adds missing tags and the trunk. A create cannot set tags, so the port starts with
 * our description as proof of ownership. It gets the user's description once it has our owner tag.
 */
export async function ensurePort({ cloud, names }: Scope, wanted: ResolvedPort, found?: Port): Promise<Port> {
  const isDescribed = ![names.description, names.oldPortDescription].includes(wanted.description);
  let port = found ?? (await cloud.ports.create({ ...portRequest(wanted), description: names.description }));
  port = await tagged(cloud.ports, port, [...(wanted.tags ?? []), ...(isDescribed ? [names.portTag] : [])]);
  if (isDescribed && port.description !== wanted.description)
    port = await cloud.ports.update(port.id, { description: wanted.description });
  if (wanted.trunk) {
    const { id: port_id, name, description } = port;
    const [trunk] = found ? await cloud.trunks.list({ port_id }) : [];
    await tagged(cloud.trunks, trunk ?? (await cloud.trunks.create({ port_id, name, description })), wanted.tags);
  }
  return port;
}

/** Deletes a port, and its trunk if that is ours. The trunk's subports belong to others, and stay. */
export async function deletePort({ cloud }: Scope, { id, name, description }: Port, mayHaveTrunk = true) {
  const trunks = mayHaveTrunk ? await noneIf('not-found', cloud.trunks.list({ port_id: id, name, description })) : [];
  for (const trunk of trunks) await cloud.trunks.delete(trunk.id);
  await cloud.ports.delete(id);
}
