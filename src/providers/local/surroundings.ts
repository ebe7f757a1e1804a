import type { Environment } from 'evenkeel';
import { z } from 'zod';
import { dataFolderOf } from './host/data-folder.ts';
import { HostFolders } from './host/host-folders.ts';
import { Lookout } from './host/lookout.ts';
import { Programs } from './host/programs.ts';

const path = z.string().min(1);
/** The operators of one process share a config, so this one keeps to a section of its own. */
const Config = z.looseObject({
  localProvider: z.strictObject({ dataDir: path.optional(), programs: z.array(path).optional() }).optional(),
});

/** What the controllers have of this machine. Making it touches nothing. */
export interface Surroundings extends Pick<Environment, 'fetch' | 'clock'> {
  readonly dataFolder: string;
  readonly folders: HostFolders;
  readonly programs: Programs;
  readonly lookout: Lookout;
}

export function surroundingsOf(environment: Environment): Surroundings {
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
    lookout: new Lookout(environment),
  };
}
