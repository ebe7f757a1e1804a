import { createRequire } from 'node:module';
import { Command, CommanderError, InvalidArgumentError, Option } from 'commander';
import { escapeControlCharacters, LOG_FORMATS, LOG_LEVELS } from '../manager/log-sink.ts';
import { milliseconds } from '../model/duration.ts';
import { messageOf, UsageError } from '../model/errors.ts';
import { BUILT_IN_NAMES } from './built-in-operators.ts';
import type { CheckFlags } from './check/check.ts';
import { addClusterCommands } from './cluster/commands.ts';
import { addGenerators } from './generate/commands.ts';
import { run, type RunFlags } from './run.ts';
import type { WhyFlags } from './why.ts';

const WRONG_USE = 2;

/** Runs a command line, and gives its exit status: 0 for success, 1 for findings or failure, 2 for wrong use. */
export async function main(args: readonly string[]): Promise<number> {
  let status = 0;
  const { version } = createRequire(import.meta.url)('../../package.json') as { version: string };
  const program = new Command('evenkeel')
    .description('Runs Kubernetes controllers that neither spin nor stall')
    .version(version)
    .exitOverride()
    .configureOutput({ outputError: (text, write) => write(text.replace(/^error:/, 'evenkeel:')) });

  program
    .command('run')
    .description('run operators against a cluster, until stopped')
    .argument('<operator...>', `a .ts or .js module whose default export is an operator, or one of ${BUILT_IN_NAMES}`)
    .option('--kubeconfig <file>', "the kubeconfig (default: as kubectl finds it, or the Pod's account)", once)
    .option('--context <name>', 'the context in the kubeconfig (default: the current one)', once)
    .option('-n, --namespace <name>', 'reconcile and watch only this namespace (default: all)', once)
    .option('--config <file>', 'a YAML or JSON file, given to an operator that is a function', once)
    .option('--install-crds', "install or update the operator's CRDs first")
    .option('--allow-crd-narrowing', 'let that, and -f, remove or narrow fields and versions, which prunes objects')
    .option('-f, --filename <path>', 'apply a file, a folder or - first; may be repeated', repeated)
    .option('--allow-context <name>', 'let operators reach this context of the kubeconfig; may be repeated', repeated)
    .option('--allow-proxy-url', 'let a kubeconfig from a Secret name a proxy')
    .option('--allow-plain-http', 'let a kubeconfig or a clouds.yaml from a Secret name an http:// address')
    .option('--leader-elect', 'reconcile only while holding a Lease, so that other replicas can stand by')
    .addOption(new Option('--no-leader-elect').hideHelp())
    .option('--shards <number>', 'share the namespaces among the replicas, in this many shards', wholeFrom(1))
    .option('--leader-election-id <name>', "the name of the Lease (default: the operator's)", once)
    .option('--leader-election-namespace <name>', "where the Leases are (default: the Pod's, or the context's)", once)
    .option(
      '--metrics-bind-address <address>',
      'where to serve /metrics, such as :8443 (default: 0, for nowhere)',
      once,
    )
    .option('--metrics-secure', 'serve them over TLS to those whom the cluster allows; the default, unless =false')
    .addOption(new Option('--no-metrics-secure').hideHelp())
    .option('--metrics-cert-path <folder>', 'the tls.crt and tls.key for that (default: self-signed)', once)
    .option('--health-probe-bind-address <address>', 'where to serve /healthz and /readyz, such as :8081', once)
    .option('--debug-bind-address <address>', 'where to serve the live page and "why", such as :8082 on loopback', once)
    .option('--webhook-cert-path <folder>', 'serve webhooks with the tls.crt and tls.key in this folder', once)
    .option('--webhook-service <name>', 'serve them behind this Service, with a certificate of our own', once)
    .option('--webhook-url <url>', 'the same from outside the cluster, at this URL', once)
    .option('--webhook-bind-address <address>', 'where to serve them (default: :9443)', once)
    .option('--until-settled', 'stop once there is nothing left to do, and list findings and parked keys')
    .option('--timeout <duration>', 'how long --until-settled waits (default: 2m)', duration)
    .option('--embedded', 'run on an API server in this process, with its garbage collector')
    .option('--stand-ins', 'have the embedded server mark Pods and Deployments ready')
    .option('--write-kubeconfig <file>', 'serve the embedded server on loopback, and write a kubeconfig for it', once)
    .addOption(new Option('--log-level <level>', 'the least that is logged (default: info)').choices(LOG_LEVELS))
    .addOption(
      new Option('--log-format <format>', '(default: text on a terminal, otherwise json)').choices(LOG_FORMATS),
    )
    .action(async (modules: string[], flags: RunFlags) => {
      status = await run(modules, flags);
    });

  program
    .command('check')
    .description('simulate an operator under faults, and report what goes wrong')
    .argument(
      '<module>',
      `a .ts or .js module whose default export is an operator or a scenario, or one of ${BUILT_IN_NAMES}`,
    )
    .option(
      '-f, --filename <path>',
      'objects and CRDs: a file, a folder or -; may be repeated',
      (path, paths?: string[]) => [...(paths ?? []), path],
    )
    .option('--config <file>', 'a YAML or JSON file, given to an operator that is a function', once)
    .option('--runs <number>', 'the most trials (default: each single fault, and 200 combinations)', wholeFrom(1))
    .option('--seed <number>', 'decides the first trial and the combinations (default: 0)', wholeFrom(0))
    .option(
      '--jobs <number>',
      'the most processes (default: one for each core, once a check proves long)',
      wholeFrom(1),
    )
    .option('--json', 'print one JSON object')
    .option('--report <file>', "write the last trial's timeline as one HTML file", once)
    .action(async (module: string, flags: CheckFlags) => {
      status = await (await import('./check/check.ts')).check(module, flags);
    });

  program
    .command('why')
    .description('explain why an object is stuck, or list all that is not settled')
    .argument('[object]', 'KIND/NAME, with a kind, a plural or a short name')
    .argument('[name]', 'the name, if it is given apart from the kind')
    .option('-n, --namespace <name>', 'its namespace (default: the only one that has it, or else default)', once)
    .option('--cluster <name>', 'its cluster, for a controller with "clusters", as NAMESPACE/SECRET', once)
    .option('--address <url>', 'the URL that "run --debug-bind-address" logs (default: $EVENKEEL_ADDRESS)', once)
    .option('--json', 'print one JSON object')
    .action(async (object: string | undefined, name: string | undefined, flags: WhyFlags) => {
      await (await import('./why.ts')).why(object, name, flags);
    });

  addGenerators(program, { once, repeated, wholeFrom });
  addClusterCommands(program, { once, wholeFrom, duration });

  try {
    await program.parseAsync(args.map(withoutBooleanValue), { from: 'user' });
    return status;
  } catch (error) {
    if (error instanceof CommanderError) return error.exitCode === 0 ? 0 : WRONG_USE;
    process.stderr.write(`evenkeel: ${escapeControlCharacters(messageOf(error))}\n`);
    return error instanceof UsageError ? WRONG_USE : 1;
  }
}

