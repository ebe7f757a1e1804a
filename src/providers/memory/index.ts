/**
 * A Cluster API provider whose clusters are embedded API servers with stand-in Nodes.
 *
 * @packageDocumentation
 */

import { defineOperator, type Environment, type Operator } from 'evenkeel';
import { Cluster, Machine, MachinePool } from 'evenkeel/cluster-api/provider';
import { Secret } from 'evenkeel/kinds';
import { cluster } from './cluster.ts';
import { config } from './config.ts';
import { controlPlane } from './control-plane.ts';
import { EtcdMembers } from './etcd-members.ts';
import {
  MemoryClusterTemplate,
  MemoryConfigTemplate,
  MemoryControlPlaneTemplate,
  MemoryMachinePoolTemplate,
  MemoryMachineTemplate,
} from './kinds.ts';
import { machinePool } from './machine-pool.ts';
import { machine } from './machine.ts';
import { Servers } from './servers.ts';

export {
  MemoryCluster,
  MemoryClusterTemplate,
  MemoryConfig,
  MemoryConfigTemplate,
  MemoryControlPlane,
  MemoryControlPlaneTemplate,
  MemoryMachine,
  MemoryMachinePool,
  MemoryMachinePoolTemplate,
  MemoryMachineTemplate,
} from './kinds.ts';

/** The operator, for `start`. Its clusters end when it stops. */
export default function memoryProvider(environment: Environment): Operator {
  const servers = new Servers(environment);
  return defineOperator({
    name: 'memory-provider',
    controllers: [cluster(servers), controlPlane(servers), machine(new EtcdMembers(environment)), machinePool, config],
    resources: [
      MemoryClusterTemplate,
      MemoryControlPlaneTemplate,
      MemoryMachineTemplate,
      MemoryMachinePoolTemplate,
      MemoryConfigTemplate,
    ],
    permissions: [
      ...[Cluster, Machine, MachinePool].map((kind) => ({ kind, verbs: ['get', 'list', 'watch'] })),
      { kind: Secret, verbs: ['get', 'list', 'watch', 'create', 'patch', 'delete'] },
    ],
  });
}
