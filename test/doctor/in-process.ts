import { onTestFinished } from 'vitest';
import { whyFromCluster } from '../../src/cli/doctor/why-from-cluster.ts';
import { connect } from '../../src/client/node/connect.ts';
import { systemClock } from '../../src/client/node/system-clock.ts';
import { Evidence } from '../../src/inspect/doctor/checks/evidence.ts';
import { examine } from '../../src/inspect/doctor/doctor.ts';
import { Inventory } from '../../src/inspect/doctor/observe/inventory.ts';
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

/** Follows a cluster as doctor does, on a clock that the test moves ahead. */
export async function following(kubeconfig: string) {
  const time = { ahead: 0 };
  const clock = { now: () => systemClock.now() + time.ahead, after: systemClock.after.bind(systemClock) };
  const reader = new Reader((await connect({ kubeconfig, clock, warn: () => undefined })).transport, clock);
  const [inventory, evidence] = [new Inventory(reader, ''), new Evidence(reader, '')];
  onTestFinished(() => (inventory.stop(), reader.close()));
  await inventory.refresh();
  const began = reader.now();
  return { time, inventory, round: () => ({ now: reader.now(), began, reader, inventory, evidence, limits: [] }) };
}

/** What `evenkeel why` prints with no address. */
export async function explain(kubeconfig: string, object?: string, namespace?: string): Promise<string> {
  const [kind, name] = object?.split('/') ?? [];
  const { tell } = await whyFromCluster(kind && { kind, name }, { kubeconfig, namespace });
  return `${tell().join('\n')}\n`;
}
