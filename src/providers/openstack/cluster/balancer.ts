import { isIP } from 'node:net';
import type { Context } from 'evenkeel';
import type { ClusterSpec, ClusterStatus, NetworkStatus, OpenStackCluster } from '../api/cluster.ts';
import type { LoadBalancer } from '../cloud/index.ts';
import type { Site } from '../common/access.ts';
import { atMostOne, exactlyOne, noneIfAbsent, ours } from '../common/finding.ts';
import { underWay } from '../common/steps.ts';
import { allowedRanges, apiFloatingIpOf, apiPortsOf, hostAddressOf } from './addressing.ts';
import { ensureFloatingIp } from './floating-ips.ts';
import { ensureListener, pruneMembers } from './listeners.ts';
import { findNetwork } from './network.ts';
import { Turns } from './turns.ts';

const PATH = 'spec.apiServerLoadBalancer';

export function findBalancers(site: Site): Promise<LoadBalancer[]> {
  return site.cloud.loadBalancers.list(ours(site, site.names.balancer));
}

/** The API server's load balancer with all its parts, but for the members, which the machines add. */
export async function ensureBalancer(
  site: Site,
  spec: ClusterSpec,
  status: ClusterStatus,
  ctx: Context<OpenStackCluster>,
) {
  const { apiServerLoadBalancer: wanted } = spec;
  const { network, apiServerLoadBalancer: before } = status;
  const own = wanted && (await findNetwork(site, PATH, wanted, before?.loadBalancerNetwork));
  const found = await findBalancers(site);
  await site.recordUse('Octavia');
  const balancer =
    atMostOne(found, `the load balancer ${site.names.balancer}`, before?.id) ??
    (await createBalancer(site, spec, own ?? network));
  const { id, name, tags, vip_address: internalIP } = balancer;
  // The webhook lets the spec be corrected until the status shows that something is built on it.
  if (!before) ctx.report({ apiServerLoadBalancer: { id, name, internalIP, ip: '' } });
  const turns = new Turns(site, balancer);
  // It is PENDING_UPDATE whenever a machine comes or goes, which is no news about the cluster.
  if (balancer.provisioning_status !== 'PENDING_UPDATE') await turns.rest();

  const ip = spec.disableAPIServerFloatingIP
    ? ''
    : await ensureFloatingIp(site, spec, {
        external: status.externalNetwork?.id,
        port: balancer.vip_port_id,
        address: apiFloatingIpOf(spec),
        taken: [spec.bastion?.floatingIP, status.bastion?.floatingIP],
      });
  if (!status.ready) ctx.report({ apiServerLoadBalancer: { ip } });
  const allowedCIDRs = allowedRanges(wanted?.allowedCIDRs, status, isIP(balancer.vip_address));
  for (const port of apiPortsOf(spec)) {
    const pool = await ensureListener(site, turns, spec, port, allowedCIDRs);
    await pruneMembers(site, turns, pool, port, ctx);
  }
  if (!status.ready) await turns.rest();

  return { id, name, tags: tags.toSorted(), ip, internalIP, allowedCIDRs, loadBalancerNetwork: own ?? network };
}

async function createBalancer({ cloud, names }: Site, spec: ClusterSpec, network: NetworkStatus | undefined) {
  const { flavor, provider, availabilityZone } = spec.apiServerLoadBalancer ?? {};
  return cloud.loadBalancers.create({
    name: names.balancer,
    description: names.description,
    tags: spec.tags,
    vip_subnet_id: network?.subnets?.[0]?.id,
    vip_address: spec.apiServerFixedIP || (spec.disableAPIServerFloatingIP ? hostAddressOf(spec) : undefined),
    provider: provider || undefined,
    availability_zone: availabilityZone || undefined,
    flavor_id: flavor
      ? exactlyOne(await cloud.loadBalancerFlavors.list({ name: flavor }), `${PATH}.flavor`).id
      : undefined,
  });
}

/** With all its parts. It ends only when the load balancer is gone. */
export async function deleteBalancer(site: Site, { apiServerLoadBalancer: recorded }: ClusterStatus): Promise<void> {
  const find = () => noneIfAbsent(recorded !== undefined || site.hasUsed('Octavia'), findBalancers(site));
  const found = await find();
  for (const { id, provisioning_status } of found)
    if (!provisioning_status.startsWith('PENDING')) await site.cloud.loadBalancers.delete(id, { cascade: true });
  const [left] = found.length > 0 ? await find() : [];
  if (left) throw underWay('Deleting', `waiting for the load balancer ${left.id} to go`);
}
