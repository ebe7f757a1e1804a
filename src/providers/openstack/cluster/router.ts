import type { NetworkStatus } from '../api/cluster.ts';
import type { Network, Router } from '../cloud/index.ts';
import type { ClusterScope, Scope } from '../common/cloud-access.ts';
import { atMostOne, lookUp, matching, neutronFilter, noneIf, ours, tagged } from '../common/lookup.ts';
import { noted } from './network.ts';

export function routerStatus(router: Router) {
  const ips = router.external_gateway_info?.external_fixed_ips.map(({ ip_address }) => ip_address) ?? [];
  return { ...noted(router), ips: ips.sort() };
}

export async function findRouter({ cloud, object: { spec, status } }: ClusterScope): Promise<Router | undefined> {
  return spec.router && lookUp(cloud.routers, 'spec.router', spec.router, { inUse: status?.router?.id });
}

export async function ensureRouter(scope: ClusterScope, external: string): Promise<Router> {
  const { spec, status } = scope.object;
  const { cloud, names } = scope;
  const { network: name, description } = names;
  const found = atMostOne(await cloud.routers.list(ours(scope, name)), `the router ${name}`, status?.router?.id);
  if (found?.external_gateway_info) return tagged(cloud.routers, found, spec.tags);

  const addresses = [];
  for (const [index, { subnet, fixedIP }] of (spec.externalRouterIPs ?? []).entries()) {
    const path = `spec.externalRouterIPs[${index}].subnet`;
    const { id } = await lookUp(cloud.subnets, path, subnet, { within: { network_id: external } });
    addresses.push({ subnet_id: id, ip_address: fixedIP || undefined });
  }
  const external_gateway_info = {
    network_id: external,
    external_fixed_ips: addresses.length > 0 ? addresses : undefined,
  };
  const router = await (found
    ? cloud.routers.update(found.id, { external_gateway_info })
    : cloud.routers.create({ name, description, external_gateway_info }));
  return tagged(cloud.routers, router, spec.tags);
}

async function joinedSubnets({ cloud }: Scope, router: Router, network: string): Promise<string[]> {
  const ports = await cloud.ports.list({ device_id: router.id, network_id: network });
  return [...new Set(ports.flatMap(({ fixed_ips }) => fixed_ips.map(({ subnet_id }) => subnet_id)))];
}

export async function join(scope: Scope, router: Router, { id, subnets = [] }: NetworkStatus): Promise<void> {
  const joined = await joinedSubnets(scope, router, id);
  for (const subnet of subnets)
    if (!joined.includes(subnet.id)) await scope.cloud.routers.addInterface(router.id, subnet.id);
}

/** Deletes our router. A router that the user supplied only loses its interface to our subnet. */
export async function deleteRouter(scope: ClusterScope, networks: readonly Network[]): Promise<void> {
  const { spec } = scope.object;
  const { cloud, names } = scope;
  const own = await noneIf('not-found', cloud.routers.list(ours(scope, names.network)));
  const given =
    spec.router && networks.length > 0 ? await matching(cloud.routers, spec.router.id, neutronFilter(spec.router)) : [];
  for (const router of [...own, ...given])
    for (const network of networks)
      for (const subnet of await joinedSubnets(scope, router, network.id))
        await cloud.routers.removeInterface(router.id, subnet);
  for (const { id } of own) await cloud.routers.delete(id);
}
