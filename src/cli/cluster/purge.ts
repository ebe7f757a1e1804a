import { existsSync } from 'node:fs';
import { UsageError } from '../../model/errors.ts';
import { dataFolderOf, openDataFolder, withLock, OwnManagement } from '../../providers/local/management/index.ts';

export interface PurgeFlags {
  readonly dataDir?: string;
  readonly yes?: boolean;
}

/** `evenkeel cluster purge`. */
export async function purge({ dataDir, yes }: PurgeFlags): Promise<void> {
  const path = dataFolderOf(dataDir);
  if (!existsSync(path)) throw new Error(`there is no data folder ${path}; name one with --data-dir`);
  if (!yes) throw new UsageError(`this destroys every cluster in ${path}, with its data; add --yes to go on`);
  const own = new OwnManagement(openDataFolder(path));
  await withLock(own.folder, AbortSignal.timeout(60_000), () => own.purge());
  process.stdout.write(`No cluster is left in ${own.dataFolder}.\n`);
}
