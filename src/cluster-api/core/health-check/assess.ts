import { type Context, parseSelector } from 'evenkeel';
import { Node } from 'evenkeel/kinds';
import { MachineHealthCheck } from '../../api/health-check.ts';
import { Machine } from '../../api/machine.ts';
import { ANNOTATION, LABEL } from '../../api/names.ts';
import { type ClusterFacts, workloadOf } from '../common/cluster-facts.ts';
import { conditionFalse, conditionTrue } from '../common/conditions.ts';
import { hasAnnotation, isDeleting } from '../common/metadata.ts';
import { statesOf } from '../common/nodes.ts';
import { healthCheckProblems } from '../webhooks/problems.ts';
import { checkHealth, type Target, toleranceOf } from './check-health.ts';

/** A Machine with its health, and its new `HealthCheckSucceeded` condition, or undefined to leave that unchanged. */
export type CheckedMachine = Assessment['checked'][number];

export type Assessment = Awaited<ReturnType<typeof assess>>;

/**
 * Lists the Machines with their Nodes. It parks the key while the workload cluster is down, so that an outage marks no
 * Machine unhealthy.
 */
async function targetsOf(ctx: Context, { spec }: MachineHealthCheck, cluster: ClusterFacts): Promise<Target[]> {
  const labels = `${parseSelector(spec.selector).text},${LABEL.clusterName}=${cluster.name}`;
  const machines = (await ctx.list(Machine, { labels })).filter(
    (machine) => !hasAnnotation(machine, ANNOTATION.paused) && !hasAnnotation(machine, ANNOTATION.skipRemediation),
  );
  if (cluster.initializedAt === undefined) return machines.map((machine) => ({ machine, node: 'unseen' }));
  const nodes = await workloadOf(ctx, cluster.name).list(Node, {
    select: (node) => ({ name: node.metadata.name, providerID: node.spec?.providerID, states: statesOf(node) }),
  });
  // Match by providerID too, because a Machine may not have its nodeRef yet, for example just after an outage.
  const byName = new Map(nodes.map(({ name, states }) => [name, states]));
  const byID = new Map(nodes.map(({ providerID, states }) => [providerID, states]));
  return machines.map((machine) => {
    const [name, id] = [machine.status?.nodeRef?.name, machine.spec.providerID];
    return { machine, node: (name ? byName.get(name) : undefined) ?? (id ? byID.get(id) : undefined) ?? 'absent' };
  });
}

/** The Cluster's other MachineHealthChecks that are valid and not paused. */
async function othersOf(ctx: Context, check: MachineHealthCheck) {
  const all = await ctx.list(MachineHealthCheck, {
    labels: { [LABEL.clusterName]: check.spec.clusterName },
    select: (it) =>
      isDeleting(it) || hasAnnotation(it, ANNOTATION.paused) ? [] : [{ name: it.metadata.name, spec: it.spec }],
  });
  return all
    .flat()
    .filter((other) => other.name !== check.metadata.name && healthCheckProblems(other).length === 0)
    .map(({ name, spec }) => ({ name, selector: parseSelector(spec.selector), checks: spec.checks }));
}

export async function assess(ctx: Context, check: MachineHealthCheck, cluster: ClusterFacts) {
  const [targets, others] = await Promise.all([targetsOf(ctx, check, cluster), othersOf(ctx, check)]);
  const now = ctx.now();
  const checked = targets.map((target) => {
    const { machine } = target;
    const health = checkHealth(target, check.spec.checks, cluster, now);
    // Overlapping checks share one condition on the Machine. So that they do not fight, a failure wins over success,
    // and the first name wins among failures.
    const yields = others.some(({ name, selector, checks }) => {
      const covers = selector.matches(machine.metadata.labels);
      const theirs = covers ? checkHealth(target, checks, cluster, now).is : 'healthy';
      return health.is === 'failed' ? theirs === 'failed' && name < check.metadata.name : theirs !== 'healthy';
    });
    const condition =
      health.is === 'failed' ? conditionFalse(health.reason, health.message) : conditionTrue('HealthCheckSucceeded');
    return { machine, health, condition: yields || health.is === 'pending' ? undefined : condition };
  });
  const healthy = checked.filter(({ health }) => health.is === 'healthy').length;
  const [unhealthy, { least, most }] = [checked.length - healthy, toleranceOf(check.spec.remediation, checked.length)];
  // How many more Machines may fail. It is undefined if remediation is not allowed.
  const remediationsAllowed = least <= unhealthy && unhealthy <= most ? most - unhealthy : undefined;
  return { checked, healthy, remediationsAllowed };
}
