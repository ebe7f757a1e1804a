import { startControlPlane } from '../../test/support/control-plane.ts';
import { call, type Server } from '../../test/support/server.ts';
import { round } from '../figures.ts';
import { settle } from '../items.ts';
import { type Cost, Measurement } from './measurement.ts';
import type { WorkName } from './operator.ts';
import { WORKS } from './works.ts';

/** Ten times the work may cost this many times as much. */
const LIMIT = 15;
const MEASURES = { cpuMs: 'CPU ms', downloadKiB: 'download KiB', connections: 'connections' } as const;

/** Measures each work at two sizes, and fails if a cost grows too fast. `WORKS`, a list with commas, chooses some. */
export async function benchCosts(): Promise<void> {
  const all = Object.keys(WORKS);
  const chosen = process.env.WORKS?.split(',') ?? all;
  const unknown = chosen.find((name) => !all.includes(name));
  if (unknown !== undefined) throw new Error(`there is no work "${unknown}"; choose from ${all.join(', ')}`);
  const server = await startControlPlane();
  try {
    await settle(server, 'default', '--install-crds');
    const rows = [];
    for (const work of chosen as WorkName[]) {
      const { size } = WORKS[work];
      const [small, large] = [await measure(server, work, size), await measure(server, work, size * 10)];
      for (const key of Object.keys(MEASURES) as (keyof Cost)[]) {
        const ratio = round(large[key] / small[key]);
        rows.push({
          work,
          N: size,
          cost: MEASURES[key],
          'at N': round(small[key]),
          'at 10 N': round(large[key]),
          ratio,
        });
      }
    }
    console.table(rows);
    for (const { work, cost, ratio } of rows.filter(({ ratio }) => ratio > LIMIT)) {
      console.error(`${work}: ${cost} grew ${ratio} times, and the limit is ${LIMIT}`);
      process.exitCode = 1;
    }
  } finally {
    await server.stop();
  }
}

async function measure(server: Server, work: WorkName, size: number): Promise<Cost> {
  const measurement = new Measurement(server, work, size);
  await call(server, 'POST', '/api/v1/namespaces', { metadata: { name: measurement.namespace } });
  try {
    return await WORKS[work].measure(measurement);
  } finally {
    await measurement.stop();
  }
}
