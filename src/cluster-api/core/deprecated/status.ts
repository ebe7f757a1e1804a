// For each kind but Machine, the `deriveStatus` that keeps `status.deprecated.v1beta1` true.

import type { Cluster } from '../../api/cluster.ts';
import type { KubeadmControlPlane } from '../../api/control-plane.ts';
import type { MachineHealthCheck } from '../../api/health-check.ts';
import type { KubeadmConfig } from '../../api/kubeadm-config.ts';
import type { MachineDeployment, MachinePool, MachineSet } from '../../api/machine-groups.ts';
import type { ClusterResourceSet } from '../../api/resource-set.ts';
import { conditionOf } from '../common/conditions.ts';
import {
  asOld,
  deprecatedStatus,
  type HasStatus,
  mirrored,
  negated,
  OLD_TRUE,
  oldFalse,
  type OldState,
  type OldStates,
  worstOf,
} from './conditions.ts';

/** No controller sets these on a kind that has no provider's failure to show. */
const NO_FAILURE = { failureReason: null, failureMessage: null };

/** Adds Ready, as the summary of the states. */
function withReady(states: OldStates): OldStates {
  return { ...states, Ready: worstOf(...Object.values(states)) };
}

function resized(group: HasStatus): OldState | undefined {
  return worstOf(...['ScalingUp', 'ScalingDown'].map((type) => negated(conditionOf(group, type), type)));
}

export function deprecatedClusterStatus(cluster: Cluster, now: number) {
  const done = cluster.status?.initialization;
  return deprecatedStatus(cluster, now, {
    ...withReady({
      ControlPlaneReady:
        cluster.spec.controlPlaneRef &&
        mirrored(conditionOf(cluster, 'ControlPlaneAvailable'), done?.controlPlaneInitialized),
      InfrastructureReady: mirrored(conditionOf(cluster, 'InfrastructureReady'), done?.infrastructureProvisioned),
    }),
    ControlPlaneInitialized: asOld(conditionOf(cluster, 'ControlPlaneInitialized'), 'Info'),
    TopologyReconciled: asOld(conditionOf(cluster, 'TopologyReconciled'), 'Error'),
  });
}

export function deprecatedSetStatus(set: MachineSet, now: number) {
  const { replicas = 0, readyReplicas = 0, availableReplicas = 0 } = set.status ?? {};
  const isGrowing = conditionOf(set, 'ScalingUp')?.status === 'True';
  const states = withReady({
    MachinesCreated: isGrowing ? negated(conditionOf(set, 'ScaleUpBlocked'), 'MachineCreationFailed') : OLD_TRUE,
    Resized: resized(set),
    MachinesReady: asOld(conditionOf(set, 'MachinesReady'), 'Info'),
  });
  const counters = { fullyLabeledReplicas: replicas, readyReplicas, availableReplicas };
  return deprecatedStatus(set, now, states, { ...counters, ...NO_FAILURE });
}

export function deprecatedDeploymentStatus(deployment: MachineDeployment, now: number) {
  const { replicas = 0, readyReplicas = 0, availableReplicas = 0, upToDateReplicas = 0 } = deployment.status ?? {};
  const states = {
    ...withReady({ Available: asOld(conditionOf(deployment, 'Available'), 'Warning', 'WaitingForAvailableMachines') }),
    MachineSetReady: worstOf(resized(deployment), asOld(conditionOf(deployment, 'MachinesReady'), 'Info')),
  };
  return deprecatedStatus(deployment, now, states, {
    updatedReplicas: upToDateReplicas,
    readyReplicas,
    availableReplicas,
    unavailableReplicas: Math.max(replicas, deployment.spec.replicas ?? 0, availableReplicas) - availableReplicas,
  });
}

export function deprecatedPoolStatus(pool: MachinePool, now: number) {
  const done = pool.status?.initialization;
  const { replicas = 0, readyReplicas = 0, availableReplicas = 0 } = pool.status ?? {};
  const states = withReady({
    BootstrapReady: mirrored(conditionOf(pool, 'BootstrapConfigReady'), done?.bootstrapDataSecretCreated),
    InfrastructureReady: mirrored(conditionOf(pool, 'InfrastructureReady'), done?.infrastructureProvisioned),
    ReplicasReady: readyReplicas === (pool.spec.replicas ?? 1) ? OLD_TRUE : oldFalse('Info', 'WaitingForReplicasReady'),
  });
  const unavailableReplicas = Math.max(0, replicas - availableReplicas);
  return deprecatedStatus(pool, now, states, { readyReplicas, availableReplicas, unavailableReplicas });
}

export function deprecatedHealthCheckStatus(check: MachineHealthCheck, now: number) {
  return deprecatedStatus(check, now, {
    RemediationAllowed: asOld(conditionOf(check, 'RemediationAllowed'), 'Warning'),
  });
}

export function deprecatedResourceSetStatus(set: ClusterResourceSet, now: number) {
  return deprecatedStatus(set, now, { ResourcesApplied: asOld(conditionOf(set, 'ResourcesApplied'), 'Warning') });
}

export function deprecatedConfigStatus(config: KubeadmConfig, now: number) {
  const states = withReady({
    DataSecretAvailable: asOld(conditionOf(config, 'DataSecretAvailable'), 'Info'),
    CertificatesAvailable: asOld(conditionOf(config, 'CertificatesAvailable'), 'Warning'),
  });
  return deprecatedStatus(config, now, states, NO_FAILURE);
}

export function deprecatedControlPlaneStatus(controlPlane: KubeadmControlPlane, now: number) {
  const { replicas = 0, readyReplicas = 0, upToDateReplicas = 0 } = controlPlane.status ?? {};
  const states = {
    ...withReady({
      MachinesSpecUpToDate: negated(conditionOf(controlPlane, 'RollingOut'), 'RollingUpdateInProgress'),
      Resized: resized(controlPlane),
      MachinesReady: asOld(conditionOf(controlPlane, 'MachinesReady'), 'Info'),
      // In v1beta1, a control plane is available from when `kubeadm init` has ended.
      Available: asOld(conditionOf(controlPlane, 'Initialized'), 'Info', 'WaitingForKubeadmInit'),
      CertificatesAvailable: asOld(conditionOf(controlPlane, 'CertificatesAvailable'), 'Warning'),
    }),
    ControlPlaneComponentsHealthy: asOld(conditionOf(controlPlane, 'ControlPlaneComponentsHealthy'), 'Error'),
    EtcdClusterHealthy: asOld(conditionOf(controlPlane, 'EtcdClusterHealthy'), 'Error'),
    MachinesCreated: replicas > 0 ? OLD_TRUE : undefined,
  };
  const counters = { updatedReplicas: upToDateReplicas, readyReplicas, unavailableReplicas: replicas - readyReplicas };
  return deprecatedStatus(controlPlane, now, states, { ...counters, ...NO_FAILURE });
}
