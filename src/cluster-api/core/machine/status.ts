import type { Context } from 'evenkeel';
import type { Machine } from '../../api/machine.ts';
import { ANNOTATION, LABEL } from '../../api/names.ts';
import { time } from '../../api/parts.ts';
import { isOtherRelease } from '../../api/version.ts';
import {
  isDeleting,
  conditionFalse,
  setConditions,
  timestamp,
  trueSince,
  conditionUnknown,
  type ConditionState,
  type ConditionStates,
  conditionStatesOf,
  conditionTrue,
} from '../common/conditions.ts';
import { summary } from '../common/merge.ts';
import { type Claimed, mirror } from '../contract/provided.ts';
import type { BootstrapConfig, InfraMachine } from '../contract/roles.ts';
import type { Lineage } from './lineage.ts';
import { type Sighting, sightingVerdicts } from './sighting.ts';

/** All that a Machine's status follows from. */
export interface Observed {
  readonly machine: Machine;
  /** There is none without a `configRef`. */
  readonly bootstrap: Claimed<BootstrapConfig> | undefined;
  readonly infrastructure: Claimed<InfraMachine>;
  readonly sighting: Sighting;
  readonly lineage: Lineage | undefined;
}

const READY = ['Deleting', 'Updating', 'BootstrapConfigReady', 'InfrastructureReady', 'NodeHealthy'];

function hasData({ machine }: Observed): boolean {
  return (
    machine.spec.bootstrap.dataSecretName !== undefined ||
    machine.status?.initialization?.bootstrapDataSecretCreated === true
  );
}

function isProvisioned({ machine, infrastructure }: Observed): boolean {
  if (machine.status?.initialization?.infrastructureProvisioned) return true;
  return infrastructure.it?.isDone === true && machine.spec.providerID !== undefined;
}

function phaseOf(observed: Observed): 'Deleting' | 'Running' | 'Provisioned' | 'Provisioning' | 'Pending' {
  const { machine, sighting } = observed;
  if (isDeleting(machine)) return 'Deleting';
  if ((machine.status?.nodeRef ?? sighting.node) && isProvisioned(observed)) return 'Running';
  if (machine.spec.providerID) return 'Provisioned';
  return hasData(observed) ? 'Provisioning' : 'Pending';
}

function certificatesExpiry({ machine, bootstrap }: Observed): string | null {
  if (machine.metadata.labels?.[LABEL.controlPlane] === undefined) return null;
  const times = [machine, bootstrap?.it?.object].map((it) => it?.metadata.annotations?.[ANNOTATION.certificatesExpiry]);
  const expiry = times.find((text) => text !== undefined && time.safeParse(text).success);
  return expiry === undefined ? null : timestamp(Date.parse(expiry));
}

function bootstrapReady(observed: Observed): ConditionState {
  const { bootstrap } = observed;
  if (!bootstrap)
    return hasData(observed)
      ? conditionTrue('DataSecretProvided')
      : conditionFalse('NotReady', 'spec.bootstrap needs a configRef or a dataSecretName');
  if (bootstrap.it?.isDone && !hasData(observed))
    return conditionUnknown('InternalError', `${bootstrap.title} says that its data is made, and names no Secret`);
  return mirror(bootstrap, 'Ready', hasData(observed));
}

function upToDate({ machine, lineage, sighting }: Observed): ConditionState | undefined {
  if (!lineage) return undefined;
  if (lineage.outdatedBy.length > 0) return conditionFalse('NotUpToDate', lineage.outdatedBy.join(', '));
  const kubelet = (sighting.node?.info ?? machine.status?.nodeInfo)?.kubeletVersion;
  return isOtherRelease(kubelet, lineage.version)
    ? conditionFalse('Updating', `its kubelet is at ${kubelet}`)
    : conditionTrue('UpToDate');
}

function available(ctx: Context<Machine>, machine: Machine, ready: ConditionState): ConditionState {
  if (ready.status !== 'True') return conditionFalse('NotReady');
  const { minReadySeconds = 0 } = machine.spec;
  const isDue =
    minReadySeconds === 0 || ctx.passed((trueSince(machine, 'Ready') ?? ctx.now()) + minReadySeconds * 1000);
  return isDue ? conditionTrue('Available') : conditionFalse('WaitingForMinReadySeconds');
}

export function reportMachine(ctx: Context<Machine>, observed: Observed): void {
  const { machine, infrastructure, sighting } = observed;
  const { status } = machine;
  const [data, provisioned, phase] = [hasData(observed), isProvisioned(observed), phaseOf(observed)];
  const flags = { bootstrapDataSecretCreated: data || undefined, infrastructureProvisioned: provisioned || undefined };
  const host = infrastructure.it?.isDone ? infrastructure.it : undefined;
  ctx.report({
    phase,
    lastUpdated: phase === status?.phase && status.lastUpdated ? undefined : timestamp(ctx.now()),
    initialization: data || provisioned ? flags : undefined,
    addresses: host?.addresses.length === 0 ? null : host?.addresses,
    failureDomain: host?.failureDomain,
    nodeRef: status?.nodeRef || !sighting.node ? undefined : { name: sighting.node.name },
    nodeInfo: sighting.node?.info && { ...sighting.node.info },
    certificatesExpiryDate: certificatesExpiry(observed),
  });

  const verdicts: ConditionStates = {
    UpToDate: upToDate(observed),
    BootstrapConfigReady: bootstrapReady(observed),
    InfrastructureReady: mirror(infrastructure, 'Ready', provisioned),
    ...sightingVerdicts(machine, sighting),
    Updating: conditionFalse('NotUpdating'),
    // The stages of a deletion state their own reasons.
    Deleting: isDeleting(machine) ? undefined : conditionFalse('NotDeleting'),
  };
  const all = { ...conditionStatesOf(machine), ...verdicts };
  const types = all.HealthCheckSucceeded ? [...READY, 'HealthCheckSucceeded'] : READY;
  const Ready = isDeleting(machine)
    ? conditionFalse('NotReady', 'it is being deleted')
    : summary('Ready', all, types, machine.spec.readinessGates);
  setConditions(ctx, { Available: available(ctx, machine, Ready), Ready, ...verdicts });
}
