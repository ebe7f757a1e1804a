import { existsSync } from 'node:fs';
import { join as joinPath } from 'node:path';
import { ApiError } from 'evenkeel';
import { CLUSTER_NAME_LABEL, Machine } from 'evenkeel/cluster-api/provider';
import { etcdAt } from '../../../etcd-client/index.ts';
import type { Member } from '../bootstrap/kubeadm.ts';
import type { Dependencies } from '../dependencies.ts';
import { HostError } from '../host-error.ts';
import { etcdUrls, isLoopback } from '../host/address.ts';
import type { Running } from '../host/process-monitor.ts';
import { launch, pidsIn } from '../host/processes.ts';
import type { Programs } from '../host/programs.ts';
import { LocalMachine } from '../kinds.ts';
import { type Component, COMPONENTS, ETCD_ENDPOINT, forEachComponent } from '../names.ts';
import { type EtcdMembership, joinAsLearner } from './join-etcd.ts';
import type { Host } from './prepare.ts';
import { credentials, probesOf } from './probes.ts';
import { noteProgress, type Plan, readProgress } from './record.ts';
import { decide } from './restarts.ts';

/** A component, as it is now. */
export type Process = MemberState['processes'][Component];

export type MemberState = Readonly<Awaited<ReturnType<typeof runMember>>>;

const LEAVING = 'its Machine is being deleted, so it does not join';

/**
 * Starts those of the member's four processes that are due. It does not wait for them; the process monitor wakes the
 * key. In the result, `joining` says what a member without a vote in etcd waits for, and `hostError` why a process
 * cannot be started.
 */
export async function runMember(host: Host, plan: Plan, member: Member, deps: Dependencies) {
  const { ctx, folder, boot } = host;
  const look = () => deps.monitor.processesOf(ctx, folder, probesOf(member, deps.fetch));
  const { membership, joining } =
    plan.role === 'join' && !readProgress(folder).hasJoined ? await join(host, plan, member, deps) : {};
  if (joining && joining !== LEAVING) ctx.wakeAfter(500);

  let running: Partial<Record<Component, Running>> = await look();
  const progress = readProgress(folder);
  const before = (progress.boot === boot && progress.lives) || {};
  const wanted = COMPONENTS.slice(0, joining ? 1 : running['kube-apiserver']?.ready ? 4 : 2);
  const alive = COMPONENTS.filter((name) => running[name]);
  const decision = decide(before, alive, wanted, ctx.now());
  // Without a member entry or existing data, etcd would start a new cluster.
  const mayStart = decision.is === 'alive' && (membership || !joining || hasEtcdData(member));
  const hostError = mayStart
    ? await start(decision.start, host, { plan, member, membership }, deps.programs)
    : undefined;
  if (mayStart && !hostError) {
    noteProgress(folder, { boot, lives: decision.lives });
    if (decision.due < Infinity) ctx.wakeAfter(Math.max(0, decision.due - ctx.now()));
    if (decision.start.length > 0) running = await look();
    // The monitor cannot report the end of a process that died before it was seen, so look again soon.
    if (decision.start.some((name) => !running[name])) ctx.wakeAfter(50);
  }
  const lives = mayStart && !hostError ? decision.lives : before;
  const processes = forEachComponent((name) => ({
    /** Undefined unless it runs. */
    pid: running[name]?.pid,
    ready: running[name]?.ready ?? false,
    /** Undefined until it has been started. */
    life: lives[name],
  }));
  return { processes, isDead: decision.is === 'dead', joining, hostError };
}

/** Starts the components. A HostError is returned instead of thrown, so that the other processes are still reported. */
async function start(
  names: readonly Component[],
  { ctx, folder }: Host,
  { plan, member, membership }: { plan: Plan; member: Member; membership: EtcdMembership | undefined },
  programs: Programs,
): Promise<HostError | undefined> {
  try {
    for (const name of names) {
      const command = await programs.relocate(member.components[name], name, plan.version);
      ctx.signal.throwIfAborted();
      // Of two flags with one name, etcd takes the last.
      const args = name === 'etcd' && membership ? [...command.args, ...membership.flags] : command.args;
      await launch(folder, name, { ...command, args });
    }
    return undefined;
  } catch (error) {
    if (error instanceof HostError) return error;
    throw error;
  }
}

/**
 * Whether etcd has a write-ahead log. It can then start without asking its peers, which may need its vote for a quorum.
 */
function hasEtcdData({ components: { etcd } }: Member): boolean {
  const [flag, given] = ['--data-dir=', etcd.args];
  return given.some((arg) => arg.startsWith(flag) && existsSync(joinPath(arg.slice(flag.length), 'member/wal')));
}

async function join(
  host: Host,
  plan: Plan,
  member: Member,
  { fetch, clock }: Dependencies,
): Promise<{ membership?: EtcdMembership; joining?: string }> {
  const { ctx, folder, address } = host;
  if (await host.isLeaving()) return { joining: LEAVING };
  const urls = await ctx.list(LocalMachine, {
    labels: { [CLUSTER_NAME_LABEL]: host.clusterName },
    select: ({ metadata, status }) =>
      status?.processes?.some(({ name, ready }) => name === 'etcd' && ready)
        ? metadata.annotations?.[ETCD_ENDPOINT]
        : undefined,
  });
  const options = { fetch, clock, signal: ctx.signal, tls: credentials(member, 'etcd/ca', 'apiserver-etcd-client') };
  const isPeer = (url: string): boolean =>
    url !== etcdUrls(address).client && URL.canParse(url) && isLoopback(new URL(url).hostname);
  const peers = urls.flatMap((url) => (url && isPeer(url) ? etcdAt(url, options) : []));
  let membership: EtcdMembership | undefined;
  try {
    membership = await joinAsLearner(peers, plan.node.name, etcdUrls(address).peer);
    if (!pidsIn(folder).etcd) return { membership, joining: 'it starts as a learner' };
    // Confirm that the Machine is not being deleted before promoting the learner. A voter that then stops could cost
    // etcd its quorum.
    await ctx.confirm({ kinds: [Machine] });
    await membership.promote();
    noteProgress(folder, { hasJoined: true });
    return { membership };
  } catch (error) {
    ctx.signal.throwIfAborted();
    if (ApiError.isStale(error)) throw error;
    return { membership, joining: error instanceof Error ? error.message : String(error) };
  }
}
