import { randomUUID } from 'node:crypto';
import { existsSync, mkdirSync, rmSync } from 'node:fs';
import { join, resolve } from 'node:path';
import { setTimeout as delay } from 'node:timers/promises';
import { createFetch } from '../../client/node/outside-fetch.ts';
import { messageOf } from '../../model/errors.ts';
import { makeMember, type Member, superAdminKubeconfig } from '../../providers/local/bootstrap/kubeadm.ts';
import { addressOf, API_PORT } from '../../providers/local/host/address.ts';
import { HostFolders, removeHost } from '../../providers/local/host/host-folders.ts';
import { readJson, writeJson } from '../../providers/local/host/json-file.ts';
import { lastWords, rotate } from '../../providers/local/host/logs.ts';
import { type Command, launch, pidsIn } from '../../providers/local/host/processes.ts';
import { Programs } from '../../providers/local/host/programs.ts';
import { probesOf } from '../../providers/local/member/probes.ts';

export const OPERATORS = ['cluster-api', 'local-provider', 'garbage-collector'];
/** The built command, also when this module runs from its source. */
const EVENKEEL = resolve(import.meta.dirname, '../../../dist/cli/main.js');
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
  async start(deadline: AbortSignal): Promise<void> {
    await this.#start(deadline).catch((error: unknown) => {
      const wayOut = `Its logs are in ${this.folder}. To give up all clusters in this data folder: evenkeel cluster purge`;
      throw new Error(`${messageOf(error)}\n${wayOut}`, { cause: error });
    });
  }

  /** Ends every process of the data folder, and removes every cluster in it. It needs no server. */
  async purge(): Promise<void> {
    await removeHost(this.folder);
    for (const { folder } of new HostFolders(this.dataFolder).list()) await removeHost(folder);
    rmSync(join(this.dataFolder, 'kubeconfigs'), { recursive: true, force: true });
  }

  async #start(deadline: AbortSignal): Promise<void> {
    const member = readJson<Member>(this.#record) ?? (await this.#make(deadline));
    const [programs, version] = [
      new Programs(this.dataFolder),
      member.components['kube-apiserver'].image.split(':').at(-1) ?? '',
    ];
    const { fetch, close } = createFetch();
    try {
      const probes = probesOf(member, fetch);
      for (const name of ['etcd', 'kube-apiserver'] as const) {
        await this.#keepRunning(name, () => programs.relocate(member.components[name], name, version));
        while (!(await probes[name](deadline).catch(() => false))) {
          this.check(name);
          if (deadline.aborted)
            throw new Error(`the management cluster's ${name} is not ready: ${lastWords(this.folder, name)}`);
          await delay(100);
        }
      }
    } finally {
      await close();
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
      throw new Error(`the management cluster's process "${ended}" has ended: ${lastWords(this.folder, ended)}`);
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
    const site = {
      folder: this.folder,
      address: addressOf(randomUUID()),
      release: await new Programs(this.dataFolder).find(),
    };
    const instructions = { role: 'init', node: { name: 'management', labels: {}, taints: [] }, skipped: [] } as const;
    const cluster = {
      clusterName: 'management',
      controlPlaneEndpoint: `${site.address}:${API_PORT}`,
      encryptionAlgorithm: 'ECDSA-P256',
      certificateValidityPeriod: TEN_YEARS,
    };
    mkdirSync(this.folder, { recursive: true, mode: 0o700 });
    const member = await makeMember(site, { instructions, cluster, files: new Map() }, signal);
    writeJson(this.#record, member);
    return member;
  }
}
