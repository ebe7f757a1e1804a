import type { Permission } from 'evenkeel';
import { ConfigMap, CustomResourceDefinition, Secret } from 'evenkeel/kinds';
import { Cluster } from './api/cluster.ts';
import { KubeadmControlPlane } from './api/control-plane.ts';
import { MachineHealthCheck } from './api/health-check.ts';
import { KubeadmConfig } from './api/kubeadm-config.ts';
import { MachineDeployment, MachinePool, MachineSet } from './api/machine-groups.ts';
import { Machine, MachineDrainRule } from './api/machine.ts';
import { ClusterResourceSet, ClusterResourceSetBinding } from './api/resource-set.ts';

const READ = ['get', 'list', 'watch'];
const MANAGE = [...READ, 'create', 'patch', 'delete'];
const OWNERS = [Cluster, Machine, MachineSet, MachineDeployment, MachinePool, ClusterResourceSet, KubeadmControlPlane];

/**
 * The RBAC permissions that core needs in the management cluster. A provider outside the usual three groups needs a
 * role of its own.
 */
export const permissions: readonly Permission[] = [
  ...[Machine, MachineSet, ClusterResourceSetBinding, ConfigMap].map((kind) => ({ kind, verbs: MANAGE })),
  ...[MachineDeployment, MachinePool].map((kind) => ({ kind, verbs: [...READ, 'patch', 'delete'] })),
  ...[Cluster, MachineHealthCheck, ClusterResourceSet].map((kind) => ({ kind, verbs: [...READ, 'patch'] })),
  ...OWNERS.map((kind) => ({ kind, subresource: 'finalizers', verbs: ['update'] })),
  ...[MachineDrainRule, CustomResourceDefinition].map((kind) => ({ kind, verbs: READ })),
  { kind: KubeadmConfig, subresource: 'finalizers', verbs: ['update'] },
  { kind: Secret, verbs: [...READ, 'create', 'patch'] },
  ...['infrastructure', 'bootstrap', 'controlplane'].map((role) => ({
    group: `${role}.cluster.x-k8s.io`,
    verbs: MANAGE,
  })),
];
