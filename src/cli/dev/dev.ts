import { Embedded } from '../../embedded/cluster.ts';
import { escapeControlCharacters } from '../../manager/log-sink.ts';
import { bindAddress } from '../../manager/serving/listen.ts';
import { namespacesOf } from '../../manager/start.ts';
import { messageOf, UsageError } from '../../model/errors.ts';
import { BUILT_IN, checkConfigIsRead, COLLECTOR } from '../built-in-operators.ts';
import { checkIsModule } from '../load-operator.ts';
import { readConfig, readManifests } from '../manifests/read.ts';
import { filesOf } from '../manifests/sources.ts';
import type { RunFlags } from '../run.ts';
import { termination } from '../signals.ts';
import { kubectlCommand } from '../summary.ts';
import { findImports } from './imports.ts';
import { type Inputs, Reloader } from './reloader.ts';
import { WatchedFiles } from './watched-files.ts';

export type DevFlags = Pick<
  RunFlags,
  'filename' | 'config' | 'namespace' | 'standIns' | 'writeKubeconfig' | 'debugBindAddress' | 'logLevel' | 'logFormat'
>;

const say = (text: string): void => void process.stdout.write(`${escapeControlCharacters(text)}\n`);
const complain = (text: string): void => void process.stderr.write(`evenkeel: ${escapeControlCharacters(text)}\n`);

/** `evenkeel dev`. It ends only at a signal, or if the command line is wrong. */
export async function dev(modules: readonly string[], flags: DevFlags): Promise<void> {
  const { namespace, standIns, writeKubeconfig, logLevel, debugBindAddress = ':0' } = flags;
  // The operator's thread cannot tell whether there is a terminal.
  const { logFormat = process.stderr.isTTY ? 'text' : 'json' } = flags;
  await checkFlags(modules, flags);
  const { signal, listen } = termination();
  listen();

  const garbageCollector = !modules.includes(COLLECTOR);
  const embedded = await Embedded.open({
    standIns,
    garbageCollector,
    logFormat,
    logLevel: logLevel === 'info' ? undefined : logLevel,
  });
  const options = {
    namespace,
    logLevel,
    logFormat,
    debugBindAddress,
    installCrds: true,
    isInstallImplied: true,
    allowCrdNarrowing: true,
    recordsRelease: false,
  };
  const reloader = new Reloader(embedded.server, options, (reason) =>
    complain(`${reason}; nothing runs until the next save`),
  );
  try {
    for (let hasStarted = false; !signal.aborted;) {
      const [files, outdated, began] = [new WatchedFiles(), new AbortController(), performance.now()];
      // A save also ends a reload that hangs.
      const saved = files.changed(signal).then(() => outdated.abort());
      try {
        await reloader.reload(await readInputs(modules, flags, files), outdated.signal);
      } catch (error) {
        const state = reloader.isRunning ? 'the last good version goes on running' : 'nothing runs until the next save';
        if (!outdated.signal.aborted) complain(`${messageOf(error)}; ${state}`);
        await saved;
        continue;
      }
      if (hasStarted) say(`Reloaded in ${Math.round(performance.now() - began)} ms`);
      else {
        if (writeKubeconfig) await (await embedded.serve()).writeKubeconfig(writeKubeconfig);
        say(`Running on the embedded server. Each save reloads it, and Ctrl-C ends it.`);
        if (reloader.url) say(`  The live page: ${reloader.url}`);
        if (writeKubeconfig) say(`  Its objects: ${kubectlCommand(writeKubeconfig, reloader.plurals)}`);
      }
      hasStarted = true;
      await saved;
    }
  } finally {
    await reloader.close();
    await embedded.stop();
  }
}

/** Refuses what no save could mend. */
async function checkFlags(
  modules: readonly string[],
  { filename = [], config, namespace, debugBindAddress }: DevFlags,
): Promise<void> {
  for (const module of modules) if (!BUILT_IN.has(module)) checkIsModule(module);
  if (filename.includes('-')) throw new UsageError('dev reads -f again at each save, so it cannot be -; name a file');
  namespacesOf(namespace);
  bindAddress('--debug-bind-address', debugBindAddress);
  await readManifests(filename, process.stdin);
  if (config === undefined) return;
  checkConfigIsRead(modules);
  await readConfig(config);
}

/** Reads all but the modules, and adds every file to `files`. */
async function readInputs(
  modules: readonly string[],
  { filename = [], config }: DevFlags,
  files: WatchedFiles,
): Promise<Inputs> {
  const own = modules.filter((module) => !BUILT_IN.has(module));
  // A lockfile changes when a missing package is installed.
  const lockfiles = ['package-lock.json', 'pnpm-lock.yaml', 'yarn.lock'];
  for (const file of [...own, ...filename, ...(config === undefined ? [] : [config]), ...lockfiles]) files.add(file);
  if (own.length > 0) await findImports(own, (file) => files.add(file));
  for (const source of filename) for (const file of await filesOf(source)) files.add(file);
  const documents = await readManifests(filename, process.stdin);
  return {
    modules,
    config: config === undefined ? undefined : await readConfig(config),
    objects: documents.map(({ object, file, line }) => ({ object, origin: `${file}:${line}` })),
  };
}
