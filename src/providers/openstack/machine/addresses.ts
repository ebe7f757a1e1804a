import type { Server } from '../cloud/index.ts';

export interface Address {
  readonly type: string;
  readonly address: string;
}

/**
 * The API server's floating IP, and whether this server has it. Nova's list of addresses shows a change of this IP
 * late, or never.
 */
export interface ApiFloatingIp {
  readonly address: string;
  readonly isHeld: boolean;
}

/**
 * Returns a server's addresses, sorted by network name, with IPv4 first in each network. The API server's floating IP
 * follows if the server has it, and then `name` as InternalDNS.
 */
export function addressesOf({ addresses }: Pick<Server, 'addresses'>, name: string, api?: ApiFloatingIp): Address[] {
  const all = Object.keys(addresses)
    .sort()
    .flatMap((network) => addresses[network]?.toSorted((a, b) => a.version - b.version) ?? [])
    .map((entry) => ({
      type: entry['OS-EXT-IPS:type'] === 'floating' ? 'ExternalIP' : 'InternalIP',
      address: entry.addr,
    }));
  return [
    ...all.filter(({ address }) => address !== api?.address),
    ...(api?.isHeld ? [{ type: 'ExternalIP', address: api.address }] : []),
    { type: 'InternalDNS', address: name },
  ];
}
