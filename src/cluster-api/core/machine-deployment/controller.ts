import { type Context, type Controller, defineController, parseSelector, type Random, Waiting } from 'evenkeel';
import { machineDeploymentProblems } from '../webhooks/problems.ts';
import { NO_TAINTS } from '../webhooks/webhooks.ts';
import { MachineDeployment, MachineSet } from '../../api/machine-groups.ts';
import { ANNOTATION, FINALIZER } from '../../api/names.ts';
import { claim, complete, type Completed } from '../common/claiming.ts';
import { type ClusterFacts, findCluster, workloadOf } from '../common/cluster-facts.ts';
import { conditionOf, isDeleting, conditionFalse, setConditions, conditionTrue } from '../common/conditions.ts';
import { dismiss } from '../common/dismissing.ts';
import { holdIfPaused, isPaused, needCluster, refusePart } from '../common/holding.ts';
import { countersOf, groupVerdicts, obstacleIn, rollingOut } from '../common/replicas.ts';
import { revisionOf } from '../common/revisions.ts';
import type { Settings } from '../common/settings.ts';
import { Steps } from '../common/steps.ts';
import { findTemplates, keepTemplates } from '../contract/templates.ts';
import { applySet, newSet, nextRevision, type SetIdentity } from './sets.ts';
import { boundsOf, NO_SET, onDelete, rollingUpdate, type Sizes, whilePaused } from './strategies.ts';
import { survey, type Survey } from './survey.ts';

type Deployment = Completed<MachineDeployment>;

export function machineDeploymentController({ labels, random }: Settings): Controller {
  return defineController({
    name: 'machinedeployment',
    for: MachineDeployment,
    labels,
    finalizer: FINALIZER.machineDeployment,
    reconcile: (deployment, ctx) => reconcile(deployment, ctx, random),
    finalize,
  });
}

async function reconcile(given: MachineDeployment, ctx: Context<MachineDeployment>, random: Random): Promise<void> {
  const cluster = await needCluster(ctx, given, 'Available');
  if (isPaused(ctx, given, cluster)) return;
  await refusePart(ctx, given, cluster, 'Available', machineDeploymentProblems(given));
  if (given.spec.template.spec.taints?.length) ctx.log.warn(NO_TAINTS);
  const deployment = await complete(ctx, given, cluster);
  await claim(ctx, MachineSet, deployment);
  const templates = await findTemplates(ctx, deployment.spec.template.spec);
  const mayMakeSet = !(templates instanceof Waiting) && !deployment.spec.paused && !cluster.deleting;

  // No set but the very first is made or resized on the word of a watch that may lag.
  let sets = await survey(ctx, deployment);
  const outage = await outageOf(ctx, cluster, sets);
  const sizesFor = (seen: Survey): Sizes =>
    nextSizes(deployment, { ...seen, isUnsure: seen.isUnsure || outage !== undefined }, mayMakeSet);
  const hasHadSet = sets.all.length > 0 || revisionOf(deployment) > 0;
  const isDue = sets.current ? isChange(sets, sizesFor(sets)) : mayMakeSet && hasHadSet;
  if (isDue) sets = await survey(ctx, deployment, true);
  report(ctx, deployment, sets, templates instanceof Waiting ? templates.message : heldUpBy(sets), outage);

  const steps = new Steps();
  if (templates instanceof Waiting) steps.keep(templates);
  else await steps.run(() => keepTemplates(ctx, templates, cluster));

  const sizes = sizesFor(sets);
  const bounds = boundsOf(deployment.spec.replicas, deployment.spec.rollout);
  const current = sets.current?.set ?? (mayMakeSet ? await unusedSet(ctx, deployment, random) : undefined);
  if (current) {
    const revision = nextRevision(
      sets.current?.set,
      sets.old.map(({ set }) => set),
    );
    await applySet(ctx, deployment, current, { replicas: sizes.current, bounds, revision });
    const metadata = { annotations: { [ANNOTATION.revision]: String(revision) } };
    await ctx.patch(
      MachineDeployment,
      given.metadata.name,
      { metadata },
      { preconditions: { uid: given.metadata.uid } },
    );
  }
  await steps.each([...sets.old.entries()], async ([index, { set, replicas, machines }]) => {
    if (isDeleting(set)) return;
    if (isComplete(deployment, sets) && replicas + machines === 0) await ctx.delete(MachineSet, set.metadata.name);
    else await applySet(ctx, deployment, set, { replicas: sizes.old[index] ?? replicas, bounds, revision: undefined });
  });
  steps.end();
  ctx.report({ observedGeneration: deployment.metadata.generation });
}

