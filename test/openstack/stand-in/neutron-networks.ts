import { isIP } from 'node:net';
import { rangeOf, toAddress } from './addresses.ts';
import { refuse, type Row } from './http.ts';
import type { Store } from './store.ts';

export const networks = {
  create(store: Store, fields: Row): Row {
    if (fields.mtu > 1450)
      refuse(400, 'InvalidInput', 'Invalid input for operation: Requested MTU is too big, maximum is 1450.');
    const usual = { status: 'ACTIVE', 'router:external': false, mtu: 1450, port_security_enabled: true };
    return store.add('networks', { ...usual, ...fields });
  },
  show({ tables }: Store, network: Row): Row {
    return { ...network, subnets: tables.subnets.where('network_id', network.id).map(({ id }) => id) };
  },
  remove({ tables }: Store, { id }: Row): void {
    if (tables.ports.where('network_id', id).length > 0) {
      const why = 'There are one or more ports still in use on the network.';
      refuse(409, 'NetworkInUse', `Unable to complete operation on network ${id}. ${why}`);
    }
    for (const subnet of tables.subnets.where('network_id', id)) tables.subnets.delete(subnet.id);
  },
};

function checkNameservers({ dns_nameservers = [] }: Row): void {
  const wrong = dns_nameservers.find((address) => !isIP(address));
  if (wrong)
    refuse(400, 'HTTPBadRequest', `Invalid input for dns_nameservers. Reason: '${wrong}' is not a valid nameserver.`);
}

export const subnets = {
  create(store: Store, fields: Row): Row {
    checkNameservers(fields);
    const { id } = store.tables.networks.need(fields.network_id);
    if (fields.ip_version === 6)
      return store.add('subnets', { gateway_ip: fields.cidr.replace(/\/.*/, ''), ...fields });
    const [first, last] = rangeOf(fields.cidr);
    const others = store.tables.subnets.where('network_id', id).filter((other) => other.ip_version === 4);
    if (others.map(({ cidr }) => rangeOf(cidr)).some(([start, end]) => start <= last && first <= end)) {
      const what = `Requested subnet with cidr: ${fields.cidr} for network: ${id}`;
      refuse(400, 'InvalidInput', `Invalid input for operation: ${what} overlaps with another subnet.`);
    }
    return store.add('subnets', {
      gateway_ip: toAddress(first + 1),
      allocation_pools: [{ start: toAddress(first + 2), end: toAddress(last - 1) }],
      dns_nameservers: [],
      ...fields,
      cidr: fields.cidr.replace(/^[^/]+/, toAddress(first)),
    });
  },
  update(_store: Store, _subnet: Row, change: Row): void {
    checkNameservers(change);
  },
  remove({ tables }: Store, { id }: Row): void {
    if (!tables.ports.all().some((port) => port.fixed_ips.some((ip) => ip.subnet_id === id))) return;
    const why = 'One or more ports have an IP allocation from this subnet.';
    refuse(409, 'SubnetInUse', `Unable to complete operation on subnet ${id}: ${why}`);
  },
};
