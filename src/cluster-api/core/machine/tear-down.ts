import { type Context, Waiting } from 'evenkeel';
import { Node } from 'evenkeel/kinds';
import { Machine } from '../../api/machine.ts';
import { ANNOTATION, HOOK, LABEL } from '../../api/names.ts';
import { type ClusterFacts, workloadOf } from '../common/cluster-facts.ts';
import { hasAnnotation, isDeleting, setConditions, timestamp, conditionTrue } from '../common/conditions.ts';
import { holdAt } from '../common/holding.ts';
import { some } from '../common/merge.ts';
import { deleteNodesOrGiveUp } from '../common/nodes.ts';
import { find, known, removeAt } from '../contract/provided.ts';
import { controlPlaneState } from '../contract/roles.ts';
import { drain, isUnreachable, type Site } from './drain.ts';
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
  /** Gives what there is still to wait for. */
  readonly advance: (site: Site) => Promise<string | undefined>;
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
export async function tearDown(
  ctx: Context<Machine>,
  observed: Observed,
  cluster: ClusterFacts | undefined,
): Promise<'done'> {
  const { machine, sighting, infrastructure, bootstrap } = observed;
  const served = cluster && (await looksAfterNode(ctx, observed, cluster)) ? cluster : undefined;

  if (served) awaitHooks(ctx, machine, HOOK.preDrain, 'WaitingForPreDrainHook', 'waitForPreDrainHookStartTime');
  const mayRun = infrastructure.it ? !isDeleting(infrastructure.it.object) : infrastructure.is === 'unreadable';
  if (served && mayRun && !machine.status?.deletion?.waitForPreTerminateHookStartTime) {
    await pass(ctx, DRAIN, observed, served);
    await pass(ctx, DETACH, observed, served);
  }
  awaitHooks(ctx, machine, HOOK.preTerminate, 'WaitingForPreTerminateHook', 'waitForPreTerminateHookStartTime');
  await removeAt(ctx, 'WaitingForInfrastructureDeletion', infrastructure);
  await removeAt(ctx, 'WaitingForBootstrapDeletion', bootstrap);
  if (served) {
    setConditions(ctx, {
      Deleting: conditionTrue('DeletingNode', sighting.is === 'unseen' ? sighting.waiting.message : ''),
    });
    await deleteNodesOrGiveUp(ctx, machine, machine.spec, async () => {
      if (sighting.is === 'unseen') throw sighting.waiting;
      if (sighting.node) await workloadOf(ctx, served.name).delete(Node, sighting.node.name);
    });
  }
  setConditions(ctx, { Deleting: conditionTrue('DeletionCompleted') });
  return 'done';
}

/** Whether there may be a Node, and a control plane that will go on serving it. */
async function looksAfterNode(ctx: Context, { machine, sighting }: Observed, cluster: ClusterFacts): Promise<boolean> {
  if (cluster.deleting || (sighting.is === 'absent' && !machine.status?.nodeRef)) return false;
  const provided = cluster.controlPlaneRef && (await find(ctx, cluster.controlPlaneRef, controlPlaneState));
  if (provided?.is === 'unreadable')
    setConditions(ctx, { Deleting: conditionTrue('InternalError', provided.waiting.message) });
  const controlPlane = known(provided);
  if (controlPlane?.deleting) return false;
  if (controlPlane?.hasNoMachines) return true;
  const labels = `${LABEL.clusterName}=${cluster.name},${LABEL.controlPlane}`;
  return (await ctx.list(Machine, { labels, select: isDeleting })).includes(false);
}

/** When a stage began, which is now unless it has been recorded. */
function begin(ctx: Context<Machine>, { status }: Machine, field: StartTime): number {
  const time = status?.deletion?.[field] ?? timestamp(ctx.now());
  ctx.report({ deletion: { [field]: time } });
  return Date.parse(time);
}

function awaitHooks(
  ctx: Context<Machine>,
  machine: Machine,
  prefix: string,
  reason: string,
  startTime: StartTime,
): void {
  const hooks = Object.keys(machine.metadata.annotations ?? {}).filter((key) => key.startsWith(prefix));
  if (hooks.length === 0) return;
  begin(ctx, machine, startTime);
  holdAt(ctx, reason, `waiting for the annotation ${some(hooks.sort())} to be removed`);
}

async function pass(
  ctx: Context<Machine>,
  stage: NodeStage,
  { machine, sighting }: Observed,
  cluster: ClusterFacts,
): Promise<void> {
  if (sighting.is === 'absent' || hasAnnotation(machine, stage.exclusion)) return;
  const [began, seconds] = [begin(ctx, machine, stage.startTime), machine.spec.deletion?.[stage.limit]];
  if (seconds && ctx.passed(began + seconds * 1000)) return;
  const explain = (error: Error) => ({
    status: true,
    reason: stage.reason,
    message: error instanceof Waiting ? error.message : "it fails; see the operator's log",
  });
  const pending = await ctx.step({ condition: 'Deleting', successReason: false, explain }, async () => {
    if (sighting.is === 'unseen') throw sighting.waiting;
    // The stages wait for nothing on an unreachable Node, so make sure that it is still unreachable.
    if (isUnreachable(sighting.node)) await ctx.confirm({ kinds: [Node] });
    return stage.advance({ ctx, workload: workloadOf(ctx, cluster.name), cluster, machine, node: sighting.node });
  });
  if (pending) holdAt(ctx, stage.reason, pending);
}
