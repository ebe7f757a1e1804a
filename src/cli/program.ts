import { createRequire } from 'node:module';
import { BUILT_IN_NAMES, checkConfigIsRead, COLLECTOR } from './built-in-operators.ts';
import type { CheckFlags } from './check/check.ts';
import { addClusterCommands } from './cluster/commands.ts';
import { execute, rootCommand } from './command-line.ts';
import type { DevFlags } from './dev/dev.ts';
import { addDoctorCommand } from './doctor/commands.ts';
import { duration, once, repeated, wholeFrom } from './flag-values.ts';
import { addGenerators } from './generate/commands.ts';
import { loadOperator } from './load-operator.ts';
import { withDevFlags, withRunFlags } from './run-flags.ts';
import { run, type RunFlags } from './run.ts';
import type { WhyFlags } from './why.ts';

/** Runs a command line, and gives its exit status: 0 for success, 1 for findings or failure, 2 for wrong use. */
export async function main(args: readonly string[]): Promise<number> {
  let status = 0;
  const { version } = createRequire(import.meta.url)('../../package.json') as { version: string };
  const program = rootCommand('evenkeel')
    .description('Runs Kubernetes controllers that neither spin nor stall')
    .version(version);

  withRunFlags(program.command('run'))
    .description('run operators against a cluster, until stopped')
    .argument('<operator...>', `a .ts or .js module whose default export is an operator, or one of ${BUILT_IN_NAMES}`)
    .action(async (modules: string[], flags: RunFlags) => {
      if (flags.config !== undefined) checkConfigIsRead(modules);
      const loaders = modules.map((module) => () => loadOperator(module));
      status = await run({ loaders, hasCollector: modules.includes(COLLECTOR), command: 'npx evenkeel' }, flags);
    });

  withDevFlags(program.command('dev'))
    .description('run operators on the embedded server, and reload them at each save')
    .argument('<operator...>', `a .ts or .js module whose default export is an operator, or one of ${BUILT_IN_NAMES}`)
    .action(async (modules: string[], flags: DevFlags) => (await import('./dev/dev.ts')).dev(modules, flags));

  program
    .command('check')
    .description('run an operator, or a controller in any language, under faults, and report what goes wrong')
    .argument(
      '[module]',
      `a .ts or .js module whose default export is an operator or a scenario, or one of ${BUILT_IN_NAMES}`,
    )
    .option(
      '-f, --filename <path>',
      'objects and CRDs: a file, a folder or -; may be repeated',
      (path, paths?: string[]) => [...(paths ?? []), path],
    )
    .option('--config <file>', 'a YAML or JSON file, given to an operator that is a function', once)
    .option('--exec <command>', 'a controller in any language, which finds its cluster through KUBECONFIG', once)
    .option('--env <name[=value]>', 'a variable for the command; may be repeated', repeated)
    .option('--role <path>', 'roles to compare with the RBAC that the command uses; may be repeated', repeated)
    .option('--patience <duration>', 'how long the command may take to mend something (default: 65s)', duration)
    .option('--real-server <folder>', 'run the command against the etcd and kube-apiserver in this folder', once)
    .option('--no-sandbox', "let the command reach this machine's network, and so any real cluster or cloud")
    .option('--runs <number>', 'the most trials (default: each single fault, and some combinations)', wholeFrom(1))
    .option('--seed <number>', 'decides the first trial and the combinations (default: 0)', wholeFrom(0))
    .option(
      '--jobs <number>',
      'the most processes (default: one for each core, once a check proves long; 8 for each with a command)',
      wholeFrom(1),
    )
    .option('--json', 'print one JSON object')
    .option('--report <file>', "write the last trial's timeline as one HTML file", once)
    .action(async (module: string | undefined, flags: CheckFlags) => {
      status = await (await import('./check/check.ts')).check(module, flags);
    });

  program
    .command('why')
    .description('explain why an object is stuck, under any controller, or list what an operator has not settled')
    .argument('[object]', 'KIND/NAME, with a kind, a plural or a short name')
    .argument('[name]', 'the name, if it is given apart from the kind')
    .option(
      '-n, --namespace <name>',
      "its namespace (default: the context's; with --address, the only one that has it)",
      once,
    )
    .option('--cluster <name>', 'its cluster, for a controller with "clusters", as NAMESPACE/SECRET', once)
    .option(
      '--address <url>',
      'the URL that "run --debug-bind-address" logs (default: $EVENKEEL_ADDRESS, or else ask the cluster)',
      once,
    )
    .option('--kubeconfig <file>', 'the kubeconfig of the cluster to ask (default: as for kubectl)', once)
    .option('--context <name>', 'its context (default: the current one)', once)
    .option('--json', 'print one JSON object')
    .action(async (object: string | undefined, name: string | undefined, flags: WhyFlags) => {
      await (await import('./why.ts')).why(object, name, flags);
    });

  addDoctorCommand(program, (given) => void (status = given));
  addGenerators(program);
  addClusterCommands(program);

  return (await execute(program, args)) ?? status;
}
