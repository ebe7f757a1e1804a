import { type ChildProcess, spawn } from 'node:child_process';
import { once } from 'node:events';
import { createInterface } from 'node:readline';
import { setTimeout as delay } from 'node:timers/promises';
import { projectRoot } from '../test/support/assets.ts';
import { startControlPlane } from '../test/support/control-plane.ts';
import { call } from '../test/support/server.ts';
import { eventually } from '../test/support/waiting.ts';
import { round } from './figures.ts';

const PAGE = '/api/v1/namespaces/default/configmaps/page';
const ROUNDS = { SIGTERM: 5, SIGKILL: 2 } as const;

/** Times, with real processes, from the signal to a leader until its successor's first write has landed. */
export async function benchHandover(): Promise<void> {
  const server = await startControlPlane();
  const replicas: ChildProcess[] = [];
  async function addReplica(): Promise<ChildProcess> {
    const args = [
      'run',
      'bench/leader-operator.ts',
      '--leader-elect',
      '-n',
      'default',
      '--kubeconfig',
      server.kubeconfig,
    ];
    const child = spawn(process.execPath, ['dist/cli/main.js', ...args], {
      cwd: projectRoot,
      stdio: ['ignore', 'ignore', 'pipe'],
    });
    replicas.push(child);
    for await (const line of createInterface({ input: child.stderr })) if (line.includes('"started"')) break;
    child.stderr.resume();
    return child;
  }
  const untilLedBy = ({ pid }: ChildProcess): Promise<void> =>
    eventually(
      async () => JSON.stringify((await call(server, 'GET', PAGE)).body).includes(`"leader":"${pid}"`),
      `${pid} leads`,
    );
  try {
    await call(server, 'POST', PAGE.replace('/page', ''), { metadata: { name: 'page' } });
    let leader = await addReplica();
    await untilLedBy(leader);
    const rows: Record<string, { seconds: string }> = {};
    for (const signal of ['SIGTERM', 'SIGKILL'] as const) {
      const seconds = [];
      while (seconds.length < ROUNDS[signal]) {
        const standby = await addReplica();
        await delay(1000 + Math.random() * 2000);
        const began = performance.now();
        leader.kill(signal);
        await untilLedBy((leader = standby));
        seconds.push(round((performance.now() - began) / 1000));
      }
      rows[`handover after ${signal}`] = { seconds: seconds.join(', ') };
    }
    console.table(rows);
  } finally {
    const alive = replicas.filter(({ exitCode, signalCode }) => exitCode === null && signalCode === null);
    await Promise.all(alive.map((child) => (child.kill(), once(child, 'exit'))));
    await server.stop();
  }
}
