import { execFile } from 'node:child_process';
import { existsSync, readdirSync, statSync } from 'node:fs';
import { delimiter, isAbsolute, join, resolve } from 'node:path';
import { promisify } from 'node:util';
import { compareVersions } from '../../../cluster-api/api/version.ts';
import { HostError } from '../host-error.ts';
import { type Component, COMPONENTS, forEachComponent } from '../names.ts';
import { PROGRAMS } from './data-folder.ts';
import type { Command } from './processes.ts';

/** The programs of one Kubernetes version, by their paths. */
export interface Release {
  readonly version: string;
  readonly etcdVersion: string;
  readonly paths: Readonly<Record<Component | 'kubeadm', string>>;
}

const KUBERNETES = ['kubeadm', ...COMPONENTS.filter((name) => name !== 'etcd')];
const SUGGESTED = 'v1.34.3';
/** The oldest that is tested. 3.4.9 lacks a flag that kubeadm sets. */
const OLDEST_ETCD = '3.4.16';

function foldersInEnvironment(): string[] | undefined {
  const folders = process.env.EVENKEEL_PROGRAMS?.split(delimiter).filter(Boolean);
  return folders?.map((folder) => resolve(folder));
}

function binFoldersIn(parent: string): string[] {
  return existsSync(parent) ? readdirSync(parent).map((name) => join(parent, name, 'bin')) : [];
}

/** Finds installed programs. It looks afresh each time, so that what is installed later is found. */
export class Programs {
  readonly #dataFolder: string;
  readonly #folders: readonly string[] | undefined;
  readonly #versions = new Map<string, string>();

  /** `folders` take the place of the usual ones. */
  constructor(dataFolder: string, folders = foldersInEnvironment()) {
    this.#dataFolder = dataFolder;
    this.#folders = folders?.map((folder) => resolve(folder));
  }

  /** The variables by which another process, in another working folder, finds the same programs. */
  static environment(): Record<string, string> {
    const { KUBEBUILDER_ASSETS = '', PATH = '' } = process.env;
    const folders = foldersInEnvironment();
    return { KUBEBUILDER_ASSETS, PATH, ...(folders && { EVENKEEL_PROGRAMS: folders.join(delimiter) }) };
  }

  /** `wanted` is a whole version, or a minor one for its newest patch. The default is the newest of all. */
  async find(wanted?: string): Promise<Release> {
    const version = wanted?.replace(/^v?/, 'v');
    const folders = this.#places();
    const installed = [];
    for (const folder of folders.filter((each) => KUBERNETES.every((name) => existsSync(join(each, name)))))
      installed.push({ folder, version: await this.#versionOf(join(folder, 'kubeadm'), ['version', '-o', 'short']) });
    const [chosen] = installed
      .filter((each) => version === undefined || `${each.version}.`.startsWith(`${version}.`))
      .toSorted((a, b) => compareVersions(b.version, a.version));
    const others = [...new Set(installed.map((each) => each.version))].join(', ');
    if (!chosen) {
      const what = version === undefined ? 'Kubernetes' : `Kubernetes ${version}`;
      throw this.#missing(`${what} is not installed${others && ` (there is ${others})`}`, version ?? SUGGESTED);
    }
    // Prefer an etcd that was installed with a Kubernetes release. Any other may be so new that the next upgrade would
    // downgrade it.
    const preferred = [chosen, ...installed].map(({ folder }) => folder);
    const etcd = await this.#etcdIn([...preferred, ...folders], chosen.version);
    return {
      version: chosen.version,
      etcdVersion: etcd.version,
      paths: {
        ...forEachComponent((name) => join(chosen.folder, name)),
        kubeadm: join(chosen.folder, 'kubeadm'),
        etcd: etcd.path,
      },
    };
  }

  /** The same command, with its program found again if that is no longer where it was. */
  async relocate(command: Command, name: Component, version: string): Promise<Command> {
    return existsSync(command.program) ? command : { ...command, program: (await this.find(version)).paths[name] };
  }

  /** Returns the first etcd in these folders that is new enough. */
  async #etcdIn(folders: readonly string[], kubernetes: string): Promise<{ path: string; version: string }> {
    const tooOld = [];
    for (const path of new Set(folders.map((folder) => join(folder, 'etcd')).filter((each) => existsSync(each)))) {
      const version = await this.#versionOf(path, ['--version']);
      if (compareVersions(version, OLDEST_ETCD) >= 0) return { path, version };
      tooOld.push(`${path} is ${version}`);
    }
    if (tooOld.length === 0) throw this.#missing('etcd is not installed', kubernetes);
    throw this.#missing(`etcd ${OLDEST_ETCD} or later is not installed (${tooOld.join(', ')})`, kubernetes);
  }

  #places(): readonly string[] {
    const installed = binFoldersIn(join(this.#dataFolder, PROGRAMS));
    if (this.#folders) return [...this.#folders, ...installed];
    const { KUBEBUILDER_ASSETS: assets = '', PATH: path = '' } = process.env;
    const inClone = binFoldersIn(resolve(import.meta.dirname, '../../../../.assets'));
    return [...installed, assets, ...inClone, ...path.split(delimiter)].filter((folder) => isAbsolute(folder));
  }

  #missing(problem: string, version: string): HostError {
    const prefix = `'${join(this.#dataFolder, PROGRAMS, version).replaceAll("'", String.raw`'\''`)}'`;
    const command = `micromamba create -y -p ${prefix} -c conda-forge kubernetes-server=${version.slice(1)} etcd`;
    const other = `or name in EVENKEEL_PROGRAMS a folder with etcd, ${KUBERNETES.join(', ')}`;
    return new HostError('ProgramsMissing', `${problem}; install it with "${command}", ${other}`);
  }

  async #versionOf(program: string, args: readonly string[]): Promise<string> {
    const key = `${program} ${statSync(program).ctimeMs}`;
    const known = this.#versions.get(key);
    if (known) return known;
    const { stdout } = await promisify(execFile)(program, args, { env: {}, timeout: 30_000 }).catch(() => ({
      stdout: '',
    }));
    const [version] = /v?\d+\.\d+\.\d+\S*/.exec(stdout) ?? [];
    if (!version)
      throw new HostError('ProgramsMissing', `${program} does not tell its version; install it again, or remove it`);
    this.#versions.set(key, version);
    return version;
  }
}
