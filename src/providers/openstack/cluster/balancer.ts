import { isIP } from 'node:net';
import type { ClusterStatus, NetworkStatus } from '../api/cluster.ts';
import type { LoadBalancer } from '../cloud/index.ts';
import type { ClusterScope, Scope } from '../common/cloud-access.ts';
import { atMostOne, exactlyOne, noneIfAbsent, ours } from '../common/lookup.ts';
import { inProgress, withRemedy } from '../common/steps.ts';
import { allowedRanges, apiFloatingIpOf, apiPortsOf, hostAddressOf } from './addressing.ts';
import { ensureFloatingIp } from './floating-ips.ts';
import { BalancerWrites, ensureListener, pruneMembers } from './listeners.ts';
import { findNetwork } from './network.ts';

const PATH = 'spec.apiServerLoadBalancer';

export function findBalancers(scope: Scope): Promise<LoadBalancer[]> {
  return scope.cloud.loadBalancers.list(ours(scope, scope.names.balancer));
}

/** Creates the API server's load balancer with its listeners, pools and monitors. Each machine adds its own member. */
export async function ensureBalancer(scope: ClusterScope, status: ClusterStatus) {
  const { ctx, object } = scope;
  const { spec } = object;
  const { apiServerLoadBalancer: wanted } = spec;
  const { network, apiServerLoadBalancer: before } = status;
  const own = wanted && (await findNetwork(scope, PATH, wanted, before?.loadBalancerNetwork));
  const found = await findBalancers(scope);
  await scope.recordUse('Octavia');
  const balancer =
    atMostOne(found, `the load balancer ${scope.names.balancer}`, before?.id) ??
    (await createBalancer(scope, own ?? network, before?.internalIP));
  const { id, name, tags, vip_address: internalIP } = balancer;
  // The webhook lets the spec be corrected until the status shows that something is built on it.
  if (!before) ctx.report({ apiServerLoadBalancer: { id, name, internalIP, ip: '' } });
  const writes = new BalancerWrites(scope, balancer);
  // PENDING_UPDATE is normal whenever a machine is added or removed, and must not make the cluster unready.
  if (balancer.provisioning_status !== 'PENDING_UPDATE') await writes.waitUntilActive();

  const ip = spec.disableAPIServerFloatingIP
    ? ''
    : await ensureFloatingIp(scope, {
        external: status.externalNetwork?.id,
        port: balancer.vip_port_id,
        address: apiFloatingIpOf(spec),
        recorded: before?.ip,
        taken: [spec.bastion?.floatingIP, status.bastion?.floatingIP],
      });
  if (!status.ready) ctx.report({ apiServerLoadBalancer: { ip } });
  const allowedCIDRs = allowedRanges(wanted?.allowedCIDRs, status, isIP(balancer.vip_address));
  const notes = new Set<string>();
  for (const port of apiPortsOf(spec)) {
    const { pool, note } = await ensureListener(scope, writes, port, allowedCIDRs);
    if (note) notes.add(note);
    await pruneMembers(scope, writes, pool, port);
  }
  if (!status.ready) await writes.waitUntilActive();

  const loadBalancerNetwork = own ?? network;
  return {
    balancer: { id, name, tags: tags.toSorted(), ip, internalIP, allowedCIDRs, loadBalancerNetwork },
    notes: [...notes],
  };
}

/** Without a floating IP, the endpoint's name points to the `recorded` address of the earlier load balancer. */
async function createBalancer(
  { cloud, names, object: { spec } }: ClusterScope,
  network?: NetworkStatus,
  recorded?: string,
) {
  const { flavor, provider, availabilityZone } = spec.apiServerLoadBalancer ?? {};
  const given = spec.apiServerFixedIP || (spec.disableAPIServerFloatingIP ? hostAddressOf(spec) : undefined);
  const kept = (spec.disableAPIServerFloatingIP && !given && recorded) || undefined;
  const creating = cloud.loadBalancers.create({
    name: names.balancer,
    description: names.description,
    tags: spec.tags,
    vip_subnet_id: network?.subnets?.[0]?.id,
    vip_address: given ?? kept,
    provider: provider || undefined,
    availability_zone: availabilityZone || undefined,
    flavor_id: flavor
      ? exactlyOne(await cloud.loadBalancerFlavors.list({ name: flavor }), `${PATH}.flavor`).id
      : undefined,
  });
  const remedy = `it needs its address ${kept} again; free that, or set spec.apiServerFixedIP and point the endpoint's name to it`;
  return withRemedy(creating, kept ? ['conflict', 'invalid'] : [], remedy);
}

/** Deletes the load balancer with all its parts, and parks the key until it is gone. */
export async function deleteBalancer(scope: Scope, { apiServerLoadBalancer: recorded }: ClusterStatus): Promise<void> {
  const find = () => noneIfAbsent(recorded !== undefined || scope.hasUsed('Octavia'), findBalancers(scope));
  const found = await find();
  for (const { id, provisioning_status } of found)
    if (!provisioning_status.startsWith('PENDING')) await scope.cloud.loadBalancers.delete(id, { cascade: true });
  const [left] = found.length > 0 ? await find() : [];
  if (left) throw inProgress('Deleting', `waiting for the load balancer ${left.id} to go`);
}
