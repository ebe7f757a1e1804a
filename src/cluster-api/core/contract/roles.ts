// Projections of a provider's objects, one for each role. They hide the differences between the two contract versions.

import type { Frozen, KubeObject } from 'evenkeel';
import { type Cluster, endpointOf } from '../../api/cluster.ts';
import type { Machine } from '../../api/machine.ts';
import { type ConditionState, type ConditionStates, conditionUnknown } from '../common/conditions.ts';
import { isDeleting } from '../common/metadata.ts';
import type { VersionCount } from '../common/replicas.ts';
import type { Contract } from './resolve.ts';

type FailureDomain = NonNullable<NonNullable<Cluster['status']>['failureDomains']>[number];
type Failure = { failureReason?: unknown; failureMessage?: unknown };
type ProviderCondition = { type: string; status?: string; reason?: string; message?: string };

/** The fields of all roles. */
export type ProviderObject = Frozen<
  KubeObject & {
    spec?: {
      controlPlaneEndpoint?: { host?: string; port?: number };
      replicas?: number;
      version?: string;
      providerID?: string;
      providerIDList?: string[];
      failureDomain?: string;
      template?: { metadata?: Pick<KubeObject['metadata'], 'labels' | 'annotations'>; spec?: unknown };
    };
    status?: Failure & {
      deprecated?: { v1beta1?: Failure };
      initialization?: { provisioned?: boolean; controlPlaneInitialized?: boolean; dataSecretCreated?: boolean };
      ready?: boolean;
      initialized?: boolean;
      conditions?: ProviderCondition[];
      v1beta2?: { conditions?: ProviderCondition[] };
      failureDomains?: FailureDomain[] | Record<string, Omit<FailureDomain, 'name'>>;
      replicas?: number;
      readyReplicas?: number;
      availableReplicas?: number;
      unavailableReplicas?: number;
      upToDateReplicas?: number;
      updatedReplicas?: number;
      version?: string;
      versions?: VersionCount[];
      externalManagedControlPlane?: boolean;
      addresses?: NonNullable<Machine['status']>['addresses'];
      failureDomain?: string;
      interruptible?: boolean;
      dataSecretName?: string;
      infrastructureMachineKind?: string;
    };
  }
>;

/** The fields that every projection has. */
export interface Role {
  readonly object: ProviderObject;
  /** True if the object is provisioned, is initialized, or has its bootstrap data, and is not being deleted. */
  readonly isDone: boolean;
  readonly conditions: ConditionStates;
}

function providerCondition({ type, status, reason = '', message = '' }: ProviderCondition): ConditionState {
  const invalid = `the status of its ${type} condition is not True, False or Unknown`;
  if (status !== 'True' && status !== 'False' && status !== 'Unknown')
    return conditionUnknown('InvalidConditionReported', invalid);
  // v1beta1 conditions may have an empty reason or any text, which is not valid in a v1beta2 condition.
  if (/^[A-Za-z](?:[\w,:]*\w)?$/.test(reason)) return { status, reason, message };
  const text = [reason, message].filter(Boolean).join(': ');
  return { status, reason: status === 'True' ? type : 'NoReasonReported', message: text };
}

function role(object: ProviderObject, isDone: boolean | undefined): Role {
  const reported = object.status?.v1beta2?.conditions ?? object.status?.conditions ?? [];
  const conditions = Object.fromEntries(reported.map((condition) => [condition.type, providerCondition(condition)]));
  return { object, isDone: isDone === true && !isDeleting(object), conditions };
}

function isProvisioned({ status }: ProviderObject, contract: Contract): boolean | undefined {
  return contract === 'v1beta2' ? status?.initialization?.provisioned : status?.ready;
}

export function infraCluster(object: ProviderObject, contract: Contract) {
  const given = object.status?.failureDomains ?? [];
  const domains = Object.entries(given).map(([key, domain]: [string, Partial<FailureDomain>]) => ({
    name: domain.name ?? key,
    controlPlane: domain.controlPlane,
    attributes: domain.attributes,
  }));
  return {
    ...role(object, isProvisioned(object, contract)),
    endpoint: endpointOf(object),
    failureDomains: domains.sort((a, b) => (a.name < b.name ? -1 : 1)),
  };
}

function versionsOf({ status: { versions, version, replicas } = {} }: ProviderObject): readonly VersionCount[] {
  if (versions?.length) return versions;
  return version ? [{ version, replicas }] : [];
}

export function controlPlane(object: ProviderObject, contract: Contract) {
  const { spec, status = {} } = object;
  const isOld = contract === 'v1beta1';
  const { replicas, readyReplicas, unavailableReplicas = 0 } = status;
  // Providers omit counts of 0, so only the presence of `replicas` shows that a provider reports counts.
  const available =
    replicas === undefined ? undefined : Math.max(0, (spec?.replicas ?? replicas) - unavailableReplicas);
  return {
    ...role(object, isOld ? status.initialized : status.initialization?.controlPlaneInitialized),
    endpoint: endpointOf(object),
    counters: {
      desiredReplicas: spec?.replicas,
      replicas,
      readyReplicas,
      availableReplicas: isOld ? available : status.availableReplicas,
      upToDateReplicas: isOld ? status.updatedReplicas : status.upToDateReplicas,
    },
    versions: versionsOf(object),
  };
}

/** The fields of a control plane that worker Machines depend on. */
export function controlPlaneFacts(object: ProviderObject) {
  const { spec, status = {} } = object;
  return {
    deleting: isDeleting(object),
    hasNoMachines: status.externalManagedControlPlane === true,
    wanted: spec?.version,
    running: versionsOf(object).map(({ version }) => version),
  };
}

export function infraMachine(object: ProviderObject, contract: Contract) {
  const { spec, status } = object;
  return {
    ...role(object, isProvisioned(object, contract) && Boolean(spec?.providerID)),
    providerID: spec?.providerID,
    addresses: status?.addresses?.filter(({ address }) => address) ?? [],
    failureDomain: status?.failureDomain || undefined,
    chosenFailureDomain: spec?.failureDomain || undefined,
    interruptible: status?.interruptible === true,
  };
}

export function bootstrapConfig(object: ProviderObject, contract: Contract) {
  const { status } = object;
  const isCreated = contract === 'v1beta2' ? status?.initialization?.dataSecretCreated : status?.ready;
  return { ...role(object, isCreated), secretName: status?.dataSecretName || undefined };
}

export function infraPool(object: ProviderObject) {
  const { spec, status } = object;
  return {
    ...role(object, status?.ready ?? status?.initialization?.provisioned),
    providerIDs: spec?.providerIDList ?? [],
    replicas: status?.replicas,
    machineKind: status?.infrastructureMachineKind || undefined,
  };
}

export type InfraMachine = ReturnType<typeof infraMachine>;
export type BootstrapConfig = ReturnType<typeof bootstrapConfig>;
