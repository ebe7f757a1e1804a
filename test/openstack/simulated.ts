// What the scenarios share.

import assert from 'node:assert';
import openstack, { OpenStackCluster, OpenStackMachine } from 'evenkeel/openstack';
import { core, coreCrds } from './core.ts';
import { secrets } from './objects.ts';
import { PROJECT, StandInCloud } from './stand-in/index.ts';

const OF_MACHINES = ['servers', 'ports', 'trunks', 'volumes', 'members'];
const OF_CLUSTERS = ['networks', 'subnets', 'routers', 'security_groups', 'floatingips', 'loadbalancers'];
const ALL = [...OF_MACHINES, ...OF_CLUSTERS, 'listeners', 'pools', 'healthmonitors'];

/** A cloud with somebody else's things in it, which have the names of ours. */
function cloudWithNamesakes(surroundings, delay) {
  const cloud = new StandInCloud(surroundings, { delay });
  const network = cloud.create('networks', { name: 'k8s-clusterapi-cluster-default-prod' });
  cloud.create('ports', { name: 'cp-0', network_id: network.id });
  cloud.create('floatingips', { floating_network_id: cloud.tables.networks.where('name', 'public')[0].id });
  const foreign = ALL.flatMap((table) => cloud.tables[table].where('project_id', PROJECT).map(({ id }) => [table, id]));
  return Object.assign(cloud, { foreign, foreignIds: new Set(foreign.map(([, id]) => id)) });
}

/** What the operator has made. Neutron and Octavia make ports of their own, which have no description. */
function made({ tables, foreignIds }, table) {
  const isOurs = (row) =>
    row.project_id === PROJECT && !foreignIds.has(row.id) && (table !== 'ports' || row.description);
  return tables[table].all().filter(isOurs);
}

const invariantsWith = (floatingIps) => ({
  'nothing exists twice'({ outside }) {
    for (const table of ALL) {
      const rows = made(outside, table);
      const most = table === 'floatingips' ? floatingIps : new Set(rows.map(({ name }) => name)).size;
      if (rows.length > most) assert.fail(`there are ${rows.length} ${table}`);
    }
  },
  'nothing outlasts the object that it is for'(world) {
    const hasCluster = world.get(OpenStackCluster, 'land') !== undefined;
    const hasMachine = world.get(OpenStackMachine, 'cp') !== undefined;
    if (hasCluster && hasMachine) return;
    for (const table of hasCluster ? OF_MACHINES : ALL)
      for (const { name } of made(world.outside, table))
        if (!hasCluster || name.split('-').includes('cp')) assert.fail(`${table}: ${name} is left`);
  },
  "what is somebody else's stays, and is not used"({ outside: { foreign, tables } }) {
    return foreign.every(
      ([table, id]) => tables[table].has(id) && !tables[table].get(id).device_id && !tables[table].get(id).port_id,
    );
  },
});

/** `delay` is how long the cloud takes over a server, a volume or a change to a load balancer. */
export function setting(objects, { delay, floatingIps }) {
  return {
    operator: openstack,
    neighbours: [core],
    standIns: false,
    outside: (surroundings) => cloudWithNamesakes(surroundings, delay),
    objects: [...coreCrds, ...secrets, ...objects],
    invariants: invariantsWith(floatingIps),
  };
}

/** Whether the cluster and the machine `cp` are ready, and the cloud has just these things of ours. */
export function hasJust(world, expected: Record<string, string[]>, floatingIps: number): boolean {
  const names = (table): string[] => made(world.outside, table).map(({ name }) => name);
  for (const [table, wanted] of Object.entries(expected)) assert.deepEqual(names(table).sort(), wanted);
  const inUse = made(world.outside, 'floatingips').map(({ port_id }) => port_id !== null);
  assert.deepEqual(inUse, Array(floatingIps).fill(true));
  return [world.get(OpenStackCluster, 'land'), world.get(OpenStackMachine, 'cp')].every(({ status }) =>
    status.conditions.every((condition) => condition.status === 'True'),
  );
}
