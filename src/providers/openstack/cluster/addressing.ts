// Where the API server is to be reached, and by whom.

import { isIP } from 'node:net';
import ipaddr from 'ipaddr.js';
import type { ClusterSpec, ClusterStatus } from '../api/cluster.ts';

export function apiPortOf({ controlPlaneEndpoint, apiServerPort }: ClusterSpec): number {
  return controlPlaneEndpoint?.port || apiServerPort || 6443;
}

/** The API server's port, and the load balancer's additional ports. */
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

/**
 * The CIDRs that may connect to the load balancer; empty allows all. The cluster's own addresses are always included.
 */
export function allowedRanges(
  given: readonly string[] = [],
  { network, router, bastion }: Pick<ClusterStatus, 'network' | 'router' | 'bastion'>,
  family: number,
): string[] {
  if (given.length === 0) return [];
  const subnets = (network?.subnets ?? []).map(({ cidr }) => cidr);
  const isOfFamily = (range = ''): range is string => isIP(range.replace(/\/.*/, '')) === family;
  const own = [...subnets, ...(router?.ips ?? []), bastion?.ip, bastion?.floatingIP].filter(isOfFamily);
  const all = [...given, ...own].map((it) => (it.includes('/') ? it : `${it}/${it.includes(':') ? 128 : 32}`));
  return [...new Map(all.map((range) => [rangeKey(range), range])).values()].sort();
}

/** Normalizes a range for comparison, because the services may return it in another spelling. */
export function rangeKey(range: string): string {
  const [address = '', length] = range.split('/');
  if (!isIP(address)) return range;
  const cidr = `${address}/${length ?? (isIP(address) === 4 ? 32 : 128)}`;
  if (!ipaddr.isValidCIDR(cidr)) return range;
  const family = isIP(address) === 4 ? ipaddr.IPv4 : ipaddr.IPv6;
  return `${family.networkAddressFromCIDR(cidr).toString()}/${ipaddr.parseCIDR(cidr)[1]}`;
}
