import type { Context } from 'evenkeel';
import { isStacked, type KubeadmControlPlane } from '../../api/control-plane.ts';
import type { Machine } from '../../api/machine.ts';
import { ANNOTATION } from '../../api/names.ts';
import {
  conditionFalse,
  conditionOf,
  conditionTrue,
  conditionUnknown,
  setConditions,
  trueSince,
} from '../../core/common/conditions.ts';
import { countersOf, groupConditions, type Replica, replicaOf, rollingOut } from '../../core/common/replicas.ts';
import { type InspectionResult, STARTING } from './inspect.ts';
import { available, componentsHealthy, etcdHealthy } from './overall-health.ts';
import { NO_MACHINES } from './plan.ts';
import { parseRecord } from './remediation.ts';
import { type ControlPlaneScope, selectorOf } from './scope.ts';

/** Sets the counters and the conditions about replicas. `held` says what the next step is waiting for. */
export function reportReplicas(
  ctx: Context<KubeadmControlPlane>,
  replicas: readonly Replica[],
  desired: number,
  held?: string,
): void {
  const counters = countersOf(replicas);
  ctx.report({ ...counters, version: counters.versions?.[0]?.version ?? null });
  const conditions = groupConditions(ctx, replicas, desired, held);
  let { ScalingDown } = conditions;
  if (held && ScalingDown?.status === 'True')
    ScalingDown = { ...ScalingDown, message: `${ScalingDown.message}, and held up: ${held}` };
  setConditions(ctx, { ...conditions, ScalingDown, RollingOut: rollingOut(replicas, held) });
}

function availability(
  { ctx, controlPlane }: ControlPlaneScope,
  { state, nodeSummary, isInitialized, conditionWhileUninspected }: InspectionResult,
  certificateProblem: string | undefined,
) {
  if (!isInitialized) return conditionFalse('NotAvailable', 'it is not initialized yet');
  if (certificateProblem) return conditionFalse('NotAvailable', certificateProblem);
  if (state.machineStates.length === 0) return conditionFalse('NotAvailable', NO_MACHINES);
  if (state.inspectionError !== undefined)
    return !conditionWhileUninspected && conditionOf(controlPlane, 'Available')
      ? undefined
      : conditionFalse('NotAvailable', state.inspectionError);
  if (state.etcd.is === 'unseen' && ctx.passed((trueSince(controlPlane, 'Initialized') ?? ctx.now()) + STARTING))
    return conditionUnknown('InspectionFailed', state.etcd.why);
  return available(state, nodeSummary);
}

function lastRemediation({ controlPlane }: ControlPlaneScope, machines: readonly Machine[]) {
  const [latest] = [
    controlPlane.metadata.annotations?.[ANNOTATION.remediationInProgress],
    ...machines.map(({ metadata }) => metadata.annotations?.[ANNOTATION.remediationFor]),
  ]
    .flatMap((annotation) => parseRecord(annotation) ?? [])
    .sort((a, b) => Date.parse(b.timestamp) - Date.parse(a.timestamp));
  if (!latest || Date.parse(latest.timestamp) < Date.parse(controlPlane.status?.lastRemediation?.time ?? ''))
    return undefined;
  return { machine: latest.machine, time: latest.timestamp, retryCount: latest.retryCount };
}

/** Sets the whole status. `held` says what the next step is waiting for. */
export function reportControlPlane(
  scope: ControlPlaneScope,
  seen: InspectionResult,
  { certificateProblem, held }: { readonly certificateProblem?: string; readonly held?: string },
): void {
  const { ctx, controlPlane, cluster } = scope;
  const { state, machines, isInitialized, nodeSummary, conditionWhileUninspected } = seen;
  const replicas = machines.map((machine, index) => ({
    ...replicaOf(machine),
    conditions: state.machineStates[index]?.conditions ?? {},
  }));
  const ifInspected = (healthOf: typeof etcdHealthy) =>
    state.inspectionError === undefined ? healthOf(state, nodeSummary) : conditionWhileUninspected;
  setConditions(ctx, {
    Available: availability(scope, seen, certificateProblem),
    Initialized: isInitialized ? conditionTrue('Initialized') : conditionFalse('NotInitialized'),
    CertificatesAvailable: certificateProblem
      ? conditionFalse('NotAvailable', certificateProblem)
      : conditionTrue('Available'),
    ControlPlaneComponentsHealthy: ifInspected(componentsHealthy),
    EtcdClusterHealthy: isStacked(controlPlane) ? ifInspected(etcdHealthy) : undefined,
    Deleting: conditionFalse('NotDeleting'),
  });
  reportReplicas(ctx, replicas, controlPlane.spec.replicas ?? 1, held);
  ctx.report({
    selector: selectorOf(cluster.name),
    initialization: isInitialized ? { controlPlaneInitialized: true } : undefined,
    lastRemediation: lastRemediation(scope, machines),
  });
}
