import type { Environment } from 'evenkeel';
import { etcdAt } from '../../shared/etcd/index.ts';
import { CLUSTER_NAME } from '../../shared/provider/contract.ts';
import type { Member } from '../bootstrap/kubeadm.ts';
import { etcdUrls, isLoopback } from '../host/address.ts';
import type { Lookout, Running } from '../host/lookout.ts';
import { currentBoot, launch, pidsIn } from '../host/processes.ts';
import { LocalMachine } from '../kinds.ts';
import { type Component, COMPONENTS, ETCD_ENDPOINT, forEachComponent } from '../names.ts';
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
}

export type Tools = Pick<Environment, 'fetch' | 'clock'> & { readonly lookout: Lookout };

/** Takes the member's processes a step towards all four running. It never waits for one: a change wakes the key. */
export async function runMember(host: Host, plan: Plan, member: Member, tools: Tools): Promise<MemberState> {
  const { ctx, folder } = host;
  const look = () => tools.lookout.look(ctx, folder, probesOf(member, tools.fetch));
  const { seat, joining } =
    plan.role === 'join' && !readProgress(folder).hasJoined ? await join(host, plan, member, tools) : {};
  if (joining) ctx.wakeAfter(500);

  let running: Partial<Record<Component, Running>> = await look();
  const [progress, boot] = [readProgress(folder), currentBoot()];
  const before = (progress.boot === boot && progress.lives) || {};
  const wanted = COMPONENTS.slice(0, joining ? 1 : running['kube-apiserver']?.ready ? 4 : 2);
  const decision = decide(
    before,
    COMPONENTS.filter((name) => running[name]),
    wanted,
    ctx.now(),
  );
  // With no seat, its etcd would found a cluster of its own.
  const mayStart = decision.is === 'alive' && (seat || !joining);
  if (mayStart) {
    for (const name of decision.start) {
      const command = member.components[name];
      ctx.signal.throwIfAborted();
      // Of two flags with one name, etcd takes the last.
      await launch(
        folder,
        name,
        name === 'etcd' && seat ? { ...command, args: [...command.args, ...seat.flags] } : command,
      );
    }
    noteProgress(folder, { boot, lives: decision.lives });
    if (decision.due < Infinity) ctx.wakeAfter(Math.max(0, decision.due - ctx.now()));
    if (decision.start.length > 0) running = await look();
    // The lookout cannot tell of the end of a process that it never saw.
    if (decision.start.some((name) => !running[name])) ctx.wakeAfter(50);
  }
  const lives = mayStart ? decision.lives : before;
  const processes = forEachComponent((name) => ({
    pid: running[name]?.pid,
    ready: running[name]?.ready ?? false,
    life: lives[name],
  }));
  return { processes, isDead: decision.is === 'dead', joining };
}

async function join(
  host: Host,
  plan: Plan,
  member: Member,
  { fetch, clock }: Tools,
): Promise<{ seat?: Seat; joining?: string }> {
  const { ctx, folder, address } = host;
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
    await seat.promote();
    noteProgress(folder, { hasJoined: true });
    return { seat };
  } catch (error) {
    ctx.signal.throwIfAborted();
    return { seat, joining: error instanceof Error ? error.message : String(error) };
  }
}
