/**
 * Cluster API's core controllers and webhooks, and its kinds at v1beta2.
 *
 * @packageDocumentation
 */

import { defineOperator, type Environment, type Operator } from 'evenkeel';
import { z } from 'zod';
import { type Cryptography, realCryptography } from './core/pki/certificates.ts';
import { webhooks } from './core/webhooks/webhooks.ts';
import { LABEL } from './api/names.ts';
import { clusterController } from './core/cluster/controller.ts';
import { controlPlaneController } from './kubeadm/control-plane/controller.ts';
import { healthCheckController } from './core/health-check/controller.ts';
import { kubeadmConfigController } from './kubeadm/bootstrap/controller.ts';
import { machineDeploymentController } from './core/machine-deployment/controller.ts';
import { machinePoolController } from './core/machine-pool/controller.ts';
import { machineSetController } from './core/machine-set/controller.ts';
import { machineController } from './core/machine/controller.ts';
import { permissions } from './permissions.ts';
import { AddOns } from './core/resource-set/add-ons.ts';
import { bindingController } from './core/resource-set/binding-controller.ts';
import { resourceSetController } from './core/resource-set/controller.ts';
import { deliveryController } from './core/resource-set/delivery.ts';

export { Cluster } from './api/cluster.ts';
export { KubeadmControlPlane } from './api/control-plane.ts';
export { MachineHealthCheck } from './api/health-check.ts';
export { KubeadmConfig, KubeadmConfigTemplate } from './api/kubeadm-config.ts';
export { MachineDeployment, MachinePool, MachineSet } from './api/machine-groups.ts';
export { Machine, MachineDrainRule } from './api/machine.ts';
export { ClusterResourceSet, ClusterResourceSetBinding } from './api/resource-set.ts';

/** The operators of one process share a config, so this one keeps to a section of its own. */
const Config = z.looseObject({ clusterApi: z.strictObject({ watchFilter: z.string().min(1).optional() }).optional() });

/** The operator, for `start`. With `clusterApi.watchFilter` in its config, it handles only objects with that label value. */
export default function clusterApi(environment: Environment): Operator;
// Our own simulations pass a stand-in for `cryptography`, which is no part of the API.
export default function clusterApi(
  { config, random, fetch, clock }: Environment,
  cryptography: Cryptography = realCryptography,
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
    ],
    webhooks,
    permissions,
  });
}
