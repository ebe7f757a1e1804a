/**
 * A Cluster API provider whose control planes are real etcd and Kubernetes processes on this machine.
 *
 * @packageDocumentation
 */

import { defineOperator, type Environment, type Operator } from 'evenkeel';
import { Cluster, Machine } from 'evenkeel/cluster-api/provider';
import { Namespace, Secret } from 'evenkeel/kinds';
import { clusterController } from './cluster.ts';
import { LocalClusterTemplate, LocalMachineTemplate } from './kinds.ts';
import { machineController } from './machine.ts';
import { createDependencies } from './dependencies.ts';
import { sweeper } from './sweeper.ts';

export { LocalCluster, LocalClusterTemplate, LocalMachine, LocalMachineTemplate } from './kinds.ts';

/** The operator, for `start`. Its clusters go on when it stops. It reads `localProvider` in its config. */
export default function localProvider(environment: Environment): Operator {
  const deps = createDependencies(environment);
  // With only one namespace visible, the sweeper would delete the hosts of all other namespaces.
  const sweepers = environment.namespace === undefined ? [sweeper(deps)] : [];
  return defineOperator({
    name: 'local-provider',
    controllers: [clusterController(deps), machineController(deps), ...sweepers],
    resources: [LocalClusterTemplate, LocalMachineTemplate],
    permissions: [Cluster, Machine, Namespace, Secret].map((kind) => ({ kind, verbs: ['get', 'list', 'watch'] })),
  });
}