async function finalize(deployment: MachineDeployment, ctx: Context<MachineDeployment>): Promise<'done'> {
  holdIfPaused(ctx, deployment, await findCluster(ctx, deployment.spec.clusterName));
  const { all } = await survey(ctx, deployment);
  const replicas = all.flatMap(({ members }) => members);
  ctx.report({ ...countersOf(replicas), phase: 'ScalingDown' });
  setConditions(ctx, {
    Available: conditionFalse('NotAvailable', 'it is being deleted'),
    ...groupVerdicts(ctx, replicas, 0),
  });
  return dismiss(
    ctx,
    deployment,
    all.map(({ set }) => set),
  );
}

/** Why a rollout cannot see the Nodes. Their Machines keep their conditions for minutes, so those do not show it. */
async function outageOf(ctx: Context, cluster: ClusterFacts, { old }: Survey): Promise<string | undefined> {
  if (cluster.initializedAt === undefined || cluster.deleting || old.every(({ machines }) => machines === 0))
    return undefined;
  return (await workloadOf(ctx, cluster.name).health()).message;
}

function nextSizes({ spec }: Deployment, { current, old, isUnsure }: Survey, mayMakeSet: boolean): Sizes {
  const bounds = boundsOf(spec.replicas, spec.rollout);
  const isRolling = spec.rollout?.strategy?.type !== 'OnDelete';
  if (spec.paused) return whilePaused(bounds, current, old, isRolling);
  // With one set, there is no bound to keep but the number of replicas.
  if (old.length > 0 && (isUnsure || (!current && !mayMakeSet)))
    return { current: current?.replicas ?? 0, old: old.map(({ replicas }) => replicas) };
  return (isRolling ? rollingUpdate : onDelete)(bounds, current ?? NO_SET, old);
}

function isChange({ current, old }: Survey, sizes: Sizes): boolean {
  return sizes.current !== current?.replicas || old.some(({ replicas }, index) => replicas !== sizes.old[index]);
}

function isComplete({ spec }: Deployment, { current, all }: Survey): boolean {
  const { replicas, upToDateReplicas, availableReplicas } = countersOf(all.flatMap(({ members }) => members));
  return (
    current !== undefined && [replicas, upToDateReplicas, availableReplicas].every((count) => count === spec.replicas)
  );
}

async function unusedSet(ctx: Context, deployment: Deployment, random: Random): Promise<SetIdentity> {
  for (;;) {
    const set = newSet(ctx, deployment, random);
    if (!(await ctx.get(MachineSet, set.metadata.name))) return set;
  }
}

/** What the current set says is keeping it from making Machines. */
function heldUpBy({ current }: Survey): string | undefined {
  return current && obstacleIn(conditionOf(current.set, 'ScalingUp'));
}

function report(
  ctx: Context<MachineDeployment>,
  { spec }: Deployment,
  { all }: Survey,
  obstacle: string | undefined,
  outage: string | undefined,
): void {
  const replicas = all.flatMap(({ members }) => members);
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
    ...groupVerdicts(ctx, replicas, spec.replicas, obstacle),
    Deleting: conditionFalse('NotDeleting'),
  });
}
