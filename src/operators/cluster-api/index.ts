/**
 * Cluster API's core controllers and webhooks, and its kinds at v1beta2.
 *
 * @packageDocumentation
 */

import { defineOperator, type Operator } from 'evenkeel';
import { webhooks } from './admission/webhooks.ts';

export { Cluster } from './api/cluster.ts';
export { MachineHealthCheck } from './api/health-check.ts';
export { MachineDeployment, MachinePool, MachineSet } from './api/machine-groups.ts';
export { Machine, MachineDrainRule } from './api/machine.ts';
export { ClusterResourceSet, ClusterResourceSetBinding } from './api/resource-set.ts';

/** The operator, for `start`. */
export default function clusterApi(): Operator {
  return defineOperator({ name: 'cluster-api', controllers: [], webhooks });
}
