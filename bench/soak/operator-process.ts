import { type ChildProcess, spawn } from 'node:child_process';
import { once } from 'node:events';
import { appendFileSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { createInterface } from 'node:readline';
import type { Readable } from 'node:stream';
import { projectRoot } from '../../test/support/assets.ts';
import { kubeconfigFor } from '../../test/support/server.ts';
import type { Relay } from '../relay.ts';

/** What a process holds, after a full collection of its garbage. */
export interface Holdings {
  readonly heapMiB: number;
  readonly sockets: number;
  readonly watches: number;
}

/** `evenkeel run`, which reaches the API server through a relay of its own. */
export class OperatorProcess {
  readonly name: string;
  readonly relay: Relay;
  /** Its log lines that tell of a fault of its own, and its ends that we did not cause. */
  readonly complaints: string[] = [];
  logBytes = 0;
  readonly #args: readonly string[];
  readonly #log: string;
  #child: ChildProcess | undefined;

  constructor(name: string, args: readonly string[], relay: Relay, folder: string) {
    const kubeconfig = join(folder, `${name}.kubeconfig`);
    writeFileSync(kubeconfig, kubeconfigFor(relay.endpoint), { mode: 0o600 });
    this.name = name;
    this.relay = relay;
    this.#args = [...args, `--kubeconfig=${kubeconfig}`];
    this.#log = join(folder, `${name}.log`);
  }

  start(): void {
    const node = ['--expose-gc', '--import=./bench/soak/probe.mjs'];
    const child = spawn(process.execPath, [...node, 'dist/cli/main.js', 'run', ...this.#args], {
      cwd: projectRoot,
      stdio: ['ignore', 'ignore', 'pipe', 'ipc'],
    });
    this.#child = child;
    child.on('exit', (code) => this.#child === child && this.complaints.push(`it ended by itself, with ${code}`));
    createInterface(child.stderr as Readable).on('line', (line) => {
      this.logBytes += line.length;
      appendFileSync(this.#log, `${line}\n`);
      if (/"finding":"(?!failing)|nobody awaited it|^[^{]/.test(line)) this.complaints.push(line);
    });
  }

  async holdings(): Promise<Holdings> {
    const child = this.#child;
    if (!child?.connected) throw new Error(`${this.name} has ended`);
    child.send('holdings');
    return ((await once(child, 'message')) as [Holdings])[0];
  }

  async kill(): Promise<void> {
    const child = this.#child;
    this.#child = undefined;
    if (child?.kill('SIGKILL')) await once(child, 'exit');
  }
}
