import { type Command, Option } from 'commander';
import { duration, once, repeated, wholeFrom } from '../flag-values.ts';
import type { CreateFlags } from './create.ts';
import type { DescribeFlags } from './describe.ts';
import type { GenerateFlags } from './generate.ts';
import type { KubeconfigFlags } from './kubeconfig.ts';
import type { ClusterFlags } from './management.ts';
import type { MoveFlags } from './move.ts';
import type { PlanFlags } from './plan.ts';
import type { PurgeFlags } from './purge.ts';
import type { TakeoverFlags } from './takeover.ts';

const FROM = 'a cluster template: a file, a URL or -';
const VARIABLES = "a YAML file with the template's variables (default: clusterctl's configuration)";
const DATA_DIR = 'where the clusters are kept (default: $EVENKEEL_DATA_DIR, or ~/.local/share/evenkeel)';

/** Adds `evenkeel cluster`. Each of its commands is loaded only when it is used. */
export function addClusterCommands(program: Command): void {
  const cluster = program.command('cluster').description('make, show and move Cluster API clusters');
  const command = (usage: string, description: string, timeout: string): Command =>
    cluster
      .command(usage)
      .description(description)
      .option('--data-dir <folder>', DATA_DIR, once)
      .option('--kubeconfig <file>', "a management cluster of your own (default: the data folder's)", once)
      .option('--context <name>', 'the same, by its context', once)
      .option('-n, --namespace <name>', "the Cluster's namespace (default: default, or the context's)", once)
      .option('--timeout <duration>', `how long to wait (default: ${timeout})`, duration);

  command('create <name>', 'make a cluster, and wait until it is ready', '5m; with --from, 30m')
    .option('--from <template>', `${FROM} (default: processes on this machine)`, once)
    .option('--config <file>', VARIABLES, once)
    .option('--members <number>', 'how many control-plane members; an odd number (default: 1)', wholeFrom(1))
    .option('--workers <number>', 'how many workers; without --from they run no Pods (default: 0)', wholeFrom(0))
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

  addClusterctlCommands(cluster);
}

/** The commands that stand in for clusterctl's, and take its flags. */
function addClusterctlCommands(cluster: Command): void {
  cluster
    .command('generate <name>')
    .description("print a cluster's manifests, from a template and its variables")
    .requiredOption('--from <template>', FROM, once)
    .option('--config <file>', VARIABLES, once)
    .option('-n, --namespace <name>', 'the namespace of its objects (default: default)', once)
    .addOption(
      new Option('--target-namespace <name>', "the same, under clusterctl's name")
        .argParser(once)
        .conflicts('namespace'),
    )
    .option('--kubernetes-version <version>', 'such as v1.34.3', once)
    .option('--control-plane-machine-count <number>', 'how many members (default: 1)', wholeFrom(1))
    .option('--worker-machine-count <number>', 'how many workers (default: 0)', wholeFrom(0))
    .option('--list-variables', 'list the variables, and which of them are set')
    .action(async (name: string, flags: GenerateFlags) => (await import('./generate.ts')).generate(name, flags));

  const connected = (name: string, description: string): Command =>
    cluster
      .command(name)
      .description(description)
      .option('--kubeconfig <file>', 'the management cluster (default: as kubectl finds it)', once)
      .option('--context <name>', 'its context (default: the current one)', once);

  connected('plan', 'show what a changed class, template or Cluster would do, and which Machines it would replace')
    .requiredOption('-f, --filename <path>', 'the changed objects: a file, a folder or -; may be repeated', repeated)
    .option('-n, --namespace <name>', "for objects that name none (default: the context's)", once)
    .option('--field-manager <name>', 'who will apply them (default: kubectl)', once)
    .option('--timeout <duration>', 'how long it may take (default: 2m)', duration)
    .option('--json', 'print one JSON object')
    .action(async (flags: PlanFlags) => (await import('./plan.ts')).plan(flags));

  const command = (name: string, description: string, undo: string): Command =>
    connected(name, description)
      .option('--timeout <duration>', 'how long each wait may last (default: 5m)', duration)
      .option('--dry-run', 'check, and show the plan, but write nothing')
      .addOption(new Option('--undo', undo).conflicts('dryRun'));

  command('move', "move a namespace's clusters to another management cluster", 'undo a move that was interrupted')
    .option('--to-kubeconfig <file>', 'the management cluster to move to', once)
    .option('--to-context <name>', 'the same, by its context', once)
    .option('-n, --namespace <name>', "the namespace to move (default: the context's)", once)
    .option('--controllers-stopped', "the source's controllers do not run, so do not wait for them to pause")
    .action(async (flags: MoveFlags) => (await import('./move.ts')).move(flags));

  command('takeover', "replace upstream's Cluster API managers with ours", "go back to upstream's managers")
    .option('--image <reference>', 'deploy this image, which runs "evenkeel run cluster-api"', once)
    .option('--webhook-url <url>', 'deploy nothing, since you will run it at this address', once)
    .option('--yes', 'do not ask before carrying out the plan')
    .action(async (flags: TakeoverFlags) => (await import('./takeover.ts')).takeover(flags));
}
