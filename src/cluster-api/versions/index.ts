// Only the operator imports this folder. Providers use the kinds in api/, and so load no conversion.

import { type Resource, type ResourceObject, withVersions } from 'evenkeel';
import { ClusterClass } from '../api/cluster-class.ts';
import { Cluster } from '../api/cluster.ts';
import { KubeadmControlPlane, KubeadmControlPlaneTemplate } from '../api/control-plane.ts';
import { ExtensionConfig } from '../api/extension-config.ts';
import { MachineHealthCheck } from '../api/health-check.ts';
import { IPAddress, IPAddressClaim } from '../api/ipam.ts';
import { KubeadmConfig, KubeadmConfigTemplate } from '../api/kubeadm-config.ts';
import { MachineDeployment, MachinePool, MachineSet } from '../api/machine-groups.ts';
import { Machine, MachineDrainRule } from '../api/machine.ts';
import { ClusterResourceSet, ClusterResourceSetBinding } from '../api/resource-set.ts';
import { CLUSTER_CLASS } from './cluster-class.ts';
import { CLUSTER } from './cluster.ts';
import { UNLESS_ZERO } from './codecs.ts';
import { CONTROL_PLANE, CONTROL_PLANE_TEMPLATE } from './control-plane.ts';
import { CLAIM_V1ALPHA1 } from './ipam.ts';
import { KUBEADM_CONFIG, KUBEADM_CONFIG_TEMPLATE } from './kubeadm-config.ts';
import { MACHINE, MACHINE_DEPLOYMENT, MACHINE_HEALTH_CHECK, MACHINE_POOL, MACHINE_SET } from './machines.ts';
import { type Differences, olderVersion } from './older-version.ts';
import { CONDITIONS } from './shared-moves.ts';
import { listOf, table } from './table.ts';

function served<Spec, Status>(
  kind: Resource<ResourceObject<Spec, Status>>,
  differences: Differences,
  names: readonly string[] = ['v1beta1'],
): Resource<unknown> {
  const version = olderVersion<Spec, Status>(kind, differences);
  return withVersions<Spec, Status, Record<string, unknown>>(
    kind,
    Object.fromEntries(names.map((name) => [name, version])),
  );
}

/** For a kind whose spec is the same at every version, and whose columns therefore fit them all. */
function sameSpec({ crd }: Resource<unknown>, status?: Differences['status']): Differences {
  const columns = crd.spec.versions[0]?.additionalPrinterColumns?.filter(({ jsonPath }) =>
    jsonPath.startsWith('.spec'),
  );
  return { status, columns, isDataOptional: true };
}

const EXTENSION_STATUS = table({ ...CONDITIONS, handlers: listOf(table({ timeoutSeconds: UNLESS_ZERO })) });

/** Every kind of Cluster API, with each older version that upstream serves. */
export const VERSIONED_KINDS: readonly Resource<unknown>[] = [
  served(Cluster, CLUSTER),
  served(ClusterClass, CLUSTER_CLASS),
  served(Machine, MACHINE),
  served(MachineSet, MACHINE_SET),
  served(MachineDeployment, MACHINE_DEPLOYMENT),
  served(MachinePool, MACHINE_POOL),
  served(MachineHealthCheck, MACHINE_HEALTH_CHECK),
  served(MachineDrainRule, sameSpec(MachineDrainRule)),
  served(KubeadmConfig, KUBEADM_CONFIG),
  served(KubeadmConfigTemplate, KUBEADM_CONFIG_TEMPLATE),
  served(KubeadmControlPlane, CONTROL_PLANE),
  served(KubeadmControlPlaneTemplate, CONTROL_PLANE_TEMPLATE),
  served(ClusterResourceSet, sameSpec(ClusterResourceSet, table(CONDITIONS))),
  served(ClusterResourceSetBinding, sameSpec(ClusterResourceSetBinding)),
  served(IPAddress, sameSpec(IPAddress), ['v1beta1', 'v1alpha1']),
  withVersions(IPAddressClaim, {
    v1beta1: olderVersion(IPAddressClaim, sameSpec(IPAddressClaim, table(CONDITIONS))),
    v1alpha1: CLAIM_V1ALPHA1,
  }),
  served(ExtensionConfig, sameSpec(ExtensionConfig, EXTENSION_STATUS), ['v1alpha1']),
];
