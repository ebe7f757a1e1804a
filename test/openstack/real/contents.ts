import type { Cloud } from '../../../src/providers/openstack/cloud/index.ts';

/** In an order in which they can be deleted. */
const KINDS = [
  'floatingIps',
  'loadBalancers',
  'servers',
  'volumes',
  'serverGroups',
  'trunks',
  'ports',
  'routers',
  'networks',
  'subnets',
  'securityGroups',
] as const;

/** Neutron gives each project the group `default` when it is first used. */
async function own(cloud: Cloud, kind: (typeof KINDS)[number]) {
  const project = await cloud.projectId();
  const all = await cloud[kind].list();
  return all.filter(({ project_id = project, name }) => project_id === project && name !== 'default');
}

/** What the project holds, such as `ports: web-0`. It is empty for a new project. */
export async function contents(cloud: Cloud): Promise<string[]> {
  const lines: string[] = [];
  for (const kind of KINDS) for (const { name, id } of await own(cloud, kind)) lines.push(`${kind}: ${name || id}`);
  return lines;
}

export async function empty(cloud: Cloud, until: (look: () => Promise<unknown>) => Promise<unknown>): Promise<void> {
  for (const kind of KINDS) {
    await until(async () => {
      const left = await own(cloud, kind);
      for (const item of left) {
        if (/^PENDING|^(?:creating|deleting)$/.test(item.provisioning_status ?? item.status)) continue;
        if (item.device_owner === 'network:router_interface')
          await cloud.routers.removeInterface(item.device_id, item.fixed_ips[0].subnet_id);
        else await cloud[kind].delete(item.id, kind === 'loadBalancers' ? { cascade: true } : {});
      }
      return left.length === 0;
    });
  }
}
