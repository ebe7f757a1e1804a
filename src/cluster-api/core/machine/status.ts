import type { Context } from 'evenkeel';
import type { Machine } from '../../api/machine.ts';
import { ANNOTATION, LABEL } from '../../api/names.ts';
import { time, timestamp } from '../../api/schema.ts';
import {
  conditionFalse,
  type ConditionState,
  type ConditionStates,
  conditionStatesOf,
  conditionTrue,
  conditionUnknown,
  setConditions,
  summary,
  trueSince,
} from '../common/conditions.ts';
import { upToDate } from '../common/machines.ts';
import { isDeleting } from '../common/metadata.ts';
import type { RevisionStatus } from '../common/revisions.ts';
import { type Claimed, mirror } from '../contract/external.ts';
import type { BootstrapConfig, InfraMachine } from '../contract/roles.ts';
import { providerFailure } from '../deprecated/failure.ts';
import { type NodeLookup, nodeLookupConditions } from './node-lookup.ts';

/** The inputs of a Machine's status. */
export interface Observed {
  readonly machine: Machine;
  /** Undefined if the Machine has no `configRef`. */
  readonly bootstrap: Claimed<BootstrapConfig> | undefined;
  readonly infrastructure: Claimed<InfraMachine>;
  readonly nodeLookup: NodeLookup;
  readonly revisionStatus: RevisionStatus | undefined;
}

const READY = ['Deleting', 'Updating', 'BootstrapConfigReady', 'InfrastructureReady', 'NodeHealthy'];

function hasData({ machine: { spec, status } }: Observed): boolean {
  return spec.bootstrap.dataSecretName !== undefined || status?.initialization?.bootstrapDataSecretCreated === true;
}

function isProvisioned({ machine, infrastructure }: Observed): boolean {
  if (machine.status?.initialization?.infrastructureProvisioned) return true;
  return infrastructure.view?.isDone === true && machine.spec.providerID !== undefined;
}

function phaseOf(observed: Observed): 'Deleting' | 'Running' | 'Provisioned' | 'Provisioning' | 'Pending' {
  const { machine, nodeLookup } = observed;
  if (isDeleting(machine)) return 'Deleting';
  if ((machine.status?.nodeRef ?? nodeLookup.node) && isProvisioned(observed)) return 'Running';
  if (machine.spec.providerID) return 'Provisioned';
  return hasData(observed) ? 'Provisioning' : 'Pending';
}

function certificatesExpiry({ machine, bootstrap }: Observed): string | null {
  if (machine.metadata.labels?.[LABEL.controlPlane] === undefined) return null;
  const times = [machine, bootstrap?.view?.object].map(
    (it) => it?.metadata.annotations?.[ANNOTATION.certificatesExpiry],
  );
  const expiry = times.find((text) => text !== undefined && time.safeParse(text).success);
  return expiry === undefined ? null : timestamp(Date.parse(expiry));
}

function bootstrapReady(observed: Observed): ConditionState {
  const { bootstrap } = observed;
  if (!bootstrap)
    return hasData(observed)
      ? conditionTrue('DataSecretProvided')
      : conditionFalse('NotReady', 'spec.bootstrap needs a configRef or a dataSecretName');
  if (bootstrap.view?.isDone && !hasData(observed))
    return conditionUnknown('InternalError', `${bootstrap.title} says that its data is made, and names no Secret`);
  return mirror(bootstrap, 'Ready', hasData(observed));
}

function available(ctx: Context<Machine>, machine: Machine, ready: ConditionState): ConditionState {
  if (ready.status !== 'True') return conditionFalse('NotReady');
  const { minReadySeconds = 0 } = machine.spec;
  const isDue =
    minReadySeconds === 0 || ctx.passed((trueSince(machine, 'Ready') ?? ctx.now()) + minReadySeconds * 1000);
  return isDue ? conditionTrue('Available') : conditionFalse('WaitingForMinReadySeconds');
}

export function reportMachine(ctx: Context<Machine>, observed: Observed): void {
  const { machine, infrastructure, nodeLookup, revisionStatus } = observed;
  const { status } = machine;
  const [data, provisioned, phase] = [hasData(observed), isProvisioned(observed), phaseOf(observed)];
  const flags = { bootstrapDataSecretCreated: data || undefined, infrastructureProvisioned: provisioned || undefined };
  const host = infrastructure.view?.isDone ? infrastructure.view : undefined;
  ctx.report({
    phase,
    deprecated: providerFailure(infrastructure, observed.bootstrap),
    lastUpdated: phase === status?.phase && status.lastUpdated ? undefined : timestamp(ctx.now()),
    initialization: data || provisioned ? flags : undefined,
    addresses: host?.addresses.length === 0 ? null : host?.addresses,
    failureDomain: host?.failureDomain,
    nodeRef: status?.nodeRef || !nodeLookup.node ? undefined : { name: nodeLookup.node.name },
    nodeInfo: nodeLookup.node?.info && { ...nodeLookup.node.info },
    certificatesExpiryDate: certificatesExpiry(observed),
  });

  const kubelet = (nodeLookup.node?.info ?? status?.nodeInfo)?.kubeletVersion;
  const versions = { kubelet, wanted: revisionStatus?.version };
  const conditions: ConditionStates = {
    UpToDate: revisionStatus && upToDate(revisionStatus.outdatedBy.join(', '), versions),
    BootstrapConfigReady: bootstrapReady(observed),
    InfrastructureReady: mirror(infrastructure, 'Ready', provisioned),
    ...nodeLookupConditions(machine, nodeLookup),
    Updating: conditionFalse('NotUpdating'),
    // During a deletion, each stage sets the Deleting condition itself.
    Deleting: isDeleting(machine) ? undefined : conditionFalse('NotDeleting'),
  };
  const all = { ...conditionStatesOf(machine), ...conditions };
  const types = all.HealthCheckSucceeded ? [...READY, 'HealthCheckSucceeded'] : READY;
  const Ready = isDeleting(machine)
    ? conditionFalse('NotReady', 'it is being deleted')
    : summary('Ready', all, types, machine.spec.readinessGates);
  setConditions(ctx, { Available: available(ctx, machine, Ready), Ready, ...conditions });
}
