import { type Context, Waiting } from 'evenkeel';
import { Node } from 'evenkeel/kinds';
import { Machine } from '../../api/machine.ts';
import { ANNOTATION, HOOK, LABEL } from '../../api/names.ts';
import { timestamp } from '../../api/schema.ts';
import { type ClusterFacts, workloadOf } from '../common/cluster-facts.ts';
import { conditionTrue, setConditions, summarizeNames } from '../common/conditions.ts';
import { hasAnnotation, isDeleting } from '../common/metadata.ts';
import { deleteNodesOrGiveUp } from '../common/nodes.ts';
import { waitInDeletionStage } from '../common/preconditions.ts';
import { deleteExternalAndWait, getExternal, viewOrWait } from '../contract/external.ts';
import { controlPlaneFacts } from '../contract/roles.ts';
import { drain, type DrainScope, isUnreachable } from './drain.ts';
import type { Observed } from './status.ts';
import { attachedVolumes } from './volumes.ts';

type StartTime = keyof NonNullable<NonNullable<Machine['status']>['deletion']>;

/** A stage that works on the Node. */
interface NodeStage {
  readonly reason: string;
  readonly startTime: StartTime;
  /** The annotation that skips it. */
  readonly exclusion: string;
  readonly limit: keyof NonNullable<Machine['spec']['deletion']>;
  /** Does the stage's work. Returns a message about what remains, or undefined when the stage is complete. */
  readonly advance: (scope: DrainScope) => Promise<string | undefined>;
}

const DRAIN: NodeStage = {
  reason: 'DrainingNode',
  startTime: 'nodeDrainStartTime',
  exclusion: ANNOTATION.excludeDrain,
  limit: 'nodeDrainTimeoutSeconds',
  advance: drain,
};

const DETACH: NodeStage = {
  reason: 'WaitingForVolumeDetach',
  startTime: 'waitForNodeVolumeDetachStartTime',
  exclusion: ANNOTATION.excludeVolumeWait,
  limit: 'nodeVolumeDetachTimeoutSeconds',
  advance: attachedVolumes,
};

/** Takes a Machine through the stages of its deletion, as far as it can go now. */
export async function tearDown(ctx: Context<Machine>, observed: Observed, cluster?: ClusterFacts): Promise<'done'> {
  const { machine, nodeLookup, infrastructure, bootstrap } = observed;
  const clusterToDrain = cluster && (await shouldDeleteNode(ctx, observed, cluster)) ? cluster : undefined;

  if (clusterToDrain) awaitHooks(ctx, machine, HOOK.preDrain, 'WaitingForPreDrainHook', 'waitForPreDrainHookStartTime');
  const mayRun = infrastructure.view ? !isDeleting(infrastructure.view.object) : infrastructure.is === 'unreadable';
  if (clusterToDrain && mayRun && !machine.status?.deletion?.waitForPreTerminateHookStartTime) {
    await runNodeStage(ctx, DRAIN, observed, clusterToDrain);
    await runNodeStage(ctx, DETACH, observed, clusterToDrain);
  }
  awaitHooks(ctx, machine, HOOK.preTerminate, 'WaitingForPreTerminateHook', 'waitForPreTerminateHookStartTime');
  await deleteExternalAndWait(ctx, 'WaitingForInfrastructureDeletion', infrastructure);
  await deleteExternalAndWait(ctx, 'WaitingForBootstrapDeletion', bootstrap);
  if (clusterToDrain) {
    setConditions(ctx, {
      Deleting: conditionTrue('DeletingNode', nodeLookup.is === 'unseen' ? nodeLookup.waiting.message : ''),
    });
    await deleteNodesOrGiveUp(ctx, machine, machine.spec, async () => {
      if (nodeLookup.is === 'unseen') throw nodeLookup.waiting;
      if (nodeLookup.node) await workloadOf(ctx, clusterToDrain.name).delete(Node, nodeLookup.node.name);
    });
  }
  setConditions(ctx, { Deleting: conditionTrue('DeletionCompleted') });
  return 'done';
}

/**
 * Whether to drain and delete the Node. That is skipped if there is no Node, or if the control plane is going away too.
 */
async function shouldDeleteNode(ctx: Context, { machine, nodeLookup }: Observed, cluster: ClusterFacts) {
  if (cluster.deleting || (nodeLookup.is === 'absent' && !machine.status?.nodeRef)) return false;
  const external = cluster.controlPlaneRef && (await getExternal(ctx, cluster.controlPlaneRef, controlPlaneFacts));
  if (external?.is === 'unreadable')
    setConditions(ctx, { Deleting: conditionTrue('InternalError', external.waiting.message) });
  const controlPlane = viewOrWait(external);
  if (controlPlane?.deleting) return false;
  if (controlPlane?.hasNoMachines) return true;
  const labels = `${LABEL.clusterName}=${cluster.name},${LABEL.controlPlane}`;
  return (await ctx.list(Machine, { labels, select: isDeleting })).includes(false);
}

/** Returns the start time of a stage, and records it the first time. */
function startTimeOf(ctx: Context<Machine>, { status }: Machine, field: StartTime): number {
  const time = status?.deletion?.[field] ?? timestamp(ctx.now());
  ctx.report({ deletion: { [field]: time } });
  return Date.parse(time);
}

function awaitHooks(ctx: Context<Machine>, machine: Machine, prefix: string, reason: string, startTime: StartTime) {
  const hooks = Object.keys(machine.metadata.annotations ?? {}).filter((key) => key.startsWith(prefix));
  if (hooks.length === 0) return;
  startTimeOf(ctx, machine, startTime);
  waitInDeletionStage(ctx, reason, `waiting for the annotation ${summarizeNames(hooks.sort())} to be removed`);
}

async function runNodeStage(ctx: Context<Machine>, stage: NodeStage, observed: Observed, cluster: ClusterFacts) {
  const { machine, nodeLookup } = observed;
  if (nodeLookup.is === 'absent' || hasAnnotation(machine, stage.exclusion)) return;
  const [began, seconds] = [startTimeOf(ctx, machine, stage.startTime), machine.spec.deletion?.[stage.limit]];
  if (seconds && ctx.passed(began + seconds * 1000)) return;
  const explain = (error: Error) => ({
    status: true,
    reason: stage.reason,
    message: error instanceof Waiting ? error.message : "it fails; see the operator's log",
  });
  const pending = await ctx.step({ condition: 'Deleting', successReason: false, explain }, async () => {
    if (nodeLookup.is === 'unseen') throw nodeLookup.waiting;
    // The stages wait for nothing on an unreachable Node, so make sure that it is still unreachable.
    if (isUnreachable(nodeLookup.node)) await ctx.confirm({ kinds: [Node] });
    return stage.advance({ ctx, workload: workloadOf(ctx, cluster.name), cluster, machine, node: nodeLookup.node });
  });
  if (pending) waitInDeletionStage(ctx, stage.reason, pending);
}
