// What `evenkeel doctor` costs on a large cluster, and what it asks of the server.

import { spawn } from 'node:child_process';
import { randomUUID } from 'node:crypto';
import { once } from 'node:events';
import { text } from 'node:stream/consumers';
import type { Report } from '../src/inspect/doctor/report.ts';
import type { KubeObject } from '../src/model/object.ts';
import { projectRoot } from '../test/support/assets.ts';
import { type ControlPlane, startControlPlane } from '../test/support/control-plane.ts';
import { call } from '../test/support/server.ts';
import { currentEtcd } from './current-etcd.ts';
import { round } from './figures.ts';
import { apply, createItems, itemsIn, settle } from './items.ts';

const SIZES = [10_000, 100_000];
const NAMESPACE = 'large';
const FAULTY_ONE_IN = 10;
const HELD = { deletionTimestamp: '2020-01-01T00:00:00Z', finalizers: ['example.com/cleanup'] };
const ORPHANED = { ownerReferences: [{ apiVersion: 'example.com/v1', kind: 'Gone', name: 'gone', uid: '1' }] };
/** etcd takes at most 128 writes in one transaction. */
const PAIRS_AT_ONCE = 64;

/** An Item, and a ConfigMap that it owns, as the server has stored them. */
async function originals(server: ControlPlane): Promise<[item: KubeObject, child: KubeObject]> {
  await createItems(server, NAMESPACE, 1);
  const item = (await call(server, 'GET', `${itemsIn(NAMESPACE)}/item-0`)).body as KubeObject;
  const { apiVersion, kind, metadata } = item;
  const ownerReferences = [{ apiVersion, kind, name: metadata.name, uid: metadata.uid, controller: true }];
  const child = {
    apiVersion: 'v1',
    kind: 'ConfigMap',
    metadata: { name: 'item-0', ownerReferences },
    data: { a: 'b' },
  };
  const path = `/api/v1/namespaces/${NAMESPACE}/configmaps/item-0`;
  await apply(server, `${path}?fieldManager=bench`, child);
  return [item, (await call(server, 'GET', path)).body as KubeObject];
}

/** Writes copies straight into etcd, which takes seconds where the API server would take many minutes. */
async function copy(server: ControlPlane, [item, child]: [KubeObject, KubeObject], from: number, to: number) {
  const put = (prefix: string, original: KubeObject, name: string, owner: string, fault: object | false): object => {
    const { resourceVersion: _, ...metadata } = original.metadata;
    const value = JSON.stringify({ ...original, metadata: { ...metadata, ...fault } })
      .replaceAll('item-0', name)
      .replaceAll(item.metadata.uid, owner)
      .replaceAll(child.metadata.uid, randomUUID());
    return { requestPut: { key: btoa(`/registry/${prefix}/${NAMESPACE}/${name}`), value: btoa(value) } };
  };
  for (let start = from; start < to; start += PAIRS_AT_ONCE) {
    const success = Array.from({ length: Math.min(PAIRS_AT_ONCE, to - start) }, (_, index) => {
      const [name, owner] = [`item-${start + index}`, randomUUID()];
      const isFaulty = (start + index) % FAULTY_ONE_IN === 0;
      return [
        put('bench.example.com/items', item, name, owner, isFaulty && HELD),
        put('configmaps', child, name, owner, isFaulty && ORPHANED),
      ];
    }).flat();
    const reply = await fetch(`${server.etcdUrl}/v3/kv/txn`, { method: 'POST', body: JSON.stringify({ success }) });
    const answer = await reply.text();
    if (!reply.ok) throw new Error(`etcd answered ${reply.status}: ${answer}`);
  }
}

async function measure(server: ControlPlane): Promise<object> {
  // The process tells its own use as it ends.
  const probe = `data:text/javascript,import { writeSync } from 'node:fs';process.on('exit', () => writeSync(2, JSON.stringify(process.resourceUsage())))`;
  const args = ['--import', probe, 'dist/cli/main.js', 'doctor', '--json', '--kubeconfig', server.kubeconfig];
  const child = spawn(process.execPath, args, { cwd: projectRoot });
  const [output, used] = await Promise.all([text(child.stdout), text(child.stderr), once(child, 'exit')]);
  const { examined, load, findings, complete } = JSON.parse(output) as Report;
  const { maxRSS, userCPUTime, systemCPUTime } = JSON.parse(used) as NodeJS.ResourceUsage;
  return {
    ...examined,
    requests: load.requests,
    'MiB received': round(load.bytes / 2 ** 20),
    'peak MiB': round(maxRSS / 1024),
    'CPU seconds': round((userCPUTime + systemCPUTime) / 1e6),
    findings: findings.map(({ finding, count }) => `${finding} (${count})`).join(', '),
    complete,
  };
}

export async function benchDoctor(): Promise<void> {
  const server = await startControlPlane({ etcd: currentEtcd() });
  try {
    await settle(server, 'default', '--install-crds');
    const [pair, rows] = [await originals(server), [] as object[]];
    let stored = 1;
    for (const size of SIZES) {
      await copy(server, pair, stored, size / 2);
      stored = size / 2;
      rows.push(await measure(server));
    }
    console.table(rows);
  } finally {
    await server.stop();
  }
}
