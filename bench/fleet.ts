import { spawn } from 'node:child_process';
import { once } from 'node:events';
import { mkdtempSync, rmSync } from 'node:fs';
import { type AddressInfo, createServer } from 'node:net';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { setTimeout as delay } from 'node:timers/promises';
import { type ApiServer, createApiServer } from '../src/apiserver/api-server.ts';
import { type HttpsFront, serve } from '../src/apiserver/https-front.ts';
import { systemClock } from '../src/client/node/system-clock.ts';
import { projectRoot } from '../test/support/assets.ts';
import { issueCertificate } from '../test/support/certificates.ts';
import { kubeconfigFor } from '../test/support/server.ts';
import type { Holdings } from './fleet-operator.ts';
import { quantile, round } from './figures.ts';

const CLUSTERS = 1000;
const NODES = 3;
/** Two lives of a watch. */
const REST = 70_000;
const CHANGES = 1800;
const SECRETS = '/api/v1/namespaces/default/secrets';

/** An embedded server on a port of its own. */
interface StandIn {
  readonly server: ApiServer;
  readonly front: HttpsFront;
  /** Resolves when the operator next writes to it. */
  written(): Promise<unknown>;
}

/** Measures `evenkeel run` in a process of its own, against a fleet of embedded servers in this one. */
export async function benchFleet(): Promise<void> {
  const options = { clock: systemClock, random: Math.random };
  const template = createApiServer(options);
  for (let i = 0; i < NODES; i++) send(template, 'POST', '/api/v1/nodes', { metadata: { name: `node-${i}` } });
  const standIns: StandIn[] = [];
  while (standIns.length < CLUSTERS) standIns.push(await standIn(template.copy(options)));
  const home = await standIn(createApiServer(options));
  const folder = mkdtempSync(join(tmpdir(), 'evenkeel-bench-'));
  await home.front.writeKubeconfig(join(folder, 'kubeconfig'));
  const frozen = createServer((socket) => socket.on('error', () => undefined).resume());
  const refusing = createServer();
  const [frozenUrl, refusingUrl] = await Promise.all(
    [frozen, refusing].map(async (listener) => {
      await once(listener.listen(0, '127.0.0.1'), 'listening');
      return `https://127.0.0.1:${(listener.address() as AddressInfo).port}`;
    }),
  );
  refusing.close();
  const { cert, key } = await issueCertificate('operator');
  const kubeconfigs = (deadUrls: readonly (string | undefined)[]): string[] =>
    standIns.map(({ front }, i) =>
      kubeconfigFor(
        { ...front, url: (i % 10 === 0 && deadUrls[(i / 10) % 2]) || front.url },
        { token: front.token, 'client-certificate-data': btoa(cert), 'client-key-data': btoa(key) },
      ),
    );
  try {
    const live = standIns.filter((_, i) => i % 10 !== 0);
    const measureWith = (deadUrls: readonly (string | undefined)[]): Promise<Record<string, number | string>> =>
      measure(home.server, join(folder, 'kubeconfig'), kubeconfigs(deadUrls), live);
    const [none, tenth] = [await measureWith([]), await measureWith([frozenUrl, refusingUrl])];
    console.log(`${CLUSTERS} clusters of ${NODES} Nodes; half of the dead refuse, and half are frozen`);
    console.table(
      Object.fromEntries(Object.keys(none).map((row) => [row, { 'none dead': none[row], 'a tenth dead': tenth[row] }])),
    );
  } finally {
    frozen.close();
    await Promise.all([home, ...standIns].map(({ server, front }) => front.close().then(() => server.close())));
    rmSync(folder, { recursive: true });
  }
}

