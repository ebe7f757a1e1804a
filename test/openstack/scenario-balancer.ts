// A cluster gets a load balancer with one member, and a bastion that is then replaced.

import { OpenStackCluster } from 'evenkeel/openstack';
import { defineScenario } from 'evenkeel/testing';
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
};

export default defineScenario(options);
