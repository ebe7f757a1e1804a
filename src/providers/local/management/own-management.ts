import { randomUUID } from 'node:crypto';
import { existsSync, mkdirSync, rmSync } from 'node:fs';
import { join, resolve } from 'node:path';
import { setTimeout as delay } from 'node:timers/promises';
import { makeMember, type Member, superAdminKubeconfig } from '../bootstrap/kubeadm.ts';
import { addressOf, API_PORT } from '../host/address.ts';
import { HostFolders, removeHost } from '../host/host-folders.ts';
import { readJson, writeJson } from '../host/json-file.ts';
import { lastError, rotate } from '../host/logs.ts';
import { type Command, launch, pidsIn } from '../host/processes.ts';
import { Programs } from '../host/programs.ts';
import { probesOf } from '../member/probes.ts';
import type { Fetch } from 'evenkeel';

export const OPERATORS = ['cluster-api', 'local-provider', 'garbage-collector'];
/** The built command, also when this module runs from its source. */
const EVENKEEL = resolve(import.meta.dirname, '../../../../dist/cli/main.js');
/** Nothing renews its certificates, so they last as long as their authority. */
const TEN_YEARS = '87600h';

/** The management cluster of a data folder: an etcd, a kube-apiserver, and one process with the operators. */
export class OwnManagement {
  readonly dataFolder: string;
  readonly folder: string;
  readonly kubeconfig: string;

  constructor(dataFolder: string) {
    this.dataFolder = dataFolder;
    this.folder = join(dataFolder, 'management');
    this.kubeconfig = superAdminKubeconfig(this.folder);
  }

  get exists(): boolean {
    return existsSync(this.#record);
  }

  /** Makes it if need be, and starts whichever of its processes does not run. */
  async start(fetch: Fetch, deadline: AbortSignal): Promise<void> {
    await this.#start(fetch, deadline).catch((error: unknown) => {
      const wayOut = `Its logs are in ${this.folder}. To give up all clusters in this data folder: evenkeel cluster purge`;
      throw new Error(`${error instanceof Error ? error.message : String(error)}\n${wayOut}`, { cause: error });
    });
  }

  /** Ends every process of the data folder, and removes every cluster in it. It needs no server. */
  async purge(): Promise<void> {
    await removeHost(this.folder);
    for (const { folder } of new HostFolders(this.dataFolder).list()) await removeHost(folder);
    rmSync(join(this.dataFolder, 'kubeconfigs'), { recursive: true, force: true });
  }

  async #start(fetch: Fetch, deadline: AbortSignal): Promise<void> {
    const member = readJson<Member>(this.#record) ?? (await this.#make(deadline));
    const [programs, version] = [
      new Programs(this.dataFolder),
      member.components['kube-apiserver'].image.split(':').at(-1) ?? '',
    ];

    const probes = probesOf(member, fetch);
    for (const name of ['etcd', 'kube-apiserver'] as const) {
      await this.#keepRunning(name, () => programs.relocate(member.components[name], name, version));
      while (!(await probes[name](deadline).catch(() => false))) {
        this.check(name);
        if (deadline.aborted)
          throw new Error(`the management cluster's ${name} is not ready: ${lastError(this.folder, name)}`);
        await delay(100);
      }
    }

    const config = join(this.folder, 'operators.json');
    writeJson(config, { localProvider: { dataDir: this.dataFolder } });
    const args = [EVENKEEL, 'run', ...OPERATORS, '--install-crds', '--kubeconfig', this.kubeconfig, '--config', config];
    await this.#keepRunning('operators', () => ({ program: process.execPath, args, env: Programs.environment() }));
  }

  /** Throws if one of its processes has ended. */
  check(...names: string[]): void {
    const running = pidsIn(this.folder);
    const ended = names.find((name) => !running[name]);
    if (ended)
      throw new Error(`the management cluster's process "${ended}" has ended: ${lastError(this.folder, ended)}`);
  }

  /** Ends its processes and removes its files, with any host of its own that is left. `uid` is that of its kube-system. */
  async remove(uid: string): Promise<void> {
    await removeHost(this.folder);
    for (const { folder, management } of new HostFolders(this.dataFolder).list())
      if (management === uid) await removeHost(folder);
  }

  get #record(): string {
    return join(this.folder, 'member.json');
  }

  async #keepRunning(name: string, command: () => Command | Promise<Command>): Promise<void> {
    rotate(this.folder, name);
    if (!pidsIn(this.folder)[name]) await launch(this.folder, name, await command());
  }

  async #make(signal: AbortSignal): Promise<Member> {
    const location = {
      folder: this.folder,
      address: addressOf(randomUUID()),
      release: await new Programs(this.dataFolder).find(),
    };
    const instructions = { role: 'init', node: { name: 'management', labels: {}, taints: [] }, skipped: [] } as const;
    const cluster = {
      clusterName: 'management',
      controlPlaneEndpoint: `${location.address}:${API_PORT}`,
      encryptionAlgorithm: 'ECDSA-P256',
      certificateValidityPeriod: TEN_YEARS,
    };
    mkdirSync(this.folder, { recursive: true, mode: 0o700 });
    const member = await makeMember(location, { instructions, cluster, files: new Map() }, signal);
    writeJson(this.#record, member);
    return member;
  }
}

/** Where `evenkeel cluster create` saves a cluster's kubeconfig. */
export function kubeconfigFile(dataFolder: string, namespace: string, name: string): string {
  return join(dataFolder, 'kubeconfigs', `${encodeURIComponent(name)}.${namespace}`);
}
