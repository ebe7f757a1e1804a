import { setTimeout as delay } from 'node:timers/promises';
import type { LogOptions } from '../manager/log-sink.ts';
import { launch } from '../manager/start.ts';
import { formatDuration } from '../model/duration.ts';
import { UsageError } from '../model/errors.ts';
import { loadOperator } from './load-operator.ts';
import { readConfig, readManifests } from './manifests/read.ts';
import { summary } from './summary.ts';

export interface RunFlags extends Pick<LogOptions, 'logLevel' | 'logFormat'> {
  readonly kubeconfig?: string;
  readonly context?: string;
  readonly namespace?: string;
  readonly config?: string;
  readonly installCrds?: boolean;
  readonly filename?: string[];
  readonly untilSettled?: boolean;
  readonly timeout?: number;
}

const SIGNALS = ['SIGINT', 'SIGTERM'] as const;

/** `evenkeel run`. Every input is read and checked before anything is sent to the cluster. */
export async function run(modules: readonly string[], flags: RunFlags): Promise<number> {
  const { filename, untilSettled, timeout = 120_000, config: configFile, ...options } = flags;
  if (flags.timeout !== undefined && !untilSettled)
    throw new UsageError('--timeout limits --until-settled; add that, or leave it out');
  const documents = filename ? await readManifests(filename, process.stdin) : [];
  const objects = documents.map(({ object, file, line }) => ({ object, origin: `${file}:${line}` }));
  const config = configFile === undefined ? undefined : await readConfig(configFile);
  const operators = [];
  for (const module of modules) operators.push(await loadOperator(module));

  const launched = await launch(operators, { ...options, config }, objects);
  const { manager } = launched;
  const over = new AbortController();
  const interrupted = new Promise<'interrupted'>((resolve) => {
    // The second signal finds no listener, and ends the process at once.
    const onSignal = (): void => {
      for (const signal of SIGNALS) process.off(signal, onSignal);
      resolve('interrupted');
    };
    for (const signal of SIGNALS) process.on(signal, onSignal);
  });
  try {
    if (!untilSettled) {
      await Promise.race([interrupted, manager.started.then(() => interrupted)]);
      return 0;
    }
    const expired = delay(Math.min(timeout, 2 ** 31 - 1), 'expired' as const, { signal: over.signal });
    const end = await Promise.race([manager.settled(), interrupted, expired]);
    const findings = manager.findings();
    const why = end === 'expired' ? `Not settled after ${formatDuration(timeout)}` : 'Interrupted before it settled';
    const outage = manager.outage === undefined ? '' : `; the cluster is unreachable: ${manager.outage}`;
    process.stdout.write(summary(`${end ? why : 'Settled'}${outage}`, findings, manager.keys()));
    return end || findings.length > 0 ? 1 : 0;
  } finally {
    over.abort();
    await launched.stop();
  }
}
