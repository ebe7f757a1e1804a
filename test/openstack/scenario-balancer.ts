// A cluster gets a load balancer with one member, and a bastion that is then replaced. Its trials are long, so only
// the faults strike that can make a resource leak or exist twice.

import { OpenStackCluster } from 'evenkeel/openstack';
import { defineScenario } from 'evenkeel/testing';
import { FAULT_TYPES } from '../../src/simulator/faults/fault.ts';
import { cluster, machine, MANAGED, SMALL } from './objects.ts';
import { hasJust, setting } from './simulated.ts';

const spec = { ...MANAGED, apiServerLoadBalancer: {}, bastion: { spec: SMALL } };
const expected = {
  servers: ['cp', 'prod-bastion'],
  ports: ['cp-0', 'prod-bastion-ssh'],
  members: ['k8s-clusterapi-cluster-default-prod-kubeapi-6443-cp'],
};

export const options = {
  ...setting([...cluster(spec), ...machine('cp')], { delay: 0, floatingIps: 2 }),
  steps: [
    (world) =>
      world.patch(OpenStackCluster, 'land', { spec: { bastion: { spec: { ports: [{ nameSuffix: 'ssh' }] } } } }),
  ],
  goal: (world) => hasJust(world, expected, 2),
  without: FAULT_TYPES.filter((type) => !['crash', 'lost-reply', 'delete', 'hurry'].includes(type)),
};

export default defineScenario(options);
