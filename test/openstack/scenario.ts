// A cluster with all its parts comes up, has its bastion replaced, loses a machine, and is deleted.

import assert from 'node:assert';
import openstack, { OpenStackCluster, OpenStackMachine } from 'evenkeel/openstack';
import { defineScenario } from 'evenkeel/testing';
import { core, coreCrds, Machine } from './core.ts';
import { cluster, machine, MANAGED, secrets, SMALL } from './objects.ts';
import { PROJECT, StandInCloud } from './stand-in/index.ts';

const OF_MACHINES = ['servers', 'ports', 'trunks', 'volumes', 'members'];
const OF_CLUSTERS = ['networks', 'subnets', 'routers', 'security_groups', 'floatingips', 'loadbalancers'];
const ALL = [...OF_MACHINES, ...OF_CLUSTERS, 'listeners', 'pools', 'healthmonitors'];

/** A cloud with somebody else's things in it, which have the names of ours. */
function outside(surroundings) {
  const cloud = new StandInCloud(surroundings, { delay: 1000 });
  const network = cloud.create('networks', { name: 'k8s-clusterapi-cluster-default-prod' });
  cloud.create('ports', { name: 'web-0', network_id: network.id });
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

export const invariants = {
  'nothing exists twice'({ outside }) {
    for (const table of ALL) {
      const rows = made(outside, table);
      // The endpoint has one floating IP, and the bastion another.
      const most = table === 'floatingips' ? 2 : new Set(rows.map(({ name }) => name)).size;
      if (rows.length > most) assert.fail(`there are ${rows.length} ${table}`);
    }
  },
  'nothing outlasts the object that it is for'(world) {
    const hasCluster = world.get(OpenStackCluster, 'land') !== undefined;
    const gone = ['web', 'cp'].filter((name) => !world.get(OpenStackMachine, name));
    for (const table of hasCluster ? OF_MACHINES : ALL)
      for (const { name } of made(world.outside, table))
        if (!hasCluster || gone.some((owner) => name.split('-').includes(owner)))
          assert.fail(`${table}: ${name} is left`);
  },
  "what is somebody else's stays, and is not used"({ outside: { foreign, tables } }) {
    return foreign.every(
      ([table, id]) => tables[table].has(id) && !tables[table].get(id).device_id && !tables[table].get(id).port_id,
    );
  },
};

export function optionsWith(spec) {
  return {
    operator: openstack,
    neighbours: [core],
    standIns: false,
    outside,
    objects: [
      ...coreCrds,
      ...secrets,
      ...cluster({ ...MANAGED, bastion: { spec: SMALL }, ...spec }),
      ...machine('cp'),
      ...machine('web', { trunk: true, rootVolume: { sizeGiB: 1 }, tags: ['web'] }),
    ],
    steps: [
      (world) => {
        world.patch(OpenStackCluster, 'land', { spec: { bastion: { spec: { ports: [{ nameSuffix: 'ssh' }] } } } });
        world.delete(Machine, 'web');
      },
    ],
    invariants,
    goal(world) {
      const isReady = (object, type = 'Ready') =>
        object.status.conditions.some((one) => one.type === type && one.status === 'True');
      const land = world.get(OpenStackCluster, 'land');
      const names = (table) =>
        made(world.outside, table)
          .map(({ name }) => name)
          .sort();
      assert.deepEqual(names('servers'), ['cp', 'prod-bastion']);
      assert.deepEqual(names('ports'), ['cp-0', 'prod-bastion-ssh']);
      assert.equal(made(world.outside, 'floatingips').filter(({ port_id }) => port_id).length, 2);
      return isReady(land) && isReady(land, 'BastionReady') && isReady(world.get(OpenStackMachine, 'cp'));
    },
  };
}

export const options = optionsWith({ apiServerLoadBalancer: {} });

export default defineScenario(options);
