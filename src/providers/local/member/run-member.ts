import { existsSync } from 'node:fs';
import { join as joinPath } from 'node:path';
import type { Environment } from 'evenkeel';
import { etcdAt } from '../../../etcd-client/index.ts';
import { CLUSTER_NAME } from '../../../cluster-api/provider/contract.ts';
import type { Member } from '../bootstrap/kubeadm.ts';
import { etcdUrls, isLoopback } from '../host/address.ts';
import type { Lookout, Running } from '../host/lookout.ts';
import { launch, pidsIn } from '../host/processes.ts';
import type { Programs } from '../host/programs.ts';
import { LocalMachine } from '../kinds.ts';
import { type Component, COMPONENTS, ETCD_ENDPOINT, forEachComponent } from '../names.ts';
import { Obstacle } from '../obstacle.ts';
import { type Seat, takeSeat } from './join-etcd.ts';
import type { Host } from './prepare.ts';
import { credentials, probesOf } from './probes.ts';
import { noteProgress, type Plan, readProgress } from './record.ts';
import { decide, type Life } from './restarts.ts';

/** A component, as it is now. */
export interface Process {
  /** Absent unless it runs. */
  readonly pid: number | undefined;
  readonly ready: boolean;
  /** Absent until it has been started. */
  readonly life: Life | undefined;
}

export interface MemberState {
  readonly processes: Readonly<Record<Component, Process>>;
  readonly isDead: boolean;
  /** While it has yet to vote in etcd, what it waits for. */
  readonly joining: string | undefined;
  /** Why a process cannot be started. */
  readonly obstacle: Obstacle | undefined;
}

const LEAVING = 'its Machine is being deleted, so it does not join';

export type Tools = Pick<Environment, 'fetch' | 'clock'> & { readonly lookout: Lookout; readonly programs: Programs };

/** Takes the member's processes a step towards all four running. It never waits for one: a change wakes the key. */
export async function runMember(host: Host, plan: Plan, member: Member, tools: Tools): Promise<MemberState> {
  const { ctx, folder, boot } = host;
  const look = () => tools.lookout.look(ctx, folder, probesOf(member, tools.fetch));
  const { seat, joining } =
    plan.role === 'join' && !readProgress(folder).hasJoined ? await join(host, plan, member, tools) : {};
  if (joining && joining !== LEAVING) ctx.wakeAfter(500);

  let running: Partial<Record<Component, Running>> = await look();
  const progress = readProgress(folder);
  const before = (progress.boot === boot && progress.lives) || {};
  const wanted = COMPONENTS.slice(0, joining ? 1 : running['kube-apiserver']?.ready ? 4 : 2);
  const decision = decide(
    before,
    COMPONENTS.filter((name) => running[name]),
    wanted,
    ctx.now(),
  );
  // With neither a seat nor data, its etcd would found a cluster of its own.
  const mayStart = decision.is === 'alive' && (seat || !joining || hasEtcdData(member));
  const obstacle = mayStart ? await start(decision.start, host, { plan, member, seat }, tools.programs) : undefined;
  if (mayStart && !obstacle) {
    noteProgress(folder, { boot, lives: decision.lives });
    if (decision.due < Infinity) ctx.wakeAfter(Math.max(0, decision.due - ctx.now()));
    if (decision.start.length > 0) running = await look();
    // The lookout cannot tell of the end of a process that it never saw.
    if (decision.start.some((name) => !running[name])) ctx.wakeAfter(50);
  }
  const lives = mayStart && !obstacle ? decision.lives : before;
  const processes = forEachComponent((name) => ({
    pid: running[name]?.pid,
    ready: running[name]?.ready ?? false,
    life: lives[name],
  }));
  return { processes, isDead: decision.is === 'dead', joining, obstacle };
}

/** It gives what stands in the way, so that the state of the other processes is still reported. */
async function start(
  names: readonly Component[],
  { ctx, folder }: Host,
  { plan, member, seat }: { plan: Plan; member: Member; seat: Seat | undefined },
  programs: Programs,
): Promise<Obstacle | undefined> {
  try {
    for (const name of names) {
      const command = await programs.relocate(member.components[name], name, plan.version);
      ctx.signal.throwIfAborted();
      // Of two flags with one name, etcd takes the last.
      const args = name === 'etcd' && seat ? [...command.args, ...seat.flags] : command.args;
      await launch(folder, name, { ...command, args });
    }
    return undefined;
  } catch (error) {
    if (error instanceof Obstacle) return error;
    throw error;
  }
}

/** With a log, etcd knows its cluster. It may have a vote that the others need before they can answer. */
function hasEtcdData({ components: { etcd } }: Member): boolean {
  const [flag, given] = ['--data-dir=', etcd.args];
  return given.some((arg) => arg.startsWith(flag) && existsSync(joinPath(arg.slice(flag.length), 'member/wal')));
}

async function join(
  host: Host,
  plan: Plan,
  member: Member,
  { fetch, clock }: Tools,
): Promise<{ seat?: Seat; joining?: string }> {
  const { ctx, folder, address } = host;
  if (await host.isLeaving()) return { joining: LEAVING };
  const urls = await ctx.list(LocalMachine, {
    labels: { [CLUSTER_NAME]: host.clusterName },
    select: ({ metadata, status }) =>
      status?.processes?.some(({ name, ready }) => name === 'etcd' && ready)
        ? metadata.annotations?.[ETCD_ENDPOINT]
        : undefined,
  });
  const options = { fetch, clock, signal: ctx.signal, tls: credentials(member, 'etcd/ca', 'apiserver-etcd-client') };
  const isPeer = (url: string): boolean =>
    url !== etcdUrls(address).client && URL.canParse(url) && isLoopback(new URL(url).hostname);
  const peers = urls.flatMap((url) => (url && isPeer(url) ? etcdAt(url, options) : []));
  let seat: Seat | undefined;
  try {
    seat = await takeSeat(peers, plan.node.name, etcdUrls(address).peer);
    if (!pidsIn(folder).etcd) return { seat, joining: 'it starts as a learner' };
    // A host that is about to be killed must not get a vote.
    if (await host.isLeaving({ live: true })) return { joining: LEAVING };
    await seat.promote();
    noteProgress(folder, { hasJoined: true });
    return { seat };
  } catch (error) {
    ctx.signal.throwIfAborted();
    return { seat, joining: error instanceof Error ? error.message : String(error) };
  }
}
