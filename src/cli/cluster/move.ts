import { isDeployedByTool, titleOf } from '../../cluster-api/clusterctl/api-client.ts';
import { isCluster } from '../../cluster-api/clusterctl/move/kinds.ts';
import { isPaused, isPausedByMove } from '../../cluster-api/clusterctl/move/marks.ts';
import { Move, type MovePlan } from '../../cluster-api/clusterctl/move/move.ts';
import { UsageError } from '../../model/errors.ts';
import { type ClusterAddress, DirectClient } from './api-client.ts';
import { failure, printedProgress, say } from './steps.ts';

export interface MoveFlags extends ClusterAddress {
  readonly toKubeconfig?: string;
  readonly toContext?: string;
  readonly namespace?: string;
  readonly dryRun?: boolean;
  readonly undo?: boolean;
  readonly controllersStopped?: boolean;
  readonly timeout?: number;
}

const OUTCOMES = {
  none: 'Nothing has moved, and the source is as it was',
  copying: 'The source is paused and whole; run the same command again to go on, or add --undo',
  undoing: 'The source is whole; run the same command again with --undo',
  deleting: 'The target has every object, and may still be paused; run the same command again to finish',
};

/** `evenkeel cluster move`. */
export async function move(flags: MoveFlags): Promise<void> {
  const { toKubeconfig, toContext, controllersStopped, timeout = 300_000 } = flags;
  if (toKubeconfig === undefined && toContext === undefined)
    throw new UsageError('name the management cluster to move to, with --to-kubeconfig or --to-context');
  const to = { kubeconfig: toKubeconfig ?? flags.kubeconfig, context: toContext };
  await DirectClient.use(flags, (source) =>
    DirectClient.use(to, async (target) => {
      const { namespace = source.namespace } = flags;
      const progress = printedProgress(timeout);
      const opened = await Move.open({ source, target, namespace, progress, controllersStopped });
      try {
        if (flags.undo) return await undo(opened, namespace);
        say(`${opened.phase ? 'Resume the move of' : 'Move'} ${namespace} from ${source.server} to ${target.server}.`);
        printPlan(await opened.plan());
        if (flags.dryRun) return;
        await opened.run();
        say(`The clusters of ${namespace} are now managed by ${target.server}.`);
      } catch (error) {
        throw failure(error, OUTCOMES[opened.phase ?? 'none']);
      }
    }),
  );
}

async function undo(opened: Move, namespace: string): Promise<void> {
  if (!opened.phase) return say(`No move of ${namespace} is under way, so there is nothing to undo.`);
  await opened.undo();
  say('The move is undone.');
}

function printPlan({ nodes, leftovers }: MovePlan): void {
  const counts = new Map<string, number>();
  for (const { kind } of nodes.filter(({ isShared }) => !isShared))
    counts.set(kind.kind, (counts.get(kind.kind) ?? 0) + 1);
  const titles = (items: readonly Pick<MovePlan['leftovers'][number], 'object'>[]) =>
    items.map(({ object }) => titleOf(object));
  const sections = {
    'These move:': [...counts].map(([kind, count]) => `${count} ${kind}`),
    'These are copied, and also stay, since others may use them:': titles(nodes.filter(({ isShared }) => isShared)),
    'These were paused before, and stay paused:': titles(
      nodes.filter((node) => isCluster(node) && isPaused(node) && !isPausedByMove(node)),
    ),
    'Flux, Argo CD or Helm deploys these. Stop that first, or it creates them again in the source:': titles(
      nodes.filter((node) => isCluster(node) && isDeployedByTool(node.object.metadata)),
    ),
    'These stay behind, and lose the owners that move:': titles(leftovers.filter((it) => it.movingOwners.length > 0)),
    'These stay behind; to take one along, give it the label clusterctl.cluster.x-k8s.io/move:': titles(
      leftovers.filter((it) => it.movingOwners.length === 0),
    ),
  };
  for (const [heading, items] of Object.entries(sections)) if (items.length > 0) say(heading, items);
}
