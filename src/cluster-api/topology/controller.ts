// Makes and updates the objects of a Cluster that has a `spec.topology`.

import {
  ApiError,
  type Context,
  type Controller,
  defineController,
  kind,
  type StepOptions,
  TerminalError,
  Waiting,
} from 'evenkeel';
import { annotate } from '../api/annotate.ts';
import { Cluster } from '../api/cluster.ts';
import { MachineDeployment, MachinePool } from '../api/machine-groups.ts';
import { Machine } from '../api/machine.ts';
import { ANNOTATION, OWN_ANNOTATION, TOPOLOGY } from '../api/names.ts';
import { CORE } from '../api/parts.ts';
import type { Topology } from '../api/topology.ts';
import {
  conditionFalse,
  conditionOf,
  type ConditionState,
  conditionTrue,
  setConditions,
} from '../core/common/conditions.ts';
import { hasAnnotation } from '../core/common/metadata.ts';
import type { Settings } from '../core/common/settings.ts';
import { CLASS_IS_BEHIND, needClass, readBlueprint } from './blueprint.ts';
import { type Changes, changesOf } from './changes.ts';
import { variableProblems, withDefaults } from './cluster-variables.ts';
import { topologyReconciled } from './condition.ts';
import { ownedLabels, readCurrent } from './current.ts';
import { CALLING } from './extensions/calls.ts';
import type { Extensions } from './extensions/extensions.ts';
import { LifecycleHooks } from './extensions/lifecycle.ts';
import { merged } from './objects.ts';
import { deleteUnused, releaseUpstreamFinalizers, templateKindsOf } from './unused.ts';
import { decideVersions, type Versions } from './upgrade/versions.ts';
import { apply, changesSomething } from './writes.ts';

/** A failure or a wait shows in the condition, unless it passes in a moment. */
const REPORTED: Omit<StepOptions, 'continueOnError'> = {
  condition: 'TopologyReconciled',
  reason: 'ReconcileFailed',
  successReason: false,
  explain(error) {
    const isBrief =
      error instanceof Waiting
        ? [CALLING, CLASS_IS_BEHIND].includes(error.reason ?? '')
        : error instanceof ApiError && error.code === 409;
    return isBrief ? undefined : {};
  },
};

export function topologyController({ labels }: Settings, extensions: Extensions): Controller {
  return defineController({
    name: 'topology',
    for: Cluster,
    labels,
    // The Cluster's own controller holds it, and waits for the annotation that `finalize` sets.
    finalizer: false,
    async reconcile(cluster, ctx) {
      const topology = cluster.spec?.topology;
      if (!topology) return report(ctx, conditionOf(cluster, 'TopologyReconciled') && conditionTrue('NoTopology'));
      if (isPaused(cluster)) return report(ctx, conditionFalse('Paused', 'the Cluster is paused'));
      await releaseUpstreamFinalizers(ctx, cluster);
      const blocks = await ctx.step({ ...REPORTED, continueOnError: true }, () =>
        reconcile(cluster, topology, ctx, extensions),
      );
      // This needs no class, so old copies also go while the class or a variable is wrong.
      await deleteUnused(ctx, cluster);
      waitOut(ctx, blocks);
    },
    async finalize(cluster, ctx) {
      if (cluster.spec?.topology && cluster.metadata.finalizers?.length && !isPaused(cluster))
        waitOut(ctx, await ctx.step(REPORTED, () => allowDeletion(cluster, ctx, extensions)));
      // The MachineSets go one after the other, so this goes on watching them for as long as the Cluster exists.
      if (cluster.spec?.topology && cluster.metadata.finalizers?.length)
        ctx.wait('the Cluster to go', { retry: false });
      return 'done';
    },
  });
}

function isPaused(cluster: Cluster): boolean {
  return cluster.spec?.paused === true || hasAnnotation(cluster, ANNOTATION.paused);
}

function report(ctx: Context, TopologyReconciled: ConditionState | undefined): void {
  setConditions(ctx, { TopologyReconciled });
}

/** Parks the key, so that `evenkeel why` names what blocks. It comes after the step, which would report a failure. */
function waitOut(ctx: Context, blocks: readonly string[] = []): void {
  if (blocks.length > 0) ctx.wait(`its hooks: ${blocks.join('; ')}`, { retry: false });
}

