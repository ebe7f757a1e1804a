import { type Answer, noRoute, refuse, type Row } from './http.ts';
import { addPort } from './neutron-ports.ts';
import type { Store } from './store.ts';

const INTERFACE = 'network:router_interface';

function needExternal({ tables }: Store, id: string): void {
  if (!tables.networks.need(id)['router:external'])
    refuse(400, 'BadRequest', `Bad request: Network ${id} is not a valid external network.`);
}

function interfacesOn({ tables }: Store, subnetId: string): Row[] {
  return tables.ports.where('device_owner', INTERFACE).filter((port) => port.fixed_ips[0].subnet_id === subnetId);
}

function dropOwnPorts({ tables }: Store, { id }: Row): void {
  for (const port of tables.ports.where('device_id', id)) if (port.project_id === '') tables.ports.delete(port.id);
}

function setGateway(store: Store, id: string, gateway: Row | null | undefined): Row {
  if (!gateway?.network_id) {
    dropOwnPorts(store, { id });
    return { external_gateway_info: null };
  }
  const { network_id, external_fixed_ips } = gateway;
  needExternal(store, network_id);
  if (external_fixed_ips && !store.settings.mayChooseAddresses)
    refuse(
      403,
      'PolicyNotAuthorized',
      'rule:create_router:external_gateway_info:external_fixed_ips is disallowed by policy',
    );
  dropOwnPorts(store, { id });
  const owner = { project_id: '', device_id: id, device_owner: 'network:router_gateway' };
  const { fixed_ips } = addPort(store, { ...owner, network_id, fixed_ips: external_fixed_ips });
  return { external_gateway_info: { network_id, external_fixed_ips: fixed_ips } };
}

export const routers = {
  create(store: Store, fields: Row): Row {
    const id = store.newId();
    return store.add('routers', {
      id,
      status: 'ACTIVE',
      ...fields,
      ...setGateway(store, id, fields.external_gateway_info),
    });
  },
  update(store: Store, { id }: Row, change: Row): Row {
    return 'external_gateway_info' in change ? setGateway(store, id, change.external_gateway_info) : {};
  },
  remove(store: Store, router: Row): void {
    if (store.tables.ports.where('device_id', router.id).some((port) => port.device_owner === INTERFACE))
      refuse(409, 'RouterInUse', `Router ${router.id} still has ports`);
    dropOwnPorts(store, router);
  },
};

export function changeInterface(store: Store, router: Row, action: string, subnet_id: string): Answer {
  const { subnets, ports, floatingips } = store.tables;
  const { network_id, gateway_ip } = subnets.need(subnet_id);
  const port = interfacesOn(store, subnet_id).find(({ device_id }) => device_id === router.id);
  if (action === 'add_router_interface') {
    if (port) refuse(400, 'BadRequest', `Bad router request: Router already has a port on subnet ${subnet_id}.`);
    const fixed_ips = [{ subnet_id, ip_address: gateway_ip }];
    addPort(store, {
      network_id,
      fixed_ips,
      device_id: router.id,
      device_owner: INTERFACE,
      port_security_enabled: false,
    });
  } else if (action === 'remove_router_interface') {
    if (!port)
      refuse(404, 'RouterInterfaceNotFoundForSubnet', `Router ${router.id} has no interface on subnet ${subnet_id}`);
    const served = floatingips.where('router_id', router.id).flatMap(({ port_id }) => ports.get(port_id).fixed_ips);
    if (served.some((ip) => ip.subnet_id === subnet_id)) {
      const what = `Router interface for subnet ${subnet_id} on router ${router.id}`;
      refuse(
        409,
        'RouterInterfaceInUseByFloatingIP',
        `${what} cannot be deleted, as it is required by one or more floating IPs.`,
      );
    }
    ports.delete(port.id);
  } else noRoute();
  return { status: 200, body: { id: router.id, subnet_id } };
}

/** A port can take a floating IP only through a router between its subnet and the external network. */
function attachment(store: Store, { id, floating_network_id }: Row, port_id: string | null | undefined): Row {
  if (!port_id) return { port_id: null, fixed_ip_address: null, router_id: null };
  const { tables } = store;
  const [{ subnet_id, ip_address }] = tables.ports.need(port_id).fixed_ips;
  const router = interfacesOn(store, subnet_id)
    .map(({ device_id }) => tables.routers.get(device_id))
    .find((each) => each.external_gateway_info?.network_id === floating_network_id);
  if (!router) {
    const message = `External network ${floating_network_id} is not reachable from subnet ${subnet_id}.`;
    refuse(404, 'ExternalGatewayForFloatingIPNotFound', message);
  }
  if (tables.floatingips.where('port_id', port_id).some((other) => other.id !== id))
    refuse(
      409,
      'FloatingIPPortAlreadyAssociated',
      `Cannot associate floating IP with port ${port_id}, as it already has one.`,
    );
  return { port_id, fixed_ip_address: ip_address, router_id: router.id };
}

export const floatingips = {
  create(store: Store, { name: _, ...fields }: Row): Row {
    const { floating_network_id: network_id, floating_ip_address: ip_address } = fields;
    if (ip_address && !store.settings.mayChooseAddresses)
      refuse(403, 'PolicyNotAuthorized', 'rule:create_floatingip:floating_ip_address is disallowed by policy');
    needExternal(store, network_id);
    const row = { id: store.newId(), status: 'DOWN', ...fields, ...attachment(store, fields, fields.port_id) };
    const owner = { project_id: '', device_id: row.id, device_owner: 'network:floatingip' };
    const { fixed_ips } = addPort(store, { ...owner, network_id, fixed_ips: ip_address && [{ ip_address }] });
    return store.add('floatingips', { ...row, floating_ip_address: fixed_ips[0].ip_address });
  },
  update(store: Store, row: Row, change: Row): Row {
    return 'port_id' in change ? attachment(store, row, change.port_id) : {};
  },
  remove: dropOwnPorts,
};
