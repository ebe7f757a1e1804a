import { Command, Option } from 'commander';
import { LOG_FORMATS, LOG_LEVELS } from '../manager/log-sink.ts';
import { duration, once, repeated, wholeFrom } from './flag-values.ts';

/** Adds the flags of `evenkeel run`, which a built operator has too. */
export function withRunFlags(command: Command): Command {
  return command
    .option('--kubeconfig <file>', "the kubeconfig (default: as kubectl finds it, or the Pod's account)", once)
    .option('--context <name>', 'the context in the kubeconfig (default: the current one)', once)
    .option(
      '-n, --namespace <name>',
      'reconcile and watch only this namespace; may be repeated (default: all)',
      repeated,
    )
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
    .option('--stand-ins', 'have the embedded server run workloads, as a cluster would')
    .option('--write-kubeconfig <file>', 'serve the embedded server on loopback, and write a kubeconfig for it', once)
    .addOption(new Option('--log-level <level>', 'the least that is logged (default: info)').choices(LOG_LEVELS))
    .addOption(
      new Option('--log-format <format>', '(default: text on a terminal, otherwise json)').choices(LOG_FORMATS),
    );
}

const DEV_FLAGS = ['filename', 'config', 'namespace', 'standIns', 'writeKubeconfig', 'logLevel', 'logFormat'];

/** Adds the flags of `evenkeel dev`, most of which are those of `run`. */
export function withDevFlags(command: Command): Command {
  for (const option of withRunFlags(new Command()).options) {
    if (DEV_FLAGS.includes(option.attributeName())) command.addOption(option);
    // `dev` always does these two, so a command line that was written for `run` may keep them.
    if (['embedded', 'installCrds'].includes(option.attributeName())) command.addOption(option.hideHelp());
  }
  return command.option(
    '--debug-bind-address <address>',
    'where to serve the live page (default: a free port on loopback)',
    once,
  );
}
