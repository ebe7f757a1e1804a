import { existsSync, mkdirSync, readdirSync } from 'node:fs';
import { rm } from 'node:fs/promises';
import { dirname, join } from 'node:path';
import type { Context, Frozen, KubeObject } from 'evenkeel';
import { Namespace } from 'evenkeel/kinds';
import { HostError } from '../host-error.ts';
import { openDataFolder } from './data-folder.ts';
import { readJson, writeJson } from './json-file.ts';
import { killAll } from './processes.ts';

/** The object that a host folder belongs to. Several management clusters may share a data folder. */
interface Owner {
  /** The UID of the management cluster's kube-system. */
  readonly management: string;
  readonly uid: string;
}

type HostObject = Frozen<KubeObject> & { readonly status?: { readonly folder?: string } };

const OWNER_FILE = 'owner.json';

/** The folders of LocalClusters and LocalMachines. Every file and every process of an object belongs to its folder. */
export class HostFolders {
  readonly #dataFolder: string;
  #root: string | undefined;

  constructor(dataFolder: string) {
    this.#dataFolder = dataFolder;
  }

  pathOf({ metadata }: Frozen<KubeObject>): string {
    return join(this.#open(), `${metadata.name.slice(0, 63)}_${metadata.uid}`);
  }

  async make(object: HostObject, ctx: Context): Promise<string> {
    this.#checkIsHere(object);
    const management = await ctx.need(Namespace, 'kube-system', { select: ({ metadata }) => metadata.uid });
    const folder = this.pathOf(object);
    mkdirSync(folder, { recursive: true, mode: 0o700 });
    writeJson(join(folder, OWNER_FILE), { management, uid: object.metadata.uid } satisfies Owner);
    return folder;
  }

  list(): (Owner & { readonly folder: string })[] {
    if (!existsSync(join(this.#dataFolder, 'hosts'))) return [];
    return readdirSync(this.#open()).flatMap((name) => {
      const folder = join(this.#open(), name);
      const owner = readJson<Owner>(join(folder, OWNER_FILE));
      return owner ? { ...owner, folder } : [];
    });
  }

  /** Ends the object's processes, and removes its files. Where no host was ever made, the data folder is not touched. */
  async removeOf(object: HostObject): Promise<void> {
    this.#checkIsHere(object);
    if (existsSync(join(this.#dataFolder, 'hosts'))) await removeHost(this.pathOf(object));
  }

  /**
   * Throws if the object's files are in another data folder. Otherwise the host would seem lost, and deleting it would
   * leave its processes running.
   */
  #checkIsHere(object: HostObject): void {
    const { folder } = object.status ?? {};
    if (!folder || !existsSync(join(folder, OWNER_FILE)) || folder === this.pathOf(object)) return;
    if (readJson<Owner>(join(folder, OWNER_FILE))?.uid !== object.metadata.uid) return;
    const problem = `its files are in another data folder; run the provider with localProvider.dataDir: ${dirname(dirname(folder))}`;
    throw new HostError('UnusableDataFolder', problem);
  }

  #open(): string {
    return (this.#root ??= join(openDataFolder(this.#dataFolder), 'hosts'));
  }
}

export async function removeHost(folder: string): Promise<void> {
  await killAll(folder);
  // A real worker's containers end a moment after its process.
  await rm(folder, { recursive: true, force: true, maxRetries: 10 });
}
