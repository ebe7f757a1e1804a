// Where the API server is to be reached, and by whom.

import { isIP } from 'node:net';
import type { ClusterSpec, ClusterStatus } from '../api/cluster.ts';

export function apiPortOf({ controlPlaneEndpoint, apiServerPort }: ClusterSpec): number {
  return controlPlaneEndpoint?.port || apiServerPort || 6443;
}

/** With those that the load balancer adds. */
export function apiPortsOf(spec: ClusterSpec): number[] {
  const { enabled, additionalPorts = [] } = spec.apiServerLoadBalancer ?? {};
  return [...new Set([apiPortOf(spec), ...(enabled ? additionalPorts : [])])];
}

/** The endpoint's host, unless that is a name. */
export function hostAddressOf({ controlPlaneEndpoint }: ClusterSpec): string | undefined {
  return isIP(controlPlaneEndpoint?.host ?? '') ? controlPlaneEndpoint?.host : undefined;
}

/** The floating IP of the API server, once it is known. */
export function apiFloatingIpOf(spec: ClusterSpec): string | undefined {
  return spec.disableAPIServerFloatingIP ? undefined : spec.apiServerFloatingIP || hostAddressOf(spec);
}

/** Who may connect to the load balancer: anyone if this is empty. The cluster never locks itself out. */
export function allowedRanges(
  given: readonly string[] = [],
  { network, router, bastion }: Pick<ClusterStatus, 'network' | 'router' | 'bastion'>,
  family: number,
): string[] {
  if (given.length === 0) return [];
  const own = [
    ...(network?.subnets ?? []).map(({ cidr }) => cidr),
    ...(router?.ips ?? []),
    bastion?.ip,
    bastion?.floatingIP,
  ];
  const all = [
    ...given,
    ...own.filter((range = ''): range is string => isIP(range.replace(/\/.*/, '')) === family),
  ].map((range) => (range.includes('/') ? range : `${range}/${range.includes(':') ? 128 : 32}`));
  return [...new Map(all.map((range) => [rangeKey(range), range])).values()].sort();
}

/** The address as a number, and how many bits it has. */
function bitsOf(address: string): [bigint, number] | undefined {
  const join = (parts: string[], width: bigint, prefix = '') =>
    parts.reduce((sum, part) => (sum << width) + BigInt(prefix + part), 0n);
  if (isIP(address) === 4) return [join(address.split('.'), 8n), 32];
  if (!URL.canParse(`http://[${address}]`)) return undefined;
  const halves = new URL(`http://[${address}]`).host.slice(1, -1).split('::');
  const [head = [], tail = []] = halves.map((half) => half.split(':').filter(Boolean));
  return [join([...head, ...Array<string>(8 - head.length - tail.length).fill('0'), ...tail], 16n, '0x'), 128];
}

/** Equal for two spellings of one range, as the services give back their own. */
export function rangeKey(range: string): string {
  const [, address = '', length] = /^([^/]*)(?:\/(\d{1,3}))?$/.exec(range) ?? [];
  const bits = bitsOf(address);
  if (!bits) return range;
  const [value, width] = bits;
  return `${width}:${value >> BigInt(width - Number(length ?? width))}/${length ?? width}`;
}
