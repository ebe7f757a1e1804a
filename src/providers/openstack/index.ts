/**
 * A Cluster API provider for OpenStack, and its kinds at v1beta1.
 *
 * @packageDocumentation
 */

import { defineOperator, type Environment, type Operator } from 'evenkeel';
import { Cluster, Machine } from 'evenkeel/cluster-api/provider';
import { Secret } from 'evenkeel/kinds';
import { webhooks } from './admission/webhooks.ts';
import { OpenStackClusterTemplate } from './api/cluster.ts';
import { clusterController } from './cluster/controller.ts';
import { CloudAccess } from './common/cloud-access.ts';
import { machineController } from './machine/controller.ts';

export { OpenStackCluster, OpenStackClusterTemplate } from './api/cluster.ts';
export { OpenStackMachine, OpenStackMachineTemplate } from './api/machine.ts';

/** The operator, for `start`. It reaches every cloud through the environment's `fetch`. */
export default function openstack(environment: Environment): Operator {
  const access = new CloudAccess(environment);
  return defineOperator({
    name: 'openstack',
    controllers: [clusterController(access), machineController(access)],
    webhooks,
    resources: [OpenStackClusterTemplate],
    permissions: [Cluster, Machine, Secret].map((kind) => ({ kind, verbs: ['get', 'list', 'watch'] })),
  });
}