/** Returns what the lifecycle hooks block. */
async function reconcile(
  given: Cluster,
  stored: Topology,
  ctx: Context<Cluster>,
  extensions: Extensions,
): Promise<readonly string[]> {
  const clusterClass = await needClass(ctx, given, stored, []);
  const topology = withDefaults(stored, clusterClass);
  const problems = await variableProblems(topology, clusterClass);
  if (problems.length > 0) throw new TerminalError(problems.join('; '));
  // The defaults are stored, so that a later change of one does not reach this Cluster.
  let cluster = await ctx.update(Cluster, given, (draft) => {
    Object.assign(draft.spec ?? {}, { topology });
    draft.metadata.labels = { ...draft.metadata.labels, ...ownedLabels(given) };
  });

  const blueprint = await readBlueprint(ctx, cluster, topology, clusterClass, []);
  const current = await readCurrent(ctx, cluster);
  const hooks = new LifecycleHooks(ctx, extensions, cluster);
  if (!cluster.spec?.infrastructureRef && !cluster.spec?.controlPlaneRef) {
    if (!(await hooks.call('BeforeClusterCreate'))) {
      report(ctx, conditionFalse('ClusterCreating', hooks.blocks.join('; ')));
      return hooks.blocks;
    }
    hooks.mark({ AfterControlPlaneInitialized: true });
  }
  if (conditionOf(cluster, 'ControlPlaneInitialized')?.status === 'True')
    await hooks.callIfPending('AfterControlPlaneInitialized');
  const versions = await decideVersions(ctx, extensions, blueprint, current, hooks);
  const changes = await changesOf(ctx, extensions, blueprint, current, versions);

  // Nothing has been written so far, and the server has accepted every object as a dry run.
  if (isIrreversible(changes, versions))
    await ctx.confirm({ kinds: [MachineDeployment, MachinePool, Machine], self: false });
  cluster = await ctx.update(Cluster, cluster, ({ metadata, spec }) => {
    const { infrastructureRef, controlPlaneRef } = changes;
    Object.assign(spec ?? {}, { infrastructureRef, controlPlaneRef });
    const isUpgrading =
      versions.plan.controlPlane.length + versions.plan.workers.length > 0 || hooks.isPending('AfterClusterUpgrade');
    const own = {
      [TOPOLOGY.pendingHooks]: hooks.annotation,
      [TOPOLOGY.upgradeStep]: isUpgrading ? versions.controlPlane.version : undefined,
      [OWN_ANNOTATION.templateKinds]: templateKindsOf(blueprint, current),
    };
    metadata.annotations = merged(metadata.annotations, own as Record<string, string>);
  });
  await carryOut(ctx, changes);

  const stepsOf = (steps: readonly string[]) => (steps.length > 0 ? steps.map((version) => ({ version })) : null);
  ctx.report({
    controlPlane: { upgradePlan: stepsOf(versions.plan.controlPlane) },
    workers: { upgradePlan: stepsOf(versions.plan.workers) },
  });
  report(ctx, topologyReconciled(blueprint, current, versions, hooks));
  return hooks.blocks;
}

/** A new version, and a new group of Machines, must not rest on a cache that is behind. */
function isIrreversible({ writes }: Changes, { step }: Versions): boolean {
  const makesGroup = writes.some(
    ({ desired, existing }) => !existing && ['MachineDeployment', 'MachinePool'].includes(desired.kind),
  );
  return makesGroup || step.is === 'control-plane' || (step.is === 'workers' && step.taking.length > 0);
}

async function carryOut(ctx: Context, { writes, removals }: Changes): Promise<void> {
  for (const write of writes) {
    await apply(ctx, write);
    const verb = write.existing ? 'Update' : 'Create';
    if (changesSomething(write))
      ctx.event({
        reason: `Topology${verb}`,
        message: `${verb}d ${write.desired.kind} ${write.desired.metadata.name}`,
      });
  }
  for (const removal of removals) {
    await ctx.delete(kind(CORE.apiVersion, removal.kind), removal.name);
    ctx.event({ reason: 'TopologyDelete', message: `Deleted ${removal.kind} ${removal.name}` });
  }
}

/** It needs no class, so a Cluster whose class is gone can still be deleted. */
async function allowDeletion(
  cluster: Cluster,
  ctx: Context<Cluster>,
  extensions: Extensions,
): Promise<readonly string[]> {
  await releaseUpstreamFinalizers(ctx, cluster);
  const hooks = new LifecycleHooks(ctx, extensions, cluster);
  if (!hasAnnotation(cluster, TOPOLOGY.okToDelete) && (await hooks.call('BeforeClusterDelete')))
    await annotate(ctx, cluster, { [TOPOLOGY.okToDelete]: '' });
  report(ctx, conditionFalse('Deleting', hooks.blocks.join('; ') || 'the Cluster is being deleted'));
  return hooks.blocks;
}
