import { existsSync } from 'node:fs';
import { isNamespace } from '../../client/kubeconfig/choose.ts';
import type { Context } from '../../engine/context/context.ts';
import { formatDuration } from '../../model/duration.ts';
import { TerminalError, UsageError } from '../../model/errors.ts';
import { groupKind, type Kind } from '../../model/kind.ts';
import { type ClusterAddress, DirectClient } from './api-client.ts';
import { follow } from './follow.ts';
import { dataFolderOf, openDataFolder, withLock, OwnManagement } from '../../providers/local/management/index.ts';
import { createFetch } from '../../client/node/outside-fetch.ts';

/** What every `evenkeel cluster` command takes. */
export interface ClusterFlags {
  readonly dataDir?: string;
  readonly kubeconfig?: string;
  readonly context?: string;
  readonly namespace?: string;
  readonly timeout?: number;
}

/** The cluster that holds the Cluster objects, for the time of one command. */
export interface Management {
  /** Absent if the user has named one. */
  readonly own: OwnManagement | undefined;
  readonly address: ClusterAddress;
  readonly dataFolder: string;
  readonly namespace: string;
  readonly deadline: AbortSignal;
  /** Calls `look` whenever something that it has read changes, until it gives a value. */
  until<T>(what: string, look: (ctx: Context) => Promise<T | undefined>): Promise<T>;
  /** While `work` runs, no other command starts or removes the data folder's management cluster. */
  exclusively<T>(work: () => Promise<T>): Promise<T>;
}

interface Needs {
  /** The default of `--timeout`. */
  readonly timeout: number;
  /** What a management cluster that the user has named must serve. */
  readonly kinds: readonly Kind<unknown>[];
  readonly makesFolder?: boolean;
  /** True if the command writes nothing to the data folder. */
  readonly onlyReads?: boolean;
}

/** Chooses the management cluster for a command, without starting it. */
export async function managementOf(flags: ClusterFlags, needs: Needs): Promise<Management> {
  const { kubeconfig, context, timeout = needs.timeout } = flags;
  if (flags.namespace !== undefined && !isNamespace(flags.namespace))
    throw new UsageError(`${JSON.stringify(flags.namespace)} is not the name of a namespace`);
  const deadline = AbortSignal.timeout(Math.min(timeout, 2 ** 31 - 1));
  const limit = { deadline, after: formatDuration(timeout) };
  const path = dataFolderOf(flags.dataDir);
  if (kubeconfig !== undefined || context !== undefined) {
    if (needs.onlyReads && flags.dataDir !== undefined)
      throw new UsageError('--data-dir and --kubeconfig or --context each name a management cluster; give only one');
    const namespace = await checkServes({ kubeconfig, context }, needs.kinds);
    return {
      own: undefined,
      address: { kubeconfig, context },
      dataFolder: path,
      namespace: flags.namespace ?? namespace,
      deadline,
      until: (what, look) => follow({ kubeconfig, context }, { ...limit, what }, look),
      exclusively: (work) => work(),
    };
  }
  const own = new OwnManagement(existsSync(path) || needs.makesFolder ? openDataFolder(path) : path);
  const check = (): void => own.check('etcd', 'kube-apiserver', 'operators');
  return {
    own,
    address: { kubeconfig: own.kubeconfig },
    dataFolder: own.dataFolder,
    namespace: flags.namespace ?? 'default',
    deadline,
    until: (what, look) => follow({ kubeconfig: own.kubeconfig }, { ...limit, what, check }, look),
    exclusively: (work) => withLock(own.folder, deadline, work),
  };
}

/** Starts again what has ended of the data folder's management cluster, as after a reboot. It must exist. */
export async function resume(management: Management): Promise<void> {
  const { own } = management;
  await management.exclusively(async () => {
    if (own && !own.exists)
      throw new Error(`there is no cluster in ${own.dataFolder}; make one with: evenkeel cluster create NAME`);
    await startOwn(management);
  });
}

/** Creates or restarts the data folder's management cluster, unless the user has named another cluster. */
export async function startOwn({ own, deadline }: Management): Promise<void> {
  if (!own) return;
  const { fetch, close } = createFetch();
  await own.start(fetch, deadline).finally(close);
}

export function noSuchCluster(name: string, { namespace }: Management): Error {
  return new TerminalError(
    `there is no Cluster ${namespace}/${name}; "evenkeel cluster describe" shows those that there are`,
  );
}

/** Throws unless the cluster serves these kinds. Returns the context's namespace. */
function checkServes(address: ClusterAddress, wanted: readonly Kind<unknown>[]): Promise<string> {
  return DirectClient.use(address, async (client) => {
    const served = (await client.kinds()).map(groupKind);
    const missing = wanted.find((kind) => !served.includes(groupKind(kind)));
    if (!missing) return client.namespace;
    throw new UsageError(
      `${client.server} does not serve ${missing.kind}; keep this running for it: evenkeel run cluster-api local-provider --install-crds`,
    );
  });
}
