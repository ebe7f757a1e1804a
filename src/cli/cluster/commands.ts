import type { Command } from 'commander';
import type { CreateFlags } from './create.ts';
import type { DescribeFlags } from './describe.ts';
import type { KubeconfigFlags } from './kubeconfig.ts';
import type { ClusterFlags } from './management.ts';
import type { PurgeFlags } from './purge.ts';

/** How the program reads the values of flags. */
interface Parsers {
  readonly once: (value: string, earlier: string | undefined) => string;
  readonly wholeFrom: (least: number) => (text: string, earlier: number | undefined) => number;
  readonly duration: (text: string) => number;
}

const DATA_DIR = 'where the clusters are kept (default: $EVENKEEL_DATA_DIR, or ~/.local/share/evenkeel)';

/** Adds `evenkeel cluster`. Each of its commands is loaded only when it is used. */
export function addClusterCommands(program: Command, { once, wholeFrom, duration }: Parsers): void {
  const cluster = program
    .command('cluster')
    .description('make real Kubernetes clusters from processes on this machine');
  const command = (usage: string, description: string, timeout: string): Command =>
    cluster
      .command(usage)
      .description(description)
      .option('--data-dir <folder>', DATA_DIR, once)
      .option('--kubeconfig <file>', "a management cluster of your own (default: the data folder's)", once)
      .option('--context <name>', 'the same, by its context', once)
      .option('-n, --namespace <name>', "the Cluster's namespace (default: default, or the context's)", once)
      .option('--timeout <duration>', `how long to wait (default: ${timeout})`, duration);

  command('create <name>', 'make a cluster, and wait until it is ready', '5m')
    .option('--members <number>', 'how many control-plane members; an odd number (default: 1)', wholeFrom(1))
    .option('--workers <number>', 'how many workers; they are stand-ins, which run no Pods (default: 0)', wholeFrom(0))
    .option('--real-workers', 'make the workers kubelets, which do run Pods, and by default have one; it needs root')
    .option('--kubernetes-version <version>', 'such as 1.34 or v1.34.3 (default: the newest installed)', once)
    .action(async (name: string, flags: CreateFlags) => (await import('./create.ts')).create(name, flags));

  command('describe [name]', "show a cluster's objects and their conditions, or those of all clusters", '1m')
    .option('--all-conditions', 'also show the conditions that are as they should be')
    .action(async (name: string | undefined, flags: DescribeFlags) =>
      (await import('./describe.ts')).describe(name, flags),
    );

  command('kubeconfig [name]', "print a cluster's kubeconfig", '1m')
    .option('--management', "print that of the data folder's management cluster")
    .action(async (name: string | undefined, flags: KubeconfigFlags) =>
      (await import('./kubeconfig.ts')).kubeconfig(name, flags),
    );

  command('delete <name>', 'delete a cluster with its processes and files, and wait until it is gone', '5m').action(
    async (name: string, flags: ClusterFlags) => (await import('./delete.ts')).remove(name, flags),
  );

  cluster
    .command('purge')
    .description('destroy all clusters in the data folder, even if its management cluster cannot start')
    .option('--data-dir <folder>', DATA_DIR, once)
    .option('--yes', 'confirm that their data is to be lost')
    .action(async (flags: PurgeFlags) => (await import('./purge.ts')).purge(flags));
}
