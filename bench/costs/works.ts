import { randomBytes } from 'node:crypto';
import { setTimeout as delay } from 'node:timers/promises';
import { call } from '../../test/support/server.ts';
import { times } from '../../test/support/waiting.ts';
import { apply, itemsIn } from '../items.ts';
import type { Cost, Measurement } from './measurement.ts';
import type { WorkName } from './operator.ts';

export interface Work {
  /** It is measured at this size, and at ten times this. */
  readonly size: number;
  measure(measurement: Measurement): Promise<Cost>;
}

/** The cache drops the data of Secrets that have no reader 5 s after a run, which is part of that run's cost. */
const AFTERMATH = 6000;
const FIRST_ITEM = 'fieldSelector=metadata.name=item-0';

export const WORKS: Record<WorkName, Work> = {
  finalize: {
    size: 300,
    async measure(m) {
      await times(m.size, (i) => m.setItem(i));
      await m.start();
      return m.costOf(async () => {
        await times(m.size, (i) => call(m.server, 'DELETE', `${itemsIn(m.namespace)}/item-${i}`));
        await m.untilNoItems();
      });
    },
  },
  'owned-secrets': {
    size: 200,
    async measure(m) {
      await times(m.size, (i) => createSecret(m, `other-${i}`, 20_000));
      await m.setItem(0, 'idle');
      const uid = (await m.items())[0]?.metadata.uid;
      const owner = { apiVersion: 'bench.example.com/v1', kind: 'Item', name: 'item-0', uid };
      await times(5, (i) => createSecret(m, `owned-${i}`, 20_000, [owner]));
      await m.start();
      return m.costOf(() => rerun(m, 'first', 0));
    },
  },
  'fan-out': {
    size: 100,
    async measure(m) {
      await m.start();
      return m.costOf(() => rerun(m, 'first', 0));
    },
  },
  'skipped-apply': {
    size: 500,
    async measure(m) {
      await m.setItem(0);
      await m.start();
      return medianRerun(m, 7, 0);
    },
  },
  'shared-secrets': {
    size: 200,
    async measure(m) {
      await times(m.size, (i) => Promise.all([m.setItem(i), createSecret(m, `secret-${i}`, 100)]));
      await m.start();
      await delay(AFTERMATH);
      return medianRerun(m, 3, AFTERMATH);
    },
  },
};

async function rerun(m: Measurement, value: string, aftermath: number): Promise<void> {
  await m.setItem(0, value);
  await m.untilReconciled(FIRST_ITEM);
  await delay(aftermath);
  await m.untilIdle();
}

async function medianRerun(m: Measurement, rounds: number, aftermath: number): Promise<Cost> {
  const costs: Cost[] = [];
  for (let round = 0; round < rounds; round++) costs.push(await m.costOf(() => rerun(m, `${round}`, aftermath)));
  return costs.toSorted((a, b) => a.cpuMs - b.cpuMs)[Math.floor(rounds / 2)] as Cost;
}

function createSecret(m: Measurement, name: string, bytes: number, ownerReferences?: object[]): Promise<void> {
  // Random data, since the server compresses a large reply.
  const data = { value: randomBytes(bytes).toString('base64') };
  const secret = { apiVersion: 'v1', kind: 'Secret', metadata: { name, ownerReferences }, data };
  return apply(m.server, `/api/v1/namespaces/${m.namespace}/secrets/${name}?fieldManager=bench`, secret);
}
