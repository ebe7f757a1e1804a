import type { Server } from '../cloud/index.ts';

export interface Address {
  readonly type: string;
  readonly address: string;
}

/** The floating IP of the API server, and whether this server has it. Nova hears of that late, or never. */
export interface Holding {
  readonly address: string;
  readonly isHeld: boolean;
}

/** By the names of their networks, and IPv4 first. */
export function addressesOf({ addresses }: Pick<Server, 'addresses'>, name: string, api?: Holding): Address[] {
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
