import { whyFromCluster } from '../../src/cli/doctor/why-from-cluster.ts';
import { connect } from '../../src/client/node/connect.ts';
import { systemClock } from '../../src/client/node/system-clock.ts';
import { examine } from '../../src/inspect/doctor/doctor.ts';
import { Reader } from '../../src/inspect/doctor/observe/reader.ts';

/** Two reports: one of now, and one after the clock has jumped this far. */
export async function examineLater(kubeconfig: string, jump: number, namespace?: string) {
  const reports = [];
  const clock = {
    now: () => systemClock.now() + (reports.length > 0 ? jump : 0),
    after: systemClock.after.bind(systemClock),
  };
  const { transport, server } = await connect({ kubeconfig, clock, warn: () => undefined });
  const reader = new Reader(transport, clock);
  const options = { server, namespace, duration: jump, signal: new AbortController().signal };
  const last = await examine(reader, { ...options, onReport: (report) => reports.push(report) }).finally(() =>
    reader.close(),
  );
  return { first: reports[0], last };
}

/** What `evenkeel why` prints with no address. */
export async function explain(kubeconfig: string, object?: string, namespace?: string): Promise<string> {
  const [kind, name] = object?.split('/') ?? [];
  const { tell } = await whyFromCluster(kind && { kind, name }, { kubeconfig, namespace });
  return `${tell().join('\n')}\n`;
}
