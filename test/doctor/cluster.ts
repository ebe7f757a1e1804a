import { type ChildProcess, execFile, spawn } from 'node:child_process';
import { mkdtempSync, readFileSync, rmSync, writeFileSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { promisify } from 'node:util';
import { parse } from 'yaml';
import { asset, lacks, lacksControlPlane } from '../support/assets.ts';
import { EVENKEEL } from '../support/command.ts';
import { type ControlPlane, startControlPlane } from '../support/control-plane.ts';
import { call, kubeconfigFor } from '../support/server.ts';
import { crd } from './objects.ts';

export const lacksCluster = () => lacksControlPlane() || lacks(asset('kube-controller-manager'));

/** A real control plane with kube-controller-manager and an audit log, worked with kubectl. */
export class Cluster {
  readonly server: ControlPlane;
  readonly folder: string;
  readonly #children: ChildProcess[] = [];
  readonly #timers: NodeJS.Timeout[] = [];

  static async start(): Promise<Cluster> {
    const folder = mkdtempSync(join(tmpdir(), 'evenkeel-doctor-'));
    const rules = [{ level: 'Metadata', userGroups: ['system:serviceaccounts'] }];
    const policy = { apiVersion: 'audit.k8s.io/v1', kind: 'Policy', rules };
    writeFileSync(join(folder, 'policy'), JSON.stringify(policy));
    const flags = [`--audit-policy-file=${join(folder, 'policy')}`, `--audit-log-path=${join(folder, 'audit.log')}`];
    return new Cluster(await startControlPlane({ flags }), folder);
  }

  constructor(server: ControlPlane, folder: string) {
    this.server = server;
    this.folder = folder;
  }

  /** Installs the tests' CRDs and doctor's role, starts kube-controller-manager, and gives a kubeconfig with that role. */
  async prepare(): Promise<string> {
    await this.apply(
      crd('Gadget'),
      crd('Source', { status: { observedGeneration: -1 } }),
      crd('Part', { versions: ['v1', 'v2'] }),
    );
    await this.kubectl('wait --for=condition=Established crd --all');
    this.startControllerManager();
    await this.apply(await this.role());
    return this.account('doctor', 'evenkeel-doctor');
  }

  async role() {
    const command = [EVENKEEL, 'doctor', '--print-role', '--kubeconfig', this.server.kubeconfig];
    return parse((await promisify(execFile)(process.execPath, command)).stdout);
  }

  /** With all its usual controllers. It listens on nothing. */
  startControllerManager(): ChildProcess {
    const flags = [`--kubeconfig=${this.server.kubeconfig}`, '--secure-port=0'];
    const plugins = `--flex-volume-plugin-dir=${join(this.folder, 'plugins')}`;
    return this.run(asset('kube-controller-manager'), [...flags, plugins]);
  }

  /** Starts a program that is ended with the cluster. */
  run(program: string, args: readonly string[], env = {}): ChildProcess {
    const child = spawn(program, args, { env: { ...process.env, ...env }, stdio: ['pipe', 'ignore', 'ignore'] });
    child.stdin.on('error', () => undefined);
    this.#children.push(child);
    return child;
  }

  async kubectl(line: string, ...objects: object[]): Promise<string> {
    const run = promisify(execFile)(asset('kubectl'), [...this.#flags, ...line.split(' ')]);
    run.child.stdin.on('error', () => undefined).end(objects.map((object) => JSON.stringify(object)).join('\n'));
    return (await run).stdout;
  }

  apply(...objects: object[]): Promise<string> {
    return this.kubectl('apply --server-side --validate=false -f -', ...objects);
  }

  /** Keeps one kubectl creating or replacing the objects that `make` gives. It writes each as it arrives. */
  keepWriting(
    verb: 'create' | 'replace',
    manager: string,
    interval: number,
    make: (turn: number) => object | object[],
  ) {
    const flags = [...this.#flags, verb, `--field-manager=${manager}`, '--validate=false', '-f', '-'];
    const { stdin } = this.run(asset('kubectl'), flags);
    // It looks this far ahead to tell JSON from YAML.
    stdin.write(' '.repeat(4000));
    this.every(interval, (turn) => [make(turn)].flat().forEach((object) => stdin.write(`${JSON.stringify(object)}\n`)));
  }

  /** A turn is left out while the last is under way, so that a slow server is not buried. */
  every(interval: number, work: (turn: number) => unknown): void {
    let [turn, isBusy] = [0, false];
    const tick = async () => {
      if (isBusy) return;
      isBusy = true;
      await Promise.resolve(work(turn++)).catch(() => undefined);
      isBusy = false;
    };
    this.#timers.push(setInterval(() => void tick(), interval));
  }

  async call(method: string, path: string, body?: object) {
    return (await call(this.server, method, path, body)).body;
  }

  /** The path of a kubeconfig for a new service account, with this ClusterRole. */
  async account(name: string, role: string, namespace?: string): Promise<string> {
    await this.kubectl(`create serviceaccount ${name} -n kube-system`);
    const binding = namespace ? `rolebinding ${name} -n ${namespace}` : `clusterrolebinding ${name}`;
    await this.kubectl(`create ${binding} --clusterrole=${role} --serviceaccount=kube-system:${name}`);
    const token = (await this.kubectl(`create token ${name} -n kube-system`)).trim();
    writeFileSync(join(this.folder, name), kubeconfigFor({ ...this.server, token }));
    return join(this.folder, name);
  }

  /** What the server says that a service account has asked for. */
  requestsOf(name: string) {
    const lines = readFileSync(join(this.folder, 'audit.log'), 'utf8').trim().split('\n');
    const own = lines.filter((line) => line.includes(`"system:serviceaccount:kube-system:${name}"`));
    return own.map((line) => JSON.parse(line)).filter(({ stage }) => stage === 'RequestReceived');
  }

  stopWriting(): void {
    for (const timer of this.#timers.splice(0)) clearInterval(timer);
  }

  async stop(): Promise<void> {
    this.stopWriting();
    for (const child of this.#children) child.kill('SIGKILL');
    await this.server.stop();
    rmSync(this.folder, { recursive: true, force: true });
  }

  get #flags(): string[] {
    return [`--kubeconfig=${this.server.kubeconfig}`, `--cache-dir=${join(this.folder, 'cache')}`];
  }
}
