import { type ChildProcess, spawn } from 'node:child_process';
import { once } from 'node:events';
import { mkdtempSync, rmSync } from 'node:fs';
import type { Server, Socket } from 'node:net';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { fileURLToPath } from 'node:url';
import { messageOf, UsageError } from '../../../model/errors.ts';
import type { Answer, Order } from './supervisor.ts';

const SUPERVISOR = fileURLToPath(new URL('supervisor.js', import.meta.url));
const UNSHARE = ['unshare', '--user', '--map-root-user', '--net', '--pid', '--fork', '--mount-proc', '--kill-child'];
/** `/run` has the sockets of Docker and of agents, and in a Pod the token of its account. */
const PREPARE = 'ip link set lo up && mount -t tmpfs tmpfs /run && exec "$@"';

interface Reply {
  readonly text: string | undefined;
  readonly handle: unknown;
}

function noSandbox(cause: string): UsageError {
  return new UsageError(
    `this machine cannot give the program a network of its own (${cause}). That needs Linux with user namespaces, ` +
      'and the programs unshare and ip. With --no-sandbox the check goes on, and the program can reach all that you can',
  );
}

/**
 * Where the program of one trial runs: a folder, and namespaces with no network but loopback and no other processes.
 * It serves one trial after another.
 */
export class Sandbox {
  readonly folder = mkdtempSync(join(tmpdir(), 'evenkeel-check-'));
  /** False if it has only the folder, and the program shares this machine's network. */
  readonly isIsolated: boolean;
  /** Gets what the program prints. */
  onOutput: (text: string) => void = () => undefined;
  readonly #child: ChildProcess;
  readonly #pending = new Map<number, { resolve: (reply: Reply) => void; reject: (error: Error) => void }>();
  readonly #closed: Promise<void>;
  #orders = 0;
  #complaint = '';
  #failure: Error | undefined;

  private constructor(isIsolated: boolean) {
    this.isIsolated = isIsolated;
    const supervisor = [process.execPath, SUPERVISOR, this.folder];
    const [file = '', ...args] = isIsolated ? [...UNSHARE, 'sh', '-c', PREPARE, 'sh', ...supervisor] : supervisor;
    const env = { PATH: `${process.env.PATH}:/usr/sbin:/sbin` };
    // Without namespaces, only the supervisor can end the program, so it must survive a signal to our process group.
    // With them it stays in our session, since Linux gives each session an equal share of the CPU.
    this.#child = spawn(file, args, { env, stdio: ['ignore', 'pipe', 'pipe', 'ipc'], detached: !isIsolated });
    this.#child.stdout?.setEncoding('utf8').on('data', (text: string) => this.onOutput(text));
    this.#child.stderr?.setEncoding('utf8').on('data', (text: string) => (this.#complaint ||= text.trim()));
    this.#child.on('message', ({ id, text, error }: Answer, handle) => {
      if (error === undefined) this.#pending.get(id)?.resolve({ text, handle });
      else this.#pending.get(id)?.reject(new Error(error));
      this.#pending.delete(id);
    });
    const errors = once(this.#child, 'exit').then(() => 'its process ended', messageOf);
    this.#closed = errors.then(async (cause) => {
      if (this.#child.stderr?.readable) await once(this.#child.stderr, 'close');
      this.#failure = new Error(this.#complaint || cause);
      for (const { reject } of this.#pending.values()) reject(this.#failure);
      rmSync(this.folder, { recursive: true, force: true });
    });
  }

  static async open(isIsolated: boolean): Promise<Sandbox> {
    const sandbox = new Sandbox(isIsolated);
    await sandbox.write({}).catch((error: unknown) => {
      throw isIsolated ? noSandbox(messageOf(error)) : error;
    });
    return sandbox;
  }

  /** The process of which the program is a descendant. */
  get pid(): number {
    return this.#child.pid ?? 0;
  }

  /** How many processes lie between `pid` and the program, `pid` included. */
  get depth(): number {
    return this.isIsolated ? 2 : 1;
  }

  /** Listens on the program's loopback. */
  async listen(port: number): Promise<Server> {
    return (await this.#send({ is: 'listen', port })).handle as Server;
  }

  /** Connects to the program's loopback. */
  async connect(port: number): Promise<Socket> {
    return (await this.#send({ is: 'connect', port })).handle as Socket;
  }

  /** Writes files, by their paths as the program sees them. */
  async write(files: Readonly<Record<string, string>>): Promise<void> {
    await this.#send({ is: 'write', files });
  }

  /** Runs the program to its end, and says how it ended. */
  async run(file: string, args: readonly string[], env: NodeJS.ProcessEnv): Promise<string> {
    return (await this.#send({ is: 'run', file, args, env })).text ?? '';
  }

  /** Kills the program and all that it has started. */
  kill(): void {
    this.#send({ is: 'kill' }).catch(() => undefined);
  }

  close(): Promise<void> {
    if (this.#child.connected) this.#child.disconnect();
    return this.#closed;
  }

  #send(order: Order): Promise<Reply> {
    return new Promise((resolve, reject) => {
      if (this.#failure) return reject(this.#failure);
      this.#pending.set(this.#orders, { resolve, reject });
      // If the message cannot be sent, the process is ending, and that rejects all that is pending.
      this.#child.send?.({ id: this.#orders++, order }, () => undefined);
    });
  }
}
