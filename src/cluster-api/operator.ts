// Assembles the operator. This module is not public: users call the default export of index.ts.

import { defineOperator, type Environment, type Operator, type Permission } from 'evenkeel';
import { ConfigMap, CustomResourceDefinition, Namespace, Secret } from 'evenkeel/kinds';
import { z } from 'zod';
import { ClusterClass } from './api/cluster-class.ts';
import { Cluster } from './api/cluster.ts';
import { KubeadmControlPlane } from './api/control-plane.ts';
import { ExtensionConfig } from './api/extension-config.ts';
import { MachineHealthCheck } from './api/health-check.ts';
import { IPAddressClaim } from './api/ipam.ts';
import { KubeadmConfig } from './api/kubeadm-config.ts';
import { MachineDeployment, MachinePool, MachineSet } from './api/machine-groups.ts';
import { Machine, MachineDrainRule } from './api/machine.ts';
import { AGGREGATE_TO, LABEL } from './api/names.ts';
import { ClusterResourceSet, ClusterResourceSetBinding } from './api/resource-set.ts';
import { clusterController } from './core/cluster/controller.ts';
import type { Settings } from './core/common/settings.ts';
import { healthCheckController } from './core/health-check/controller.ts';
import { machineDeploymentController } from './core/machine-deployment/controller.ts';
import { machinePoolController } from './core/machine-pool/controller.ts';
import { machineSetController } from './core/machine-set/controller.ts';
import { machineController } from './core/machine/controller.ts';
import { AddOns } from './core/resource-set/add-ons.ts';
import { bindingController } from './core/resource-set/binding-controller.ts';
import { resourceSetController } from './core/resource-set/controller.ts';
import { deliveryController } from './core/resource-set/delivery.ts';
import { ipamWebhooks } from './core/webhooks/ipam.ts';
import { coreWebhooks } from './core/webhooks/webhooks.ts';
import { kubeadmConfigController } from './kubeadm/bootstrap/controller.ts';
import { controlPlaneController } from './kubeadm/control-plane/controller.ts';
import { controlPlaneWebhooks } from './kubeadm/webhooks/control-plane.ts';
import { kubeadmConfigWebhooks } from './kubeadm/webhooks/kubeadm-config.ts';
import { topologyControllers } from './topology/controllers.ts';
import { topologyWebhooks } from './topology/webhooks/webhooks.ts';
import { VERSIONED_KINDS } from './versions/index.ts';

/** All operators in one process share one config, so this operator reads only the `clusterApi` section. */
const Config = z.looseObject({ clusterApi: z.strictObject({ watchFilter: z.string().min(1).optional() }).optional() });

const READ = ['get', 'list', 'watch'];
const MANAGE = [...READ, 'create', 'patch', 'delete'];
const OWNERS = [Cluster, Machine, MachineSet, MachineDeployment, MachinePool, ClusterResourceSet, KubeadmControlPlane];

/**
 * The RBAC permissions that core needs in the management cluster. A provider outside the usual three groups needs a
 * role of its own.
 */
const permissions: readonly Permission[] = [
  ...[Machine, MachineSet, MachineDeployment, MachinePool].map((kind) => ({ kind, verbs: MANAGE })),
  ...[MachineHealthCheck, ClusterResourceSetBinding, ConfigMap].map((kind) => ({ kind, verbs: MANAGE })),
  ...[Cluster, ClusterClass, ExtensionConfig, ClusterResourceSet].map((kind) => ({ kind, verbs: [...READ, 'patch'] })),
  ...OWNERS.map((kind) => ({ kind, subresource: 'finalizers', verbs: ['update'] })),
  ...[MachineDrainRule, CustomResourceDefinition, Namespace].map((kind) => ({ kind, verbs: READ })),
  { kind: KubeadmConfig, subresource: 'finalizers', verbs: ['update'] },
  { kind: IPAddressClaim, verbs: ['get'] },
  { kind: Secret, verbs: [...READ, 'create', 'patch'] },
  ...['infrastructure', 'bootstrap', 'controlplane'].map((role) => ({
    group: `${role}.cluster.x-k8s.io`,
    verbs: MANAGE,
  })),
];

/** Builds the operator, or throws if the config is invalid. A simulation passes a `cryptography` without threads. */
export function createClusterApiOperator(
  { config, random, fetch, clock, signal }: Environment,
  { cryptography }: Pick<Settings, 'cryptography'>,
): Operator {
  const parsed = Config.safeParse(config ?? {});
  if (!parsed.success) throw new Error(`the config of cluster-api is invalid: ${z.prettifyError(parsed.error)}`);
  const filter = parsed.data.clusterApi?.watchFilter;
  const settings = { random, cryptography, labels: filter === undefined ? undefined : { [LABEL.watchFilter]: filter } };
  const addOns = new AddOns();
  return defineOperator({
    name: 'cluster-api',
    controllers: [
      clusterController(settings),
      machineController(settings),
      machineSetController(settings),
      machineDeploymentController(settings),
      machinePoolController(settings),
      controlPlaneController(settings, { fetch, clock }),
      healthCheckController(settings),
      kubeadmConfigController(settings),
      resourceSetController(settings, addOns),
      deliveryController(settings, addOns),
      bindingController(),
      ...topologyControllers(settings, { fetch, clock, signal }),
    ],
    webhooks: [
      ...coreWebhooks,
      ...ipamWebhooks,
      ...topologyWebhooks,
      ...kubeadmConfigWebhooks,
      ...controlPlaneWebhooks,
    ],
    resources: VERSIONED_KINDS,
    permissions,
    aggregateRoles: AGGREGATE_TO.map((label) => ({ [label]: 'true' })),
  });
}
