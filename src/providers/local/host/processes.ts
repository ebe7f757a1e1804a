import { type ChildProcess, spawn } from 'node:child_process';
import { once } from 'node:events';
import { closeSync, openSync, readdirSync, readFileSync, statSync } from 'node:fs';
import { basename, dirname, join } from 'node:path';
import { setTimeout as delay } from 'node:timers/promises';
import { HostError } from '../host-error.ts';
import { logOf } from './logs.ts';

// A process is started with FOLDER/NAME as its argv[0], and is recognized by that alone. No pid is stored, so one that
// has been reused cannot be mistaken for ours, and a crash just after a start cannot lose a process.

/** A program with its arguments. */
export interface Command {
  readonly program: string;
  readonly args: readonly string[];
  /** The default is the host's folder. */
  readonly cwd?: string;
  /** Nothing is inherited: a proxy or an ETCD_ variable would change what the program does. */
  readonly env?: Readonly<Record<string, string>>;
}

/** The pids of a host's processes, by name. */
export type Pids = Readonly<Record<string, number>>;

export interface FoundProcess {
  readonly pid: number;
  readonly folder: string;
  readonly name: string;
}

function readProc(path: string): string {
  try {
    return readFileSync(`/proc/${path}`, 'utf8');
  } catch {
    return '';
  }
}

/** The fields of /proc/PID/stat after the name, which may hold spaces; the first is the state. */
function statOf(pid: number): string[] {
  const stat = readProc(`${pid}/stat`);
  return stat.slice(stat.lastIndexOf(')') + 2).split(' ');
}

/** A process that has ended has no command line, even before it is reaped. */
function titleOf(pid: number): string {
  return readProc(`${pid}/cmdline`).split('\0', 1)[0] ?? '';
}

/** The running processes of this user that belong to a folder which `isWanted`. */
export function scan(isWanted: (folder: string) => boolean): FoundProcess[] {
  return readdirSync('/proc').flatMap((entry) => {
    const pid = Number(entry);
    const title = pid > 0 ? titleOf(pid) : '';
    if (!title || !isWanted(dirname(title))) return [];
    const isOurs = statSync(`/proc/${pid}`, { throwIfNoEntry: false })?.uid === process.geteuid?.();
    return isOurs ? { pid, folder: dirname(title), name: basename(title) } : [];
  });
}

export function pidsIn(folder: string, among = scan((each) => each === folder)): Pids {
  return Object.fromEntries(among.filter((each) => each.folder === folder).map(({ name, pid }) => [name, pid]));
}

/** Starts a process that outlives ours, with its output appended to its log. It resolves once the process can be found. */
export async function launch(folder: string, name: string, command: Command): Promise<ChildProcess> {
  const { program, args, cwd = folder, env } = command;
  const log = openSync(logOf(folder, name), 'a', 0o600);
  try {
    const child = spawn(program, args, {
      argv0: join(folder, name),
      cwd,
      env: { PATH: '', HOME: folder, TMPDIR: folder, ...env },
      detached: true,
      stdio: ['ignore', log, log],
    });
    child.unref();
    await once(child, 'spawn');
    while (child.exitCode === null && child.signalCode === null && !titleOf(child.pid ?? 0)) await delay(2);
    return child;
  } catch (error) {
    throw new HostError(
      'CannotStart',
      `cannot start ${program}: ${error instanceof Error ? error.message : 'it failed'}`,
    );
  } finally {
    closeSync(log);
  }
}

/** Kills a host's processes, or those of one name, and waits until they are gone. SIGKILL also ends a frozen one. */
export async function killAll(folder: string, name?: string): Promise<void> {
  const toKill = scan((each) => each === folder).filter((each) => name === undefined || each.name === name);
  for (const { pid } of toKill) {
    try {
      process.kill(pid, 'SIGKILL');
    } catch {
      // It has ended by itself.
    }
  }
  for (let waited = 0; toKill.some(({ pid }) => !['', 'Z', 'X'].includes(statOf(pid)[0] ?? '')); waited += 10) {
    if (waited > 20_000) throw new Error(`the processes of ${folder} do not end, though they were killed`);
    await delay(10);
  }
}

/** An ID of the current boot. It changes at a reboot, or when our container restarts. */
export function currentBoot(): string {
  return `${readProc('sys/kernel/random/boot_id').trim()}/${statOf(1)[19] ?? ''}`;
}
