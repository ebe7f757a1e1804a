import { mkdirSync, rmSync, writeFileSync } from 'node:fs';
import { dirname } from 'node:path';
import { TerminalError, UsageError } from '../../model/errors.ts';
import type { OwnerReference } from '../../model/object.ts';
import { conditionOf, holds } from '../screen/branches.ts';
import { screenFor } from '../screen/screen.ts';
import { shellWord } from '../summary.ts';
import { DirectClient } from './api-client.ts';
import { createObjects, isCluster } from './create-objects.ts';
import { type ClusterFlags, type Management, managementOf, startOwn } from './management.ts';
import { objectsIn, readTemplate, type TemplateFlags } from './template.ts';
import { treeOf } from './tree.ts';
import { Cluster } from '../../cluster-api/api/cluster.ts';
import { hasAllNodes, type View, viewOf } from '../../cluster-api/clusterctl/view.ts';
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

export interface CreateFlags extends ClusterFlags, Partial<TemplateFlags> {
  readonly realWorkers?: boolean;
}

/** A cluster that is about to be made. */
interface Order {
  readonly management: Management;
  /** The titles of the steps after the objects are made. */
  readonly titles: readonly string[];
  make(): Promise<void>;
  /** How many Machines are up, and whether the wait is over. */
  progressOf(view: View): { readonly ready: number; readonly isDone: boolean };
}

const NEEDS = { timeout: 300_000, makesFolder: true };

/** `evenkeel cluster create`. */
export async function create(name: string, flags: CreateFlags): Promise<void> {
  const { from } = flags;
  const order = await (from === undefined ? localCluster(name, flags) : fromTemplate(name, { ...flags, from }));
  const { management } = order;
  const { own, namespace } = management;
  const file = kubeconfigFile(openDataFolder(management.dataFolder), namespace, name);
  const titles = [
    own ? `Start the management cluster in ${own.dataFolder}` : 'Reach the management cluster',
    ...order.titles,
  ];
  const screen = screenFor(process.stdout, titles);

  screen.show(0, []);
  await management.exclusively(async () => {
    await startOwn(management);
    await order.make();
  });
  let isAvailable = false;
  const kubeconfig = await management
    .until(`Cluster ${name} to be ready`, async (ctx) => {
      const view = await viewOf(ctx, namespace, name);
      if (view?.cluster.metadata.deletionTimestamp) throw new TerminalError(`Cluster ${name} is being deleted`);
      if (!view) return undefined;
      const { ready, isDone } = order.progressOf(view);
      isAvailable = holds(view.cluster, 'Available');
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
  const after = `after ${process.uptime().toFixed(0)} s`;
  const outcome = isAvailable
    ? `is ready ${after}`
    : `has all its Nodes ${after}. It is not available yet, and may need a network plugin`;
  process.stdout.write(
    `\nCluster ${name} ${outcome}. Use it with:\n  kubectl --kubeconfig ${shellWord(file)} get nodes\n`,
  );
}

async function localCluster(name: string, flags: CreateFlags): Promise<Order> {
  if (flags.config !== undefined) throw new UsageError("--config holds a template's variables; name one with --from");
  const shape = await shapeOf(name, flags);
  const parts = partsOf(name, shape);
  const management = await managementOf(flags, { ...NEEDS, kinds: parts.map((part) => part.kind) });
  const wanted = shape.members + shape.workers;
  return {
    management,
    titles: [`Start the first member, of Kubernetes ${shape.version}`, ...(wanted > 1 ? ['Join the others'] : [])],
    async make() {
      const [where, made] = [{ name, namespace: management.namespace }, new Map<Part, OwnerReference>()];
      await management.until('the objects to be made', (ctx) => createParts(ctx, where, parts, made));
    },
    progressOf({ cluster, machines }) {
      const ready = machines.filter(({ machine, host }) => holds(machine, 'Available') && holds(host, 'Ready')).length;
      return { ready, isDone: ready === wanted && holds(cluster, 'Available') };
    },
  };
}

async function fromTemplate(name: string, flags: CreateFlags & TemplateFlags): Promise<Order> {
  if (flags.realWorkers) throw new UsageError('--real-workers is not for a template; leave it or --from out');
  // A cloud takes longer than processes on this machine.
  const management = await managementOf(flags, { ...NEEDS, timeout: 1_800_000, kinds: [Cluster] });
  const template = await readTemplate(name, management.namespace, flags);
  const objects = objectsIn(template);
  if (!objects.some((object) => isCluster(object) && object.metadata.name === name))
    throw new UsageError(`${template.source}: it makes no Cluster ${name}; name its Cluster \${CLUSTER_NAME}`);
  return {
    management,
    titles: ['Provision the cluster'],
    make: () => DirectClient.use(management.address, (client) => createObjects(client, management.namespace, objects)),
    progressOf: (view) => ({ ready: 0, isDone: hasAllNodes(view) }),
  };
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
