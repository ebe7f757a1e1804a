import { type Context, type Controller, defineController, parseSelector, type Random, Waiting } from 'evenkeel';
import { annotate } from '../../api/annotate.ts';
import { MachineDeployment, MachineSet } from '../../api/machine-groups.ts';
import { Machine } from '../../api/machine.ts';
import { ANNOTATION, FINALIZER } from '../../api/names.ts';
import { type ClusterFacts, findCluster, workloadOf } from '../common/cluster-facts.ts';
import { conditionFalse, conditionOf, conditionTrue, setConditions } from '../common/conditions.ts';
import { adoptOrphans, type Completed, deleteChildrenAndWait, storeDefaults } from '../common/groups.ts';
import { isDeleting, titleOf } from '../common/metadata.ts';
import { checkPreconditions, waitWhilePaused } from '../common/preconditions.ts';
import { PROPAGATED, Propagation } from '../common/propagation.ts';
import { countersOf, groupConditions, type Replica, replicaOf, rollingOut } from '../common/replicas.ts';
import { revisionOf } from '../common/revisions.ts';
import type { Settings } from '../common/settings.ts';
import { CONTINUE, stepForEach } from '../common/steps.ts';
import { adoptTemplates, findTemplates } from '../contract/templates.ts';
import { deprecatedDeploymentStatus } from '../deprecated/status.ts';
import { machineDeploymentProblems } from '../webhooks/problems.ts';
import { machinesOfSets, readSets, type SetsState } from './sets-state.ts';
import { applySet, newSet, nextRevision, type SetIdentity, updateSet } from './sets.ts';
import { boundsOf, NO_SET, onDelete, rollingUpdate, type Sizes, whilePaused } from './strategies.ts';

type Deployment = Completed<MachineDeployment>;

export function machineDeploymentController({ labels, random }: Settings): Controller {
  return defineController({
    name: 'machinedeployment',
    for: MachineDeployment,
    deriveStatus: deprecatedDeploymentStatus,
    labels,
    finalizer: FINALIZER.machineDeployment,
    reconcile: (deployment, ctx) => reconcile(deployment, ctx, random),
    finalize,
  });
}

async function reconcile(given: MachineDeployment, ctx: Context<MachineDeployment>, random: Random): Promise<void> {
  const cluster = await checkPreconditions(ctx, given, 'Available', machineDeploymentProblems);
  if (!cluster) return;
  const deployment = await storeDefaults(ctx, given, cluster);
  await adoptOrphans(ctx, MachineSet, deployment);
  const templates = await findTemplates(ctx, deployment.spec.template.spec);
  const mayCreateSet = !(templates instanceof Waiting) && !deployment.spec.paused && !cluster.deleting;

  const sets = await readSets(ctx, deployment);
  const outage = await outageOf(ctx, cluster, sets);
  const areCountsUncertain = sets.areCountsUncertain || outage !== undefined;
  const sizes = nextSizes(deployment, { ...sets, areCountsUncertain }, mayCreateSet);
  // Confirm before any set but the very first is created or resized. With no old set, the Machines decide nothing.
  const hasHadSet = sets.all.length > 0 || revisionOf(deployment) > 0;
  if (sets.current ? isChange(sets, sizes) : mayCreateSet && hasHadSet)
    await ctx.confirm({ kinds: sets.old.length > 0 ? [MachineSet, Machine] : [MachineSet] });

  const members = await machinesOfSets(ctx, deployment, sets.all, replicaOf);
  const blocker = templates instanceof Waiting ? templates.message : await scaleUpBlocker(ctx, sets);
  report(ctx, deployment, members, blocker, outage);
  if (!(templates instanceof Waiting)) await ctx.step(CONTINUE, () => adoptTemplates(ctx, templates, cluster));

  const bounds = boundsOf(deployment.spec.replicas, deployment.spec.rollout);
  const propagation = await propagationOfSets(ctx, sets);
  const target = { replicas: sizes.current, bounds, revision: nextRevision(sets) };
  if (sets.current) await updateSet(ctx, deployment, sets.current.set, { ...target, propagation });
  else if (mayCreateSet) {
    // `explain` serves only to report the error as the blocker. The step has no condition of its own to set.
    const explain = (error: Error): undefined => {
      report(ctx, deployment, members, error.message, error.message);
    };
    const set = await unusedSet(ctx, deployment, random);
    await ctx.step({ explain }, () => applySet(ctx, deployment, set, target));
  }
  if (sets.current || mayCreateSet) await annotate(ctx, given, { [ANNOTATION.revision]: String(target.revision) });
  await stepForEach(ctx, [...sets.old.entries()], async ([index, { set, replicas, machines }]) => {
    if (isDeleting(set)) return;
    if (sets.current && isComplete(deployment, members) && replicas + machines === 0)
      await ctx.delete(MachineSet, set.metadata.name);
    else
      await updateSet(ctx, deployment, set, {
        replicas: sizes.old[index] ?? replicas,
        bounds,
        revision: undefined,
        propagation,
      });
  });
  propagation.report();
  if (templates instanceof Waiting) throw templates;
  ctx.throwIfStepFailed();
  ctx.report({ observedGeneration: deployment.metadata.generation });
}

