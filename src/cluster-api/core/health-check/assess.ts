import { type Context, parseSelector } from 'evenkeel';
import { Node } from 'evenkeel/kinds';
import { healthCheckProblems } from '../webhooks/problems.ts';
import { MachineHealthCheck } from '../../api/health-check.ts';
import { Machine } from '../../api/machine.ts';
import { ANNOTATION, LABEL } from '../../api/names.ts';
import { type ClusterFacts, workloadOf } from '../common/cluster-facts.ts';
import { hasAnnotation, isDeleting, conditionFalse, type ConditionState, conditionTrue } from '../common/conditions.ts';
import { statesOf } from '../common/nodes.ts';
import { type Health, judge, type Target, toleranceOf } from './judge.ts';

export interface Judged {
  readonly machine: Machine;
  readonly health: Health;
  /** Its `HealthCheckSucceeded` condition, unless that is to stay as it is. */
  readonly verdict: ConditionState | undefined;
}

export interface Assessment {
  readonly judged: readonly Judged[];
  readonly healthy: number;
  /** How many more may fail; `undefined` if remediation is not allowed. */
  readonly leeway: number | undefined;
}

/** It parks the key while the cluster is down, so that nobody is judged for that. */
async function targetsOf(ctx: Context, { spec }: MachineHealthCheck, cluster: ClusterFacts): Promise<Target[]> {
  const labels = `${parseSelector(spec.selector).text},${LABEL.clusterName}=${cluster.name}`;
  const machines = (await ctx.list(Machine, { labels })).filter(
    (machine) => !hasAnnotation(machine, ANNOTATION.paused) && !hasAnnotation(machine, ANNOTATION.skipRemediation),
  );
  if (cluster.initializedAt === undefined) return machines.map((machine) => ({ machine, node: 'unseen' }));
  const nodes = await workloadOf(ctx, cluster.name).list(Node, {
    select: (node) => ({ name: node.metadata.name, providerID: node.spec?.providerID, states: statesOf(node) }),
  });
  // By providerID too, since a Machine may have yet to notice its Node, as when an outage has just ended.
  const byName = new Map(nodes.map(({ name, states }) => [name, states]));
  const byID = new Map(nodes.map(({ providerID, states }) => [providerID, states]));
  return machines.map((machine) => {
    const [name, id] = [machine.status?.nodeRef?.name, machine.spec.providerID];
    return { machine, node: (name ? byName.get(name) : undefined) ?? (id ? byID.get(id) : undefined) ?? 'absent' };
  });
}

/** The cluster's other checks that are at work. */
async function othersOf(ctx: Context, check: MachineHealthCheck) {
  const all = await ctx.list(MachineHealthCheck, {
    labels: { [LABEL.clusterName]: check.spec.clusterName },
    select: (it) => ({
      name: it.metadata.name,
      spec: it.spec,
      isIdle: isDeleting(it) || hasAnnotation(it, ANNOTATION.paused),
    }),
  });
  return all
    .filter((other) => other.name !== check.metadata.name && !other.isIdle && healthCheckProblems(other).length === 0)
    .map(({ name, spec }) => ({ name, checks: spec.checks, covers: parseSelector(spec.selector).matches }));
}

export async function assess(ctx: Context, check: MachineHealthCheck, cluster: ClusterFacts): Promise<Assessment> {
  const [targets, others] = await Promise.all([targetsOf(ctx, check, cluster), othersOf(ctx, check)]);
  const now = ctx.now();
  const judged = targets.map((target): Judged => {
    const { machine } = target;
    const health = judge(target, check.spec.checks, cluster, now);
    // Checks that overlap share one condition. It goes to the first that finds a fault, or they would fight over it.
    const yields = others.some(({ name, checks, covers }) => {
      const theirs = covers(machine.metadata.labels) ? judge(target, checks, cluster, now).is : 'healthy';
      return health.is === 'failed' ? theirs === 'failed' && name < check.metadata.name : theirs !== 'healthy';
    });
    const verdict =
      health.is === 'failed' ? conditionFalse(health.reason, health.message) : conditionTrue('HealthCheckSucceeded');
    return { machine, health, verdict: yields || health.is === 'pending' ? undefined : verdict };
  });
  const healthy = judged.filter(({ health }) => health.is === 'healthy').length;
  const [unhealthy, { least, most }] = [judged.length - healthy, toleranceOf(check.spec.remediation, judged.length)];
  return { judged, healthy, leeway: least <= unhealthy && unhealthy <= most ? most - unhealthy : undefined };
}
