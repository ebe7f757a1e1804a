// How the API server's endpoint comes to lead to a control-plane machine.

import type { Port, Server } from '../cloud/index.ts';
import { apiFloatingIpOf, apiPortsOf } from '../cluster/addressing.ts';
import { findBalancers } from '../cluster/balancer.ts';
import { Turns } from '../cluster/turns.ts';
import type { Site } from '../common/access.ts';
import { atMostOne, noneIfAbsent } from '../common/finding.ts';
import { Hold, underWay } from '../common/steps.ts';
import type { Holding } from './addresses.ts';
import type { Infrastructure } from './situation.ts';

async function portOnClusterNetwork({ cloud }: Site, { status }: Infrastructure, server: Server): Promise<Port> {
  const ports = await cloud.ports.list({ device_id: server.id, network_id: status.network?.id });
  const [port] = ports.toSorted((a, b) => (a.name < b.name ? -1 : 1));
  if (!port)
    throw new Hold(`the server ${server.id} has no port on the cluster's network, so the endpoint cannot lead to it`);
  return port;
}

/** Makes the machine a member of each pool. */
export async function joinPools(site: Site, cluster: Infrastructure, name: string, server: Server): Promise<void> {
  const { cloud, names } = site;
  const { network } = cluster.status;
  const balancer = atMostOne(await findBalancers(site), `the load balancer ${names.balancer}`, cluster.balancer);
  if (!balancer) throw new Hold(`the load balancer ${names.balancer} does not exist`);
  const { fixed_ips } = await portOnClusterNetwork(site, cluster, server);
  const ip = fixed_ips.find(({ subnet_id }) => subnet_id === network?.subnets?.[0]?.id) ?? fixed_ips[0];
  if (!ip) throw new Hold(`the server ${server.id} has no address on the cluster's network`);

  await site.recordUse('Octavia');
  const turns = new Turns(site, balancer);
  const pools = await cloud.pools.list({ loadbalancer_id: balancer.id });
  for (const port of apiPortsOf(cluster.spec)) {
    const pool = pools.find((one) => one.name === names.listener(port));
    if (!pool) throw new Hold(`the pool ${names.listener(port)} does not exist`);
    const members = cloud.members(pool.id);
    const wanted = {
      name: names.member(port, name),
      address: ip.ip_address,
      protocol_port: port,
      tags: cluster.spec.tags,
    };
    const found = await members.list({ name: wanted.name });
    for (const { id, address } of found) if (address !== wanted.address) await turns.take(() => members.delete(id));
    const subnet_id = ip.subnet_id === balancer.vip_subnet_id ? undefined : ip.subnet_id;
    if (!found.some(({ address }) => address === wanted.address))
      await turns.take(() => members.create({ ...wanted, subnet_id }));
  }
}

/** It ends only when the machine is in no pool. */
export async function leavePools(site: Site, cluster: Infrastructure, name: string): Promise<void> {
  const { cloud, names } = site;
  for (const balancer of await noneIfAbsent(site.hasUsed('Octavia'), findBalancers(site))) {
    // Such a one takes no change but its own deletion, which has to wait for the machines.
    // If it is failed over, the cluster's run removes the member.
    if (balancer.provisioning_status === 'ERROR') continue;
    const turns = new Turns(site, balancer);
    const pools = await cloud.pools.list({ loadbalancer_id: balancer.id });
    for (const port of apiPortsOf(cluster.spec)) {
      const pool = pools.find((one) => one.name === names.listener(port));
      const [member] = pool ? await cloud.members(pool.id).list({ name: names.member(port, name) }) : [];
      if (!pool || !member) continue;
      await turns.take(() => cloud.members(pool.id).delete(member.id));
      throw underWay('Deleting', `waiting for the member ${member.name} to go`);
    }
  }
}

/** Takes the API server's floating IP, if there is one and no other machine has it. */
export async function takeFloatingIp(
  site: Site,
  cluster: Infrastructure,
  server: Server,
): Promise<Holding | undefined> {
  const { cloud, project: project_id } = site;
  const address = apiFloatingIpOf(cluster.spec);
  if (!address) return undefined;
  const [ip] = await cloud.floatingIps.list({ project_id, floating_ip_address: address });
  if (!ip)
    throw new Hold(
      `the project has no floating IP ${address}; allocate it, or make the cluster with disableAPIServerFloatingIP`,
    );
  const port = await portOnClusterNetwork(site, cluster, server);
  if (!ip.port_id) await cloud.floatingIps.update(ip.id, { port_id: port.id });
  return { address, isHeld: (ip.port_id || port.id) === port.id };
}
