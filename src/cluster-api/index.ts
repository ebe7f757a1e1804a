/**
 * Cluster API's core controllers and webhooks, and its kinds at v1beta2.
 *
 * @packageDocumentation
 */

import type { Environment, Operator } from 'evenkeel';
import { realCryptography } from './core/pki/certificates.ts';
import { createClusterApiOperator } from './operator.ts';

export { ClusterClass } from './api/cluster-class.ts';
export { Cluster } from './api/cluster.ts';
export { KubeadmControlPlane, KubeadmControlPlaneTemplate } from './api/control-plane.ts';
export { ExtensionConfig } from './api/extension-config.ts';
export { MachineHealthCheck } from './api/health-check.ts';
export { IPAddress, IPAddressClaim } from './api/ipam.ts';
export { KubeadmConfig, KubeadmConfigTemplate } from './api/kubeadm-config.ts';
export { MachineDeployment, MachinePool, MachineSet } from './api/machine-groups.ts';
export { Machine, MachineDrainRule } from './api/machine.ts';
export { ClusterResourceSet, ClusterResourceSetBinding } from './api/resource-set.ts';

/**
 * Returns the operator, to be passed to `start`. If the config has `clusterApi.watchFilter`, the operator handles only
 * objects whose `cluster.x-k8s.io/watch-filter` label has that value.
 */
export default function clusterApi(environment: Environment): Operator {
  return createClusterApiOperator(environment, { cryptography: realCryptography });
}