async function measure(
  home: ApiServer,
  kubeconfig: string,
  kubeconfigs: readonly string[],
  live: readonly StandIn[],
): Promise<Record<string, number | string>> {
  const args = ['run', 'bench/fleet-operator.ts', '--kubeconfig', kubeconfig, '--log-level=error'];
  const child = spawn(process.execPath, ['--expose-gc', 'dist/cli/main.js', ...args], {
    cwd: projectRoot,
    stdio: ['ignore', 'ignore', 'inherit', 'ipc'],
  });
  const ask = async (collect: boolean): Promise<Holdings> => {
    child.send(collect);
    return ((await once(child, 'message')) as [Holdings])[0];
  };
  const addAll = async (): Promise<number> => {
    for (const { server } of live) changeNode(server);
    const served = Promise.all(live.map((cluster) => cluster.written()));
    const began = performance.now();
    kubeconfigs.forEach((value, i) =>
      send(home, 'POST', SECRETS, { metadata: { name: `c${i}` }, stringData: { value } }),
    );
    await served;
    return (performance.now() - began) / 1000;
  };
  const shareOfCore = async (): Promise<number> => {
    const [begins, ends] = [await ask(false), await delay(REST).then(() => ask(false))];
    return round(((ends.cpuSeconds - begins.cpuSeconds) / REST) * 100_000);
  };
  const removeAll = async (): Promise<Holdings> => {
    kubeconfigs.forEach((_, i) => send(home, 'DELETE', `${SECRETS}/c${i}`));
    await delay(25_000);
    return ask(true);
  };
  try {
    await delay(10_000);
    const before = await ask(true);
    const seconds = await addAll();
    await delay(30_000);
    const atRest = await shareOfCore();
    const full = await ask(true);
    const latencies = await timeChanges(live);
    kubeconfigs.forEach((_, i) => send(home, 'PATCH', `${SECRETS}/c${i}`, { metadata: { labels: { health: 'yes' } } }));
    await delay(40_000);
    const withHealth = await shareOfCore();
    const removed = await removeAll();
    await addAll();
    const again = await removeAll();
    const course = (field: keyof Holdings): string =>
      [before, full, removed, again].map((holdings) => round(holdings[field])).join(' → ');
    return {
      'resident MiB for each cluster': round((full.rssMiB - before.rssMiB) / CLUSTERS),
      'at rest: % of a core': atRest,
      'the same, while each key also reads health()': withHealth,
      [`first write to ${live.length} live clusters: s`]: round(seconds),
      'change to write: median ms': round(quantile(latencies, 0.5)),
      'change to write: 99th percentile ms': round(quantile(latencies, 0.99)),
      'files: before → with all → removed → added and removed again': course('files'),
      timers: course('timers'),
      'heap MiB': course('heapMiB'),
      'resident MiB': course('rssMiB'),
    };
  } finally {
    child.kill();
    await once(child, 'exit');
  }
}

/** Changes a Node in one cluster after another, and times each until the operator has written. */
async function timeChanges(live: readonly StandIn[]): Promise<number[]> {
  const latencies: number[] = [];
  while (latencies.length < CHANGES) {
    for (const cluster of live) {
      const [written, began] = [cluster.written(), performance.now()];
      changeNode(cluster.server);
      await written;
      latencies.push(performance.now() - began);
    }
  }
  return latencies;
}

function changeNode(server: ApiServer): void {
  send(server, 'PATCH', '/api/v1/nodes/node-0', { metadata: { labels: { at: `${performance.now()}` } } });
}

async function standIn(server: ApiServer): Promise<StandIn> {
  const writes = new EventTarget();
  const handle: ApiServer['handle'] = (request) => {
    if (request.method === 'PATCH') writes.dispatchEvent(new Event('write'));
    return server.handle(request);
  };
  return { server, front: await serve({ ...server, handle }), written: () => once(writes, 'write') };
}

function send(server: ApiServer, method: string, path: string, object: object = {}): void {
  const headers = { 'content-type': method === 'PATCH' ? 'application/merge-patch+json' : 'application/json' };
  const { status } = server.handle({ method, path, headers, body: JSON.stringify(object) });
  if (status >= 300) throw new Error(`${method} ${path} got ${status}`);
}
