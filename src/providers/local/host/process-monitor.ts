import { type Context, createTrigger, type Environment } from 'evenkeel';
import { rotate } from './logs.ts';
import { type Pids, pidsIn, scan } from './processes.ts';

/** Asks a process whether it is ready. */
export type Probe = (signal: AbortSignal) => Promise<boolean>;

/** A process that runs. */
export interface Running {
  readonly pid: number;
  readonly ready: boolean;
}

interface Watched {
  readonly pid: number;
  ready: boolean;
  failures: number;
  /** When it is next probed; never while a probe is under way. */
  due: number;
}

interface Host {
  probes: Readonly<Record<string, Probe>>;
  readonly processes: Map<string, Watched>;
}

const SCAN_INTERVAL = 250;
/** A host whose processes are all ready is looked at less often. */
const READY_SCAN_INTERVAL = 1000;
const PROBE_TIMEOUT = 3000;
/** As with a kubelet, this many probes must fail in a row, so that readiness does not flap on a busy machine. */
const FAILURES = 3;

/** Watches the hosts' processes, and wakes a host's key when one of them ends, or becomes ready or unready. */
export class ProcessMonitor {
  readonly #hosts = new Map<string, Host>();
  readonly #trigger = createTrigger();
  readonly #environment: Pick<Environment, 'clock' | 'signal'>;
  #next: { readonly at: number; readonly cancel: () => void } | undefined;

  constructor(environment: Pick<Environment, 'clock' | 'signal'>) {
    this.#environment = environment;
    environment.signal.addEventListener('abort', () => this.#next?.cancel());
  }

  /**
   * Returns the running processes among those that `probes` names, and wakes the key when they change. A new process is
   * probed first.
   */
  async processesOf(
    ctx: Pick<Context, 'track'>,
    folder: string,
    probes: Host['probes'],
  ): Promise<Record<string, Running>> {
    ctx.track(this.#trigger, folder);
    const host = this.#hosts.get(folder) ?? { probes, processes: new Map<string, Watched>() };
    this.#hosts.set(folder, Object.assign(host, { probes }));
    const known = new Set(host.processes.values());
    this.#take(host, pidsIn(folder));
    const fresh = [...host.processes].filter(([, each]) => !known.has(each));
    await Promise.all(fresh.map(([name, each]) => this.#probe(host, name, each)));
    this.#schedule();
    return Object.fromEntries([...host.processes].map(([name, { pid, ready }]) => [name, { pid, ready }]));
  }

  /** Updates a host's processes from a scan. Returns whether one has started or ended. */
  #take({ probes, processes }: Host, pids: Pids): boolean {
    const changed = Object.keys(probes).filter((name) => processes.get(name)?.pid !== pids[name]);
    for (const name of changed) {
      const pid = pids[name];
      if (pid === undefined) processes.delete(name);
      else processes.set(name, { pid, ready: false, failures: 0, due: 0 });
    }
    return changed.length > 0;
  }

  /** Probes a process. Returns whether its readiness has changed. */
  async #probe(host: Host, name: string, watched: Watched): Promise<boolean> {
    const { clock } = this.#environment;
    const [was, limit] = [watched.ready, new AbortController()];
    watched.due = Infinity;
    const cancel = clock.after(PROBE_TIMEOUT, () => limit.abort());
    const passed = await host.probes[name]?.(limit.signal).catch(() => false);
    cancel();
    watched.failures = passed ? 0 : watched.failures + 1;
    watched.ready = passed || (was && watched.failures < FAILURES);
    watched.due = clock.now() + (watched.ready ? READY_SCAN_INTERVAL : 0);
    return watched.ready !== was;
  }

  #schedule(): void {
    const { clock, signal } = this.#environment;
    if (this.#hosts.size === 0 || signal.aborted) return;
    const areAllReady = [...this.#hosts.values()].every(({ processes }) =>
      [...processes.values()].every(({ ready }) => ready),
    );
    const wait = areAllReady ? READY_SCAN_INTERVAL : SCAN_INTERVAL;
    if (this.#next && this.#next.at <= clock.now() + wait) return;
    this.#next?.cancel();
    this.#next = { at: clock.now() + wait, cancel: clock.after(wait, () => this.#round()) };
  }

  #round(): void {
    this.#next = undefined;
    const found = scan((folder) => this.#hosts.has(folder));
    for (const [folder, host] of this.#hosts) {
      if (this.#take(host, pidsIn(folder, found))) this.#trigger.notify(folder);
      // Stop monitoring a host without processes. The run that starts one registers the host again.
      if (host.processes.size === 0) this.#hosts.delete(folder);
      for (const [name, watched] of host.processes) {
        if (watched.due > this.#environment.clock.now()) continue;
        void this.#probe(host, name, watched).then((hasChanged) => {
          if (hasChanged) this.#trigger.notify(folder);
          rotate(folder, name);
        });
      }
    }
    this.#schedule();
  }
}