/** Charts that were written for Go programs give a switch a value, as in `--leader-elect=false`. */
function withoutBooleanValue(arg: string): string {
  const [, name, value] = /^--(leader-elect|metrics-secure)=(true|false)$/.exec(arg) ?? [];
  return name === undefined ? arg : `--${value === 'true' ? '' : 'no-'}${name}`;
}

function once(value: string, earlier: string | undefined): string {
  if (earlier !== undefined) throw new InvalidArgumentError('The flag takes one value, and was given twice.');
  if (value === '') throw new InvalidArgumentError('Give a value, or leave the flag out.');
  return value;
}

function repeated(value: string, earlier: readonly string[] = []): string[] {
  return [...earlier, once(value, undefined)];
}

function wholeFrom(least: number): (text: string, earlier: number | undefined) => number {
  return (text, earlier) => {
    const number = Number(once(text, earlier?.toString()));
    if (/^\d+$/.test(text) && Number.isSafeInteger(number) && number >= least) return number;
    throw new InvalidArgumentError(`Write a whole number, ${least} or more.`);
  };
}

function duration(text: string): number {
  try {
    if (milliseconds(text) > 0) return milliseconds(text);
  } catch {
    // It gets the same advice as a duration of 0.
  }
  throw new InvalidArgumentError('Write a duration such as 30s or 1h30m.');
}
