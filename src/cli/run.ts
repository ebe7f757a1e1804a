import { setTimeout as delay } from 'node:timers/promises';
import type { Embedded } from '../embedded/cluster.ts';
import type { AllowOptions } from '../manager/fleet-options.ts';
import type { ReplicaOptions } from '../manager/leases/options.ts';
import type { LogOptions } from '../manager/log-sink.ts';
import { launch, type Launched } from '../manager/start.ts';
import type { TelemetryOptions } from '../manager/telemetry/telemetry.ts';
import type { WebhookServerOptions } from '../manager/webhooks/options.ts';
import { formatDuration } from '../model/duration.ts';
import { UsageError } from '../model/errors.ts';
import { checkConfigIsRead, COLLECTOR } from './built-in-operators.ts';
import { keepHeapSmall } from './heap.ts';
import { loadOperator } from './load-operator.ts';
import { readConfig, readManifests } from './manifests/read.ts';

export interface RunFlags
  extends
    Pick<LogOptions, 'logLevel' | 'logFormat'>,
    AllowOptions,
    ReplicaOptions,
    TelemetryOptions,
    WebhookServerOptions {
  readonly kubeconfig?: string;
  readonly context?: string;
  readonly namespace?: string;
  readonly config?: string;
  readonly installCrds?: boolean;
  readonly filename?: string[];
  readonly untilSettled?: boolean;
  readonly timeout?: number;
  readonly embedded?: boolean;
  readonly standIns?: boolean;
  readonly writeKubeconfig?: string;
}

const SIGNALS = ['SIGINT', 'SIGTERM'] as const;

/** `evenkeel run`. Every input is read and checked before anything is sent to the cluster. */
export async function run(modules: readonly string[], flags: RunFlags): Promise<number> {
  const {
    filename,
    untilSettled,
    timeout = 120_000,
    config: configFile,
    embedded: isEmbedded,
    standIns,
    writeKubeconfig,
    ...rest
  } = flags;
  if (flags.timeout !== undefined && !untilSettled)
    throw new UsageError('--timeout limits --until-settled; add that, or leave it out');
  if (!isEmbedded && (standIns || writeKubeconfig)) {
    throw new UsageError(
      `${standIns ? '--stand-ins' : '--write-kubeconfig'} is for --embedded; add that, or leave it out`,
    );
  }
  const documents = filename ? await readManifests(filename, process.stdin) : [];
  const objects = documents.map(({ object, file, line }) => ({ object, origin: `${file}:${line}` }));
  const options = { ...rest, config: configFile === undefined ? undefined : await readConfig(configFile) };
  if (configFile !== undefined) checkConfigIsRead(modules);
  const operators = [];
  for (const module of modules) operators.push(await loadOperator(module));

  let embedded: Embedded | undefined;
  let launched: Launched | undefined;
  try {
    if (isEmbedded) {
      const { Embedded } = await import('../embedded/cluster.ts');
      const logLevel = flags.logLevel === 'info' ? undefined : flags.logLevel;
      embedded = await Embedded.open({
        standIns,
        garbageCollector: !modules.includes(COLLECTOR),
        logLevel,
        logFormat: flags.logFormat,
      });
    }
    keepHeapSmall();
    const interrupted = nextSignal();
    launched = await (embedded ? embedded.launch(operators, options, objects) : launch(operators, options, objects));
    if (untilSettled && !writeKubeconfig) return await report(launched, embedded, timeout, interrupted);
    if (await Promise.race([launched.manager.started, interrupted])) return untilSettled ? 1 : 0;
    if (embedded && writeKubeconfig) {
      // Whoever waits for the file finds the CRDs and the objects in place.
      await (await embedded.serve()).writeKubeconfig(writeKubeconfig);
      const { kubectlCommand } = await import('./summary.ts');
      if (!untilSettled)
        process.stdout.write(
          `The embedded server is up. Look at it with: ${kubectlCommand(writeKubeconfig, launched.manager.plurals)}\n`,
        );
    }
    return untilSettled ? await report(launched, embedded, timeout, interrupted) : await interrupted.then(() => 0);
  } finally {
    await launched?.stop();
    await embedded?.stop();
  }
}

/** Waits until the operator is settled, and prints how things stand. */
async function report(
  launched: Launched,
  embedded: Embedded | undefined,
  timeout: number,
  interrupted: Promise<'interrupted'>,
): Promise<number> {
  const { manager } = launched;
  const [{ howToLook, summary }, { objectTree }] = await Promise.all([
    import('./summary.ts'),
    import('./object-tree.ts'),
  ]);
  const end = await Promise.race([
    launched.settled(),
    interrupted,
    delay(Math.min(timeout, 2 ** 31 - 1), 'expired' as const),
  ]);
  const findings = [...manager.findings(), ...(embedded?.collector?.manager.findings() ?? [])];
  const why = end === 'expired' ? `Not settled after ${formatDuration(timeout)}` : 'Interrupted before it settled';
  const outage = manager.outage === undefined ? '' : `; the cluster is unreachable: ${manager.outage}`;
  // The embedded server's objects end with the process, so this is the only look at them.
  const objects = embedded && (await objectTree(embedded.server.connect()));
  const standing = { findings, keys: manager.keys(), clusters: manager.clusters(), objects };
  process.stdout.write(summary(`${end ? why : 'Settled'}${outage}`, standing));
  if (embedded) process.stdout.write(howToLook(process.argv.slice(2), manager.plurals));
  return end || findings.length > 0 ? 1 : 0;
}

/** The second signal finds no listener, and ends the process at once. */
function nextSignal(): Promise<'interrupted'> {
  return new Promise((resolve) => {
    const onSignal = (): void => {
      for (const signal of SIGNALS) process.off(signal, onSignal);
      resolve('interrupted');
    };
    for (const signal of SIGNALS) process.on(signal, onSignal);
  });
}
