import { mkdirSync, rmSync, writeFileSync } from 'node:fs';
import { dirname } from 'node:path';
import { TerminalError, UsageError } from '../../model/errors.ts';
import type { OwnerReference } from '../../model/object.ts';
import { conditionOf, holds } from '../screen/branches.ts';
import { screenFor } from '../screen/screen.ts';
import { shellWord } from '../summary.ts';
import { type ClusterFlags, managementOf, startOwn } from './management.ts';
import { treeOf } from './tree.ts';
import { type View, viewOf } from '../../cluster-api/clusterctl/view.ts';
import {
  createParts,
  dataFolderOf,
  openDataFolder,
  findVersion,
  partsOf,
  type Part,
  type Shape,
  isPermanentFailure,
  kubeconfigFile,
} from '../../providers/local/management/index.ts';
import { kubeconfigOf } from '../../cluster-api/clusterctl/kubeconfig.ts';

export interface CreateFlags extends ClusterFlags {
  readonly members?: number;
  readonly workers?: number;
  readonly realWorkers?: boolean;
  readonly kubernetesVersion?: string;
}

/** `evenkeel cluster create`. */
export async function create(name: string, flags: CreateFlags): Promise<void> {
  const shape = await shapeOf(name, flags);
  const parts = partsOf(name, shape);
  const management = await managementOf(flags, {
    timeout: 300_000,
    kinds: parts.map((part) => part.kind),
    makesFolder: true,
  });
  const { own, namespace } = management;
  const file = kubeconfigFile(openDataFolder(management.dataFolder), namespace, name);
  const titles = [
    own ? `Start the management cluster in ${own.dataFolder}` : 'Reach the management cluster',
    `Start the first member, of Kubernetes ${shape.version}`,
    ...(shape.members + shape.workers > 1 ? ['Join the others'] : []),
  ];
  const screen = screenFor(process.stdout, titles);

  screen.show(0, []);
  await management.exclusively(async () => {
    await startOwn(management);
    const made = new Map<Part, OwnerReference>();
    await management.until('the objects to be made', (ctx) => createParts(ctx, { name, namespace }, parts, made));
  });
  const kubeconfig = await management
    .until(`Cluster ${name} to be ready`, async (ctx) => {
      const view = await viewOf(ctx, namespace, name);
      if (view?.cluster.metadata.deletionTimestamp) throw new TerminalError(`Cluster ${name} is being deleted`);
      if (!view) return undefined;
      const ready = view.machines.filter(
        ({ machine, host }) => holds(machine, 'Available') && holds(host, 'Ready'),
      ).length;
      const isDone = ready === shape.members + shape.workers && holds(view.cluster, 'Available');
      screen.show(isDone ? titles.length : Math.min(ready + 1, 2, titles.length - 1), [treeOf(view, 'none')]);
      throwOnPermanentFailure(view);
      return isDone ? kubeconfigOf(ctx, namespace, name) : undefined;
    })
    .catch((error: Error) => {
      throw new Error(
        `${error.message}; "evenkeel cluster describe ${name}" shows how it stands, and "evenkeel cluster delete ${name}" removes it`,
      );
    });

  mkdirSync(dirname(file), { recursive: true, mode: 0o700 });
  rmSync(file, { force: true });
  writeFileSync(file, kubeconfig, { mode: 0o600 });
  process.stdout.write(
    `\nCluster ${name} is ready after ${process.uptime().toFixed(0)} s. Use it with:\n  kubectl --kubeconfig ${shellWord(file)} get nodes\n`,
  );
}

/** Validates the request before anything is started. */
async function shapeOf(
  name: string,
  { members = 1, realWorkers = false, workers = realWorkers ? 1 : 0, kubernetesVersion, dataDir }: CreateFlags,
): Promise<Shape> {
  if (!/^[a-z](?:[-a-z0-9]{0,38}[a-z0-9])?$/.test(name))
    throw new UsageError(
      `${JSON.stringify(name)} cannot name a cluster; use at most 40 lower-case letters, digits and dashes, and begin with a letter`,
    );
  if (members % 2 === 0)
    throw new UsageError(
      `${members} members survive no more failures than ${members - 1}; give --members an odd number`,
    );
  if (realWorkers && workers === 0) throw new UsageError('--real-workers needs --workers to be 1 or more');
  if (kubernetesVersion !== undefined && !/^v?\d+\.\d+(?:\.\d+[-+\w.]*)?$/.test(kubernetesVersion))
    throw new UsageError(`${JSON.stringify(kubernetesVersion)} is not a version; write it like 1.34 or v1.34.3`);
  const version = await findVersion(dataFolderOf(dataDir), kubernetesVersion, realWorkers);
  return { members, workers, realWorkers, version };
}

function throwOnPermanentFailure({ infrastructure, machines }: View): void {
  for (const host of [infrastructure, ...machines.map((each) => each.host)]) {
    const { reason = '', message } = conditionOf(host, 'Ready') ?? {};
    if (isPermanentFailure(reason)) throw new TerminalError(`${host?.kind} ${host?.metadata.name}: ${message}`);
  }
}
