import type { ResolvedPort } from '../api/machine.ts';
import type { NewPort, Port } from '../cloud/index.ts';
import type { Site } from '../common/access.ts';
import { ifResolvable, noneIf, tagged } from '../common/finding.ts';
import { type Plot, portsOf } from './plot.ts';
import { placeOf } from './resolve.ts';

/**
 * For each port that a server is to have, all that bear its name and its marker on its network. The marker does not
 * tell the namespace. So if the network cannot be told either, only those count that are recorded, or that one of the
 * `marked` servers holds.
 */
export async function findPorts(site: Site, plot: Plot, marked: readonly string[]): Promise<Port[][]> {
  const { cloud, project, names } = site;
  const { resolved, resources } = plot.record;
  const isProven = ({ id, device_id }: Port) =>
    marked.includes(device_id) || resources?.ports?.some((port) => port.id === id);
  const found = [];
  for (const [index, port] of portsOf(plot).entries()) {
    const place = resolved?.ports?.[index] ?? (await ifResolvable(placeOf(site, plot, plot.path, port)));
    const markers = port.description ? [port.description] : [names.portDescription, names.description];
    const namesakes = await cloud.ports.list({ project_id: project, name: port.name, network_id: place?.networkID });
    found.push(namesakes.filter((one) => markers.includes(one.description) && (place || isProven(one))));
  }
  return found;
}

/** A port in Neutron's terms. What the user does not set is left out, since much of it takes an administrator. */
export function portRequest(port: ResolvedPort): NewPort {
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

/** Makes a port unless one was found, and gives it whatever it lacks of its tags and its trunk. */
export async function ensurePort({ cloud }: Site, wanted: ResolvedPort, found: Port | undefined): Promise<Port> {
  const port = await tagged(cloud.ports, found ?? (await cloud.ports.create(portRequest(wanted))), wanted.tags);
  if (wanted.trunk) {
    const { id: port_id, name, description } = port;
    const [trunk] = found ? await cloud.trunks.list({ port_id }) : [];
    await tagged(cloud.trunks, trunk ?? (await cloud.trunks.create({ port_id, name, description })), wanted.tags);
  }
  return port;
}

/** With its trunk, if that is ours. Subports are somebody else's, and stay. */
export async function deletePort({ cloud }: Site, { id, name, description }: Port, mayHaveTrunk = true): Promise<void> {
  const trunks = mayHaveTrunk ? await noneIf('not-found', cloud.trunks.list({ port_id: id, name, description })) : [];
  for (const trunk of trunks) await cloud.trunks.delete(trunk.id);
  await cloud.ports.delete(id);
}
