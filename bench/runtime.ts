import { once } from 'node:events';
import { setTimeout as delay } from 'node:timers/promises';
import { startControlPlane } from '../test/support/control-plane.ts';
import type { Server } from '../test/support/server.ts';
import { quantile, round } from './figures.ts';
import { apply, createItems, launch, settle } from './items.ts';
import type { Usage } from './operator.ts';

const SIZES = [10, 2000, 20_000];
const EVENTS = 1000;
const REST = 10_000;

/** Measures `evenkeel run` in a process of its own, against a real control plane. */
export async function benchRuntime(): Promise<void> {
  const server = await startControlPlane();
  try {
    await settle(server, 'default', '--install-crds');
    const empty = await settle(server, 'default');
    const rows = [];
    for (const size of SIZES) {
      const namespace = `items-${size}`;
      await createItems(server, namespace, size);
      const [fresh, restart] = [await settle(server, namespace), await settle(server, namespace)];
      const each = ({ cpuSeconds }: Usage): number | string =>
        size < 1000 ? '' : round(((cpuSeconds - empty.cpuSeconds) / size) * 1000);
      rows.push({
        objects: size,
        'converge: s': round(fresh.seconds),
        'converge: peak MiB': Math.round(fresh.peakMiB),
        'converge: CPU ms each': each(fresh),
        'restart: s': round(restart.seconds),
        'restart: peak MiB': Math.round(restart.peakMiB),
        'restart: CPU ms each': each(restart),
        ...(await whileRunning(server, namespace, size)),
      });
    }
    console.log(
      `With no objects: ${round(empty.cpuSeconds)} s of CPU, which "each" leaves out, and ${Math.round(empty.peakMiB)} MiB`,
    );
    console.table(rows);
  } finally {
    await server.stop();
  }
}

/** The cost of an event that concerns one of `size` readers, and the runs of an operator that is left alone. */
async function whileRunning(server: Server, namespace: string, size: number): Promise<Record<string, number>> {
  const child = launch(server, namespace, '--config=bench/readers.yaml');
  const usage = async (): Promise<Usage> => {
    child.send('usage');
    return ((await once(child, 'message')) as [Usage])[0];
  };
  const afterRuns = async (runs: number): Promise<Usage> => {
    for (let tries = 0; tries < 6000; tries++, await delay(50)) {
      const now = await usage();
      if (now.runs >= runs) return now;
    }
    throw new Error(`the operator never made ${runs} runs`);
  };
  const path = `/api/v1/namespaces/${namespace}/configmaps/item-0-settings?fieldManager=bench`;
  let serial = 0;
  const sendEvents = async (): Promise<Usage> => {
    for (let i = 0; i < EVENTS; i++) {
      const metadata = { name: 'item-0-settings', labels: { app: 'bench', item: 'item-0' } };
      await apply(server, path, { apiVersion: 'v1', kind: 'ConfigMap', metadata, data: { serial: `${++serial}` } });
    }
    await delay(500);
    return usage();
  };
  try {
    await delay(3000);
    await afterRuns(size);
    // After a start, V8 compacts the heap a few times, which is no cost of events.
    await delay(15_000);
    // The first rounds let the compiler warm up, which the start of a large operator has done already.
    for (let round = 0; round < 3; round++) await sendEvents();
    const costs = [];
    for (let round = 0, before = await usage(); round < 9; round++) {
      const after = await sendEvents();
      costs.push(((after.cpuSeconds - before.cpuSeconds) / EVENTS) * 1000);
      before = after;
    }
    const resting = await usage();
    await delay(REST);
    const runs = (await usage()).runs - resting.runs;
    return {
      'one event: CPU ms': round(quantile(costs, 0.5)),
      'runs in 10 s of rest': runs,
    };
  } finally {
    child.kill();
    await once(child, 'exit');
  }
}
