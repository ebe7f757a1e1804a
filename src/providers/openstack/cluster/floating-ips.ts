// A floating IP has no name. Those with the cluster's description are ours, and they are told apart by their use: the
// endpoint gets one before there is a bastion, so any other is the bastion's. One that a crash has left over is taken
// before another is made.

import type { ClusterSpec } from '../api/cluster.ts';
import type { FloatingIp } from '../cloud/index.ts';
import type { Site } from '../common/access.ts';
import { noneIf, tagged } from '../common/finding.ts';
import { Hold } from '../common/steps.ts';

export interface Claim {
  readonly external: string | undefined;
  /** The default is to leave it as it is. */
  readonly port?: string;
  /** The default is any. */
  readonly address?: string;
  /** Those that have another use. */
  readonly taken: readonly (string | undefined)[];
}

/** The addresses that are the user's, and that outlast the cluster. */
export function namedAddresses({ apiServerFloatingIP, bastion }: ClusterSpec): (string | undefined)[] {
  return [apiServerFloatingIP, bastion?.floatingIP];
}

export async function ensureFloatingIp(site: Site, spec: ClusterSpec, claim: Claim): Promise<string> {
  const { cloud, names } = site;
  const { external, port, address } = claim;
  let ip = await findFloatingIp(site, claim);
  if (ip && port && ip.port_id !== port) {
    if (ip.port_id) throw new Hold(`the floating IP ${address} is in use by the port ${ip.port_id}; free it`);
    ip = await cloud.floatingIps.update(ip.id, { port_id: port });
  }
  if (!ip) {
    if (!external)
      throw new Hold('a floating IP needs an external network, and the cloud has none; set disableAPIServerFloatingIP');
    const isNamed = address !== undefined && namedAddresses(spec).includes(address);
    ip = await cloud.floatingIps.create({
      floating_network_id: external,
      floating_ip_address: address,
      port_id: port,
      description: isNamed ? undefined : names.description,
    });
  }
  if (ip.description === names.description) await tagged(cloud.floatingIps, ip, spec.tags);
  return ip.floating_ip_address;
}

async function findFloatingIp(site: Site, { port, address, taken }: Claim): Promise<FloatingIp | undefined> {
  const { cloud, project: project_id } = site;
  if (address) return (await cloud.floatingIps.list({ project_id, floating_ip_address: address }))[0];
  const [attached] = port ? await cloud.floatingIps.list({ port_id: port }) : [];
  return attached ?? (await markedFloatingIps(site, taken)).find(({ port_id }) => !port || !port_id);
}

async function markedFloatingIps({ cloud, project, names }: Site, except: Claim['taken']): Promise<FloatingIp[]> {
  const all = await noneIf(
    'not-found',
    cloud.floatingIps.list({ project_id: project, description: names.description }),
  );
  return all.filter(({ floating_ip_address }) => !except.includes(floating_ip_address));
}

export async function deleteFloatingIps(site: Site, except: Claim['taken']): Promise<void> {
  for (const { id } of await markedFloatingIps(site, except)) await site.cloud.floatingIps.delete(id);
}