async function finalize(deployment: MachineDeployment, ctx: Context<MachineDeployment>): Promise<'done'> {
  waitWhilePaused(ctx, deployment, await findCluster(ctx, deployment.spec.clusterName));
  const { all } = await readSets(ctx, deployment);
  const replicas = await machinesOfSets(ctx, deployment, all, replicaOf);
  ctx.report({ ...countersOf(replicas), phase: 'ScalingDown' });
  setConditions(ctx, {
    Available: conditionFalse('NotAvailable', 'it is being deleted'),
    ...groupConditions(ctx, replicas, 0),
  });
  return deleteChildrenAndWait(ctx, deployment, all);
}

/**
 * Returns a message if the workload cluster is unreachable during a rollout. The Machines' conditions do not show an
 * outage for five minutes.
 */
async function outageOf(ctx: Context, cluster: ClusterFacts, { old }: SetsState): Promise<string | undefined> {
  if (cluster.initializedAt === undefined || cluster.deleting || old.every(({ machines }) => machines === 0))
    return undefined;
  return (await workloadOf(ctx, cluster.name).health()).message;
}

function nextSizes({ spec }: Deployment, sets: SetsState, mayCreateSet: boolean): Sizes {
  const { current, old, areCountsUncertain } = sets;
  const bounds = boundsOf(spec.replicas, spec.rollout);
  const isRolling = spec.rollout?.strategy?.type !== 'OnDelete';
  if (spec.paused) return whilePaused(bounds, current, old, isRolling);
  // Keep the sizes while the counts are uncertain. That is unnecessary with a single set, which just gets
  // `spec.replicas`.
  if (old.length > 0 && (areCountsUncertain || (!current && !mayCreateSet)))
    return { current: current?.replicas ?? 0, old: old.map(({ replicas }) => replicas) };
  return (isRolling ? rollingUpdate : onDelete)(bounds, current ?? NO_SET, old);
}

function isChange({ current, old }: SetsState, sizes: Sizes): boolean {
  return sizes.current !== current?.replicas || old.some(({ replicas }, index) => replicas !== sizes.old[index]);
}

function isComplete({ spec }: Deployment, members: readonly Replica[]): boolean {
  const { replicas, upToDateReplicas, availableReplicas } = countersOf(members);
  return [replicas, upToDateReplicas, availableReplicas].every((count) => count === spec.replicas);
}

/** Why the current set cannot create Machines, if it cannot. */
async function scaleUpBlocker(ctx: Context, { current }: SetsState): Promise<string | undefined> {
  const select = (set: MachineSet) => conditionOf(set, 'ScaleUpBlocked')?.message || undefined;
  return current && ctx.get(MachineSet, current.set.metadata.name, { select });
}

/** Begins with the failures that the sets report of their Machines. */
async function propagationOfSets(ctx: Context, { all }: SetsState): Promise<Propagation> {
  const propagation = new Propagation(ctx);
  const select = (set: MachineSet) => conditionOf(set, PROPAGATED)?.message || undefined;
  for (const set of all) {
    const cause = await ctx.get(MachineSet, set.metadata.name, { select });
    if (cause) propagation.fail(titleOf(set), cause);
  }
  return propagation;
}

async function unusedSet(ctx: Context, deployment: Deployment, random: Random): Promise<SetIdentity> {
  for (;;) {
    const set = newSet(ctx, deployment, random);
    if (!(await ctx.exists(MachineSet, set.metadata.name))) return set;
  }
}

function report(
  ctx: Context<MachineDeployment>,
  { spec }: Deployment,
  replicas: readonly Replica[],
  blocker: string | undefined,
  outage: string | undefined,
): void {
  const counters = countersOf(replicas);
  const { least } = boundsOf(spec.replicas, spec.rollout);
  const direction = Math.sign(spec.replicas - replicas.length);
  ctx.report({
    ...counters,
    selector: parseSelector(spec.selector).text,
    phase: direction === 0 ? 'Running' : direction > 0 ? 'ScalingUp' : 'ScalingDown',
  });
  setConditions(ctx, {
    Available:
      counters.availableReplicas >= least
        ? conditionTrue('Available')
        : conditionFalse('NotAvailable', `${counters.availableReplicas} replicas are available, and ${least} must be`),
    RollingOut: rollingOut(replicas, outage),
    ...groupConditions(ctx, replicas, spec.replicas, blocker),
    Deleting: conditionFalse('NotDeleting'),
  });
}
