import { isIPv4 } from 'node:net';
import { refuse, type Row } from './http.ts';
import type { Store } from './store.ts';

export function toNumber(address: string): number {
  return address.split('.').reduce((sum, part) => sum * 256 + Number(part), 0);
}

export function toAddress(number: number): string {
  return [24, 16, 8, 0].map((shift) => (number >>> shift) & 255).join('.');
}

/** The first and last address of an IPv4 range. */
export function rangeOf(cidr: string): [number, number] {
  const [address, bits] = String(cidr).split('/');
  if (!isIPv4(address) || !/^\d+$/.test(bits) || Number(bits) > 32)
    refuse(400, 'InvalidInput', `Invalid input for cidr. Reason: '${cidr}' is not a valid IP subnet.`);
  const size = 2 ** (32 - Number(bits));
  const first = Math.floor(toNumber(address) / size) * size;
  return [first, first + size - 1];
}

function holds(subnet: Row, address: string): boolean {
  if (subnet.ip_version !== 4) return false;
  const [first, last] = rangeOf(subnet.cidr);
  return toNumber(address) > first && toNumber(address) < last;
}

/** Neutron picks among the free addresses by chance, so nothing may rely on getting the same one again. */
function freeAddress(store: Store, subnet: Row, taken: Set<string>): string {
  if (subnet.ip_version === 6) return subnet.cidr.replace(/\/.*/, `1${store.hex(3)}`);
  for (const { start, end } of subnet.allocation_pools) {
    const size = toNumber(end) - toNumber(start) + 1;
    const offset = Number.parseInt(store.hex(4), 16);
    for (let step = 0; step < size; step++) {
      const address = toAddress(toNumber(start) + ((offset + step) % size));
      if (!taken.has(address)) return address;
    }
  }
  refuse(409, 'IpAddressGenerationFailure', `No more IP addresses available on network ${subnet.network_id}.`);
}

/** The `fixed_ips` of a new port. By default it gets one address of each IP version. */
export function allocate(store: Store, networkId: string, wanted: Row[] | undefined): Row[] {
  const { subnets, ports } = store.tables;
  const own = subnets.where('network_id', networkId);
  const taken = new Set(
    ports.where('network_id', networkId).flatMap((port) => port.fixed_ips.map((ip) => ip.ip_address)),
  );
  const usual = [4, 6].flatMap((version) => own.find((subnet) => subnet.ip_version === version) ?? []);
  return (wanted ?? usual.map(({ id }): Row => ({ subnet_id: id }))).map(({ subnet_id, ip_address }) => {
    const subnet = subnet_id ? subnets.need(subnet_id) : own.find((each) => holds(each, ip_address));
    if (!own.includes(subnet) || (ip_address && subnet.ip_version === 4 && !holds(subnet, ip_address)))
      refuse(400, 'InvalidInput', `Invalid input for operation: the fixed IP does not fit the network ${networkId}.`);
    if (taken.has(ip_address))
      refuse(409, 'IpAddressAlreadyAllocated', `IP address ${ip_address} already allocated in subnet ${subnet.id}`);
    const address = ip_address ?? freeAddress(store, subnet, taken);
    taken.add(address);
    return { subnet_id: subnet.id, ip_address: address };
  });
}
