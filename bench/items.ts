// The benchmark's operator in a process of its own, and objects for it.

import { type ChildProcess, spawn } from 'node:child_process';
import { once } from 'node:events';
import type { Readable } from 'node:stream';
import { text } from 'node:stream/consumers';
import { projectRoot } from '../test/support/assets.ts';
import { call, type Server } from '../test/support/server.ts';
import { times } from '../test/support/waiting.ts';
import type { Usage } from './operator.ts';
import { versionOf } from './watch.ts';

export function launch(server: Server, namespace: string, ...flags: string[]): ChildProcess {
  const args = [
    'dist/cli/main.js',
    'run',
    'bench/operator.ts',
    '--kubeconfig',
    server.kubeconfig,
    '-n',
    namespace,
    '--log-level=warn',
  ];
  return spawn(process.execPath, [...args, ...flags], {
    cwd: projectRoot,
    stdio: ['ignore', 'ignore', flags.includes('--log-level=info') ? 'pipe' : 'inherit', 'pipe', 'ipc'],
  });
}

export async function settle(
  server: Server,
  namespace: string,
  ...flags: string[]
): Promise<Usage & { seconds: number }> {
  const began = performance.now();
  const child = launch(server, namespace, '--until-settled', '--timeout=20m', ...flags);
  const [report] = await Promise.all([text(child.stdio[3] as Readable), once(child, 'exit')]);
  if (child.exitCode !== 0) throw new Error(`the operator did not settle cleanly in ${namespace}`);
  return { ...(JSON.parse(report) as Usage), seconds: (performance.now() - began) / 1000 };
}

export function itemsIn(namespace: string): string {
  return `/apis/bench.example.com/v1/namespaces/${namespace}/items`;
}

/** Custom resources of about 2 KB, as the server sends them. It gives the resource version after the last. */
export async function createItems(server: Server, namespace: string, size: number): Promise<string> {
  await call(server, 'POST', '/api/v1/namespaces', { metadata: { name: namespace } });
  await times(size, (index) => {
    const name = `item-${index}`;
    const notes = Array.from({ length: 8 }, (_, i) => ({ name: `note-${i}`, text: `${name} ${i} `.padEnd(120, 'x') }));
    const item = { apiVersion: 'bench.example.com/v1', kind: 'Item', metadata: { name }, spec: { value: name, notes } };
    return apply(server, `${itemsIn(namespace)}/${name}?fieldManager=bench`, item);
  });
  return versionOf(server, itemsIn(namespace));
}

export async function apply(server: Server, path: string, object: object): Promise<void> {
  const { status, body } = await call(server, 'PATCH', path, object, {
    'content-type': 'application/apply-patch+yaml',
  });
  if (status >= 300) throw new Error(`the server answered ${status}: ${JSON.stringify(body)}`);
}
