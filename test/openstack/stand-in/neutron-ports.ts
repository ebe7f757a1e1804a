import { allocate } from './addresses.ts';
import { refuse, type Row } from './http.ts';
import type { Store } from './store.ts';

/** A port as any service makes it, with no security group unless it is given one. */
export function addPort(store: Store, fields: Row): Row {
  const network = store.tables.networks.need(fields.network_id);
  const mac_address = fields.mac_address ?? `fa:16:3e:${store.hex(2)}:${store.hex(2)}:${store.hex(2)}`;
  return store.add('ports', {
    name: '',
    description: '',
    tags: [],
    status: 'DOWN',
    device_id: '',
    device_owner: '',
    security_groups: [],
    port_security_enabled: network.port_security_enabled,
    ...fields,
    mac_address,
    allowed_address_pairs: (fields.allowed_address_pairs ?? []).map((pair) => ({ mac_address, ...pair })),
    fixed_ips: allocate(store, network.id, fields.fixed_ips),
  });
}

/** Its floating IPs stay, attached to nothing. */
export function dropPort({ tables }: Store, id: string): void {
  for (const floating of tables.floatingips.where('port_id', id))
    Object.assign(floating, { port_id: null, fixed_ip_address: null, router_id: null });
  tables.ports.delete(id);
}

function checkSecurity({ tables }: Store, port: Row): void {
  for (const id of port.security_groups) tables.security_groups.need(id);
  if (port.port_security_enabled) return;
  if (port.security_groups.length > 0) {
    const message = 'Port security must be enabled and port must have an IP address in order to use security groups.';
    refuse(400, 'PortSecurityAndIPRequiredForSecurityGroups', message);
  }
  if (port.allowed_address_pairs?.length > 0) {
    const message = 'Port Security must be enabled in order to have allowed address pairs on a port.';
    refuse(409, 'AddressPairAndPortSecurityRequired', message);
  }
}

export const ports = {
  create(store: Store, fields: Row): Row {
    const { networks, security_groups } = store.tables;
    const port_security_enabled =
      fields.port_security_enabled ?? networks.need(fields.network_id).port_security_enabled;
    const usual = port_security_enabled ? security_groups.where('name', 'default').map(({ id }) => id) : [];
    const port = { port_security_enabled, security_groups: usual, ...fields };
    checkSecurity(store, port);
    return addPort(store, port);
  },
  update(store: Store, port: Row, change: Row): void {
    checkSecurity(store, { ...port, ...change });
  },
  remove(store: Store, { id, device_owner }: Row): void {
    if (device_owner.startsWith('network:'))
      refuse(
        409,
        'ServicePortInUse',
        `Port ${id} cannot be deleted directly via the port API: has device owner ${device_owner}.`,
      );
    const [trunk] = store.tables.trunks.where('port_id', id);
    if (trunk) refuse(409, 'PortInUseAsTrunkParent', `Port ${id} is currently a parent port for trunk ${trunk.id}.`);
    dropPort(store, id);
  },
};

export const trunks = {
  create(store: Store, fields: Row): Row {
    const { id, device_id } = store.tables.ports.need(fields.port_id);
    if (device_id || store.tables.trunks.where('port_id', id).length > 0)
      refuse(409, 'ParentPortInUse', `Port ${id} is currently in use and is not eligible for use as a parent port.`);
    return store.add('trunks', { sub_ports: [], ...fields });
  },
  remove({ tables }: Store, { id, port_id }: Row): void {
    if (tables.ports.get(port_id).device_id) refuse(409, 'TrunkInUse', `Trunk ${id} is currently in use.`);
  },
};
