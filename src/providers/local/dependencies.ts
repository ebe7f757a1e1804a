import type { Environment } from 'evenkeel';
import { z } from 'zod';
import { dataFolderOf } from './host/data-folder.ts';
import { HostFolders } from './host/host-folders.ts';
import { ProcessMonitor } from './host/process-monitor.ts';
import { Programs } from './host/programs.ts';

const path = z.string().min(1);
/** The operators of one process share a config, so this one keeps to a section of its own. */
const Config = z.looseObject({
  localProvider: z.strictObject({ dataDir: path.optional(), programs: z.array(path).optional() }).optional(),
});

/** The controllers' access to this machine. Creating it has no side effects. */
export interface Dependencies extends Pick<Environment, 'fetch' | 'clock'> {
  readonly dataFolder: string;
  readonly folders: HostFolders;
  readonly programs: Programs;
  readonly monitor: ProcessMonitor;
}

export function createDependencies(environment: Environment): Dependencies {
  const parsed = Config.safeParse(environment.config ?? {});
  if (!parsed.success) throw new Error(`the config of local-provider is invalid: ${z.prettifyError(parsed.error)}`);
  const { dataDir, programs } = parsed.data.localProvider ?? {};
  const dataFolder = dataFolderOf(dataDir);
  return {
    dataFolder,
    fetch: environment.fetch,
    clock: environment.clock,
    folders: new HostFolders(dataFolder),
    programs: new Programs(dataFolder, programs),
    monitor: new ProcessMonitor(environment),
  };
}
