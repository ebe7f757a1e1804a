import { execFileSync } from 'node:child_process';
import { cpus } from 'node:os';
import { type ApiServer, createApiServer } from '../src/apiserver/api-server.ts';
import { systemClock } from '../src/client/node/system-clock.ts';

/** What the embedded API server costs. */
export interface EmbeddedFigures {
  /** From `createApiServer` to the reply to a first list, in a new process that has loaded the code. Milliseconds. */
  readonly firstStart: number;
  /** The same for later servers of one process. Milliseconds. */
  readonly laterStart: number;
  /** Copying a server that has 100 objects. Milliseconds. */
  readonly copy: number;
  /** The mean of a create, an apply, a merge patch and a delete, with a watcher, by the number of objects. Microseconds. */
  readonly writes: readonly { readonly objects: number; readonly microseconds: number }[];
}

const SIZES = [100, 10_000, 100_000];
const [ROUNDS, CYCLES] = [15, 250];
const PATH = '/api/v1/namespaces/default/configmaps';
const OPTIONS = { clock: systemClock, random: Math.random };

function median(values: readonly number[]): number {
  return values.toSorted((a, b) => a - b)[values.length >> 1] ?? Number.NaN;
}

function timed(work: () => void): number {
  const began = performance.now();
  work();
  return performance.now() - began;
}

function send(server: ApiServer, method: string, path: string, type = 'json', body?: object): void {
  const { status } = server.handle({
    method,
    path,
    headers: { 'content-type': `application/${type}` },
    body: JSON.stringify(body),
  });
  if (status >= 300) throw new Error(`${method} ${path} gave ${status}`);
}

function configMap(name: string, value: string): object {
  return { apiVersion: 'v1', kind: 'ConfigMap', metadata: { name, labels: { app: 'web' } }, data: { [value]: value } };
}

/** How long a server takes from nothing to its first reply, in milliseconds. */
export function measureStart(): number {
  return timed(() => send(createApiServer(OPTIONS), 'GET', '/api/v1/namespaces'));
}

function measureFirstStart(): number {
  const script = `const { createJiti } = await import(${JSON.stringify(import.meta.resolve('jiti'))});
    const bench = await createJiti(${JSON.stringify(import.meta.url)}).import(${JSON.stringify(import.meta.url)});
    console.log(bench.measureStart());`;
  return Number(execFileSync(process.execPath, ['--input-type=module', '--eval', script], { encoding: 'utf8' }));
}

function filled(objects: number): ApiServer {
  const server = createApiServer(OPTIONS);
  for (let index = 0; index < objects; index++) send(server, 'POST', PATH, 'json', configMap(`item-${index}`, 'a'));
  return server;
}

async function measureWrites(server: ApiServer): Promise<number> {
  const transport = server.connect();
  const path = `${PATH}?watch=1&sendInitialEvents=false&resourceVersionMatch=NotOlderThan`;
  await transport.send({ method: 'GET', path, headers: {}, signal: new AbortController().signal });
  const elapsed = timed(() => {
    for (let cycle = 0; cycle < CYCLES; cycle++) {
      const name = `item-${cycle}-new`;
      send(server, 'POST', PATH, 'json', configMap(name, 'a'));
      send(server, 'PATCH', `${PATH}/${name}?fieldManager=bench`, 'apply-patch+yaml', configMap(name, 'b'));
      send(server, 'PATCH', `${PATH}/${name}`, 'merge-patch+json', { data: { c: 'c' } });
      send(server, 'DELETE', `${PATH}/${name}`);
    }
  });
  transport.close();
  return (elapsed * 1000) / (CYCLES * 4);
}

/** Measures the embedded API server, prints the figures and returns them. */
export async function benchmarkEmbedded(): Promise<EmbeddedFigures> {
  const firstStart = median(Array.from({ length: 5 }, measureFirstStart));
  const laterStart = median(Array.from({ length: 201 }, measureStart));
  const prepared = filled(100);
  const copy = median(Array.from({ length: 201 }, () => timed(() => prepared.copy(OPTIONS))));
  // The sizes take turns, so that a busy moment on the machine does not fall on one of them.
  const runs = SIZES.map((objects) => ({ objects, server: filled(objects), samples: [] as number[] }));
  for (let round = 0; round < ROUNDS; round++)
    for (const { server, samples } of runs) samples.push(await measureWrites(server));
  const writes = runs.map(({ objects, samples }) => ({ objects, microseconds: median(samples) }));

  console.log(`Embedded API server, Node ${process.versions.node}, ${cpus()[0]?.model}`);
  console.log(`  first start in a process: ${firstStart.toFixed(1)} ms`);
  console.log(`  later start: ${laterStart.toFixed(2)} ms`);
  console.log(`  copy with 100 objects: ${copy.toFixed(3)} ms`);
  for (const { objects, microseconds } of writes)
    console.log(`  write among ${objects} objects: ${microseconds.toFixed(0)} µs`);
  return { firstStart, laterStart, copy, writes };
}
