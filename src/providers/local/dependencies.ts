import type { Context, Environment, Frozen, KubeObject } from 'evenkeel';
import { waitWhilePaused } from 'evenkeel/cluster-api/provider';
import { z } from 'zod';
import { SHOW_HOST_ERRORS } from './host-error.ts';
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
export type Dependencies = Readonly<ReturnType<typeof createDependencies>>;

export function createDependencies(environment: Environment) {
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

/** The options of a controller whose objects have a folder and processes. It removes both when an object is deleted. */
export function hostControllerOptions<T extends Frozen<KubeObject>>(
  deps: Dependencies,
  reconcile: (object: T, ctx: Context<T>, deps: Dependencies) => Promise<void>,
) {
  return {
    // Otherwise a hung run could start a process while `finalize` is killing them. Runs do not hang here, since every
    // wait takes the run's signal.
    overlap: 'never' as const,
    reconcile: (object: T, ctx: Context<T>) => ctx.step(SHOW_HOST_ERRORS, () => reconcile(object, ctx, deps)),
    async finalize(object: T, ctx: Context<T>): Promise<'done'> {
      await waitWhilePaused(object, ctx);
      await ctx.step(SHOW_HOST_ERRORS, () => deps.folders.removeOf(object));
      return 'done';
    },
  };
}
