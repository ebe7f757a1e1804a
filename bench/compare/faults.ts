// The five faults that evenkeel is built to end, on controller-runtime too. A relay stands for the other cluster.

import { mkdtempSync, readFileSync, rmSync, writeFileSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { setTimeout as delay } from 'node:timers/promises';
import { startControlPlane } from '../../test/support/control-plane.ts';
import { call, type Endpoint, kubeconfigFor, type Server } from '../../test/support/server.ts';
import { eventually } from '../../test/support/waiting.ts';
import { currentEtcd } from '../current-etcd.ts';
import { round } from '../figures.ts';
import { createItems, itemsIn, settle } from '../items.ts';
import { Relay } from '../relay.ts';
import { buildPeers, evenkeelOn, type Peer, RIVAL } from './peers.ts';
import { type Running, whileRunning } from './running.ts';

/** It ends midway between two polls of the advised peer, which is the average case. */
const OUTAGE = 47_500;
const PATIENCE = 60_000;
/** For a fault whose right outcome needs no waiting. */
const GLANCE = 10_000;

/** One operator, with its one Item and its way to the other cluster. */
interface Subject {
  readonly item: string;
  readonly remote: Relay;
  readonly running: Running;
}

interface Fault {
  /** Before the operators start. */
  readonly prepare?: (remote: Relay) => void;
  /** Lets the fault happen to all operators at once, and gives the seconds that each took to recover. */
  play(server: Server, subjects: readonly Subject[]): Promise<(number | string)[]>;
}

async function valueOf(server: Server, item: string): Promise<string | undefined> {
  const { status, body } = await call(server, 'GET', item);
  return status === 404 ? 'gone' : (body as { status?: { value?: string } }).status?.value;
}

function secondsUntil(server: Server, subjects: readonly Subject[], value: string, patience = PATIENCE) {
  const began = performance.now();
  return Promise.all(
    subjects.map(async ({ item }) => {
      for (; performance.now() - began < patience; await delay(50))
        if ((await valueOf(server, item)) === value) return round((performance.now() - began) / 1000);
      return `not in ${patience / 1000}`;
    }),
  );
}

const OWNERS = {
  metadata: { name: 'owners.late.example.com' },
  spec: {
    group: 'late.example.com',
    scope: 'Namespaced',
    names: { kind: 'Owner', plural: 'owners' },
    versions: [{ name: 'v1', served: true, storage: true, schema: { openAPIV3Schema: { type: 'object' } } }],
  },
};

const FAULTS: Record<string, Fault> = {
  'lost-wake-up': { play: (server, subjects) => secondsUntil(server, subjects, 'done', GLANCE) },
  'back-off': {
    prepare: (remote) => remote.close(),
    async play(server, subjects) {
      await delay(OUTAGE);
      await Promise.all(subjects.map(({ remote }) => remote.listen()));
      return secondsUntil(server, subjects, 'done');
    },
  },
  'hung-worker': {
    async play(server, subjects) {
      for (const { item } of subjects) await eventually(() => valueOf(server, item), 'the other cluster has answered');
      for (const { item, remote } of subjects) {
        remote.freeze();
        await call(server, 'PATCH', item, { spec: { value: 'changed' } });
      }
      await delay(1000);
      await Promise.all(subjects.map(({ item }) => call(server, 'DELETE', item)));
      return secondsUntil(server, subjects, 'gone');
    },
  },
  'unknown-kind': {
    async play(server, subjects) {
      await delay(OUTAGE);
      await call(server, 'POST', '/apis/apiextensions.k8s.io/v1/customresourcedefinitions', OWNERS);
      return secondsUntil(server, subjects, 'done');
    },
  },
  'duplicate-watch': {
    async play(server, subjects) {
      for (const { item } of subjects) await eventually(() => valueOf(server, item), 'the Nodes have been read');
      await delay(GLANCE - 2000);
      const before = subjects.map(({ running }) => running.logBytes);
      await delay(2000);
      return subjects.map(({ running }, index) => (running.logBytes > (before[index] ?? 0) ? 'it spins' : 'no fault'));
    },
  },
};

/** A watch is logged as it begins and as it ends, under one ID. */
function requestsOf(user: string, folder: string): number {
  const lines = readFileSync(join(folder, 'audit.log'), 'utf8').split('\n');
  const own = lines.filter((line) => line.includes(`"impersonatedUser":{"username":"${user}"`));
  return new Set(own.map((line) => /"auditID":"([^"]+)"/.exec(line)?.[1])).size;
}

interface Contender {
  readonly peer: Peer;
  readonly way?: string;
}

/** Each operator has a namespace and a user of its own, by which the audit log knows its requests. */
async function sideBySide(
  server: Server,
  folder: string,
  work: string,
  fault: Fault,
  contenders: readonly Contender[],
) {
  const subjects: Subject[] = [];
  const userOf = ({ way = 'evenkeel' }: Contender): string => `${work}-${way}`;
  async function startFrom(index: number): Promise<object[]> {
    const contender = contenders[index];
    if (!contender) return finish();
    const [name, remote] = [userOf(contender), await new Relay(server).listen()];
    const kubeconfig = (endpoint: Endpoint): string =>
      kubeconfigFor(endpoint, { token: server.token, as: name, 'as-groups': ['system:masters'] });
    const [home, away] = [join(folder, 'home'), join(folder, 'away')].map((path) => `${path}-${name}`) as [
      string,
      string,
    ];
    writeFileSync(home, kubeconfig(server));
    writeFileSync(away, kubeconfig(remote.endpoint));
    await createItems(server, name, 0);
    const secret = { metadata: { name: 'remote' }, stringData: { value: kubeconfig(remote.endpoint) } };
    await call(server, 'POST', `/api/v1/namespaces/${name}/secrets`, secret);
    fault.prepare?.(remote);
    const orders = { KUBECONFIG: home, REMOTE_KUBECONFIG: away, NAMESPACE: name, WORK: work, WAY: contender.way };
    return whileRunning(contender.peer, orders, (running) => {
      subjects.push({ item: `${itemsIn(name)}/item-0`, remote, running });
      return startFrom(index + 1).finally(() => remote.close());
    });
  }
  async function finish(): Promise<object[]> {
    await Promise.all(subjects.map(({ running }) => running.quiet()));
    const before = contenders.map((contender) => requestsOf(userOf(contender), folder));
    await Promise.all(contenders.map((contender) => createItems(server, userOf(contender), 1)));
    const seconds = await fault.play(server, subjects);
    return contenders.map((contender, index) => ({
      fault: work,
      on: [contender.peer.name, contender.way].filter(Boolean).join(', as '),
      'seconds to recover': seconds[index],
      requests: requestsOf(userOf(contender), folder) - (before[index] ?? 0),
      'log bytes': subjects[index]?.running.logBytes,
    }));
  }
  return startFrom(0);
}

export async function benchFaults(): Promise<void> {
  const rivals = buildPeers([RIVAL]).flatMap((peer) => ['reported', 'advised'].map((way) => ({ peer, way })));
  const folder = mkdtempSync(join(tmpdir(), 'evenkeel-bench-'));
  const rules = [{ level: 'Metadata', users: ['admin'] }];
  const omitStages = ['RequestReceived'];
  writeFileSync(
    join(folder, 'policy'),
    JSON.stringify({ apiVersion: 'audit.k8s.io/v1', kind: 'Policy', omitStages, rules }),
  );
  const flags = [
    `--audit-policy-file=${join(folder, 'policy')}`,
    `--audit-log-path=${join(folder, 'audit.log')}`,
    '--audit-log-maxsize=10000',
  ];
  const server = await startControlPlane({ etcd: currentEtcd(), flags });
  try {
    await settle(server, 'default', '--install-crds');
    await call(server, 'POST', '/api/v1/nodes', { metadata: { name: 'node' } });
    const rows = [];
    for (const [work, fault] of Object.entries(FAULTS))
      rows.push(...(await sideBySide(server, folder, work, fault, [{ peer: evenkeelOn('faults.ts') }, ...rivals])));
    console.table(rows);
  } finally {
    await server.stop();
    rmSync(folder, { recursive: true });
  }
}
