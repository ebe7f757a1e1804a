import { isStacked } from '../../api/control-plane.ts';
import type { Machine } from '../../api/machine.ts';
import { ANNOTATION } from '../../api/names.ts';
import {
  conditionOf,
  conditionFalse,
  setConditions,
  trueSince,
  conditionUnknown,
  type ConditionState,
  conditionTrue,
} from '../../core/common/conditions.ts';
import { countersOf, groupVerdicts, type Replica, replicaOf, rollingOut } from '../../core/common/replicas.ts';
import { available, componentsHealthy, etcdHealthy } from './overall-health.ts';
import { NO_MACHINES } from './plan.ts';
import { parseRecord } from './remediation-record.ts';
import { selectorOf, type Site } from './site.ts';
import { STARTING, type Survey } from './survey.ts';

/** The counters, and the conditions that follow from them. `held` is what the next step waits for. */
export function reportReplicas(
  { ctx }: Pick<Site, 'ctx'>,
  replicas: readonly Replica[],
  desired: number,
  held?: string,
): void {
  const counters = countersOf(replicas);
  ctx.report({ ...counters, version: counters.versions?.[0]?.version ?? null });
  const explain = (verdict: ConditionState | undefined): ConditionState | undefined =>
    held && verdict?.status === 'True' ? { ...verdict, message: `${verdict.message}, and held up: ${held}` } : verdict;
  const verdicts = groupVerdicts(ctx, replicas, desired, held);
  setConditions(ctx, {
    ...verdicts,
    ScalingDown: explain(verdicts.ScalingDown),
    RollingOut: explain(rollingOut(replicas)),
  });
}

function availability(
  { ctx, plane }: Site,
  { board, surroundings, isInitialized, blindVerdict }: Survey,
  lacks: string | undefined,
) {
  if (!isInitialized) return conditionFalse('NotAvailable', 'it is not initialized yet');
  if (lacks) return conditionFalse('NotAvailable', lacks);
  if (board.seats.length === 0) return conditionFalse('NotAvailable', NO_MACHINES);
  if (board.blindness !== undefined)
    return !blindVerdict && conditionOf(plane, 'Available')
      ? undefined
      : conditionFalse('NotAvailable', board.blindness);
  if (board.etcd.is === 'unseen' && ctx.passed((trueSince(plane, 'Initialized') ?? ctx.now()) + STARTING))
    return conditionUnknown('InspectionFailed', board.etcd.why);
  return available(board, surroundings);
}

function lastRemediation({ plane }: Site, machines: readonly Machine[]) {
  const [latest] = [
    plane.metadata.annotations?.[ANNOTATION.remediationInProgress],
    ...machines.map(({ metadata }) => metadata.annotations?.[ANNOTATION.remediationFor]),
  ]
    .flatMap((annotation) => parseRecord(annotation) ?? [])
    .sort((a, b) => Date.parse(b.timestamp) - Date.parse(a.timestamp));
  if (!latest || Date.parse(latest.timestamp) < Date.parse(plane.status?.lastRemediation?.time ?? '')) return undefined;
  return { machine: latest.machine, time: latest.timestamp, retryCount: latest.retryCount };
}

/** `lacks` is what is wrong with the certificates. */
export function reportPlane(
  site: Site,
  seen: Survey,
  { lacks, held }: { lacks: string | undefined; held: string | undefined },
): void {
  const { ctx, plane, cluster } = site;
  const { board, machines, isInitialized, surroundings, blindVerdict } = seen;
  const replicas = machines.map((machine, index) => ({
    ...replicaOf(machine),
    verdicts: board.seats[index]?.verdicts ?? {},
  }));
  const isBlind = board.blindness !== undefined;
  setConditions(ctx, {
    Available: availability(site, seen, lacks),
    Initialized: isInitialized ? conditionTrue('Initialized') : conditionFalse('NotInitialized'),
    CertificatesAvailable: lacks ? conditionFalse('NotAvailable', lacks) : conditionTrue('Available'),
    ControlPlaneComponentsHealthy: isBlind ? blindVerdict : componentsHealthy(board, surroundings),
    EtcdClusterHealthy: isStacked(plane) ? (isBlind ? blindVerdict : etcdHealthy(board, surroundings)) : undefined,
    Deleting: conditionFalse('NotDeleting'),
  });
  reportReplicas(site, replicas, plane.spec.replicas ?? 1, held);
  ctx.report({
    selector: selectorOf(cluster.name),
    initialization: isInitialized ? { controlPlaneInitialized: true } : undefined,
    lastRemediation: lastRemediation(site, machines),
  });
}
