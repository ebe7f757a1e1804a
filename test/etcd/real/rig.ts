// The operator and the garbage collector on a real API server, with real etcd in the Pods, and a client that writes.

import { execFileSync } from 'node:child_process';
import dns from 'node:dns';
import { join } from 'node:path';
import { setTimeout as delay } from 'node:timers/promises';
import { start } from 'evenkeel';
import etcd, { EtcdCluster } from 'evenkeel/etcd';
import garbageCollector from 'evenkeel/garbage-collector';
import { Namespace, Pod, Secret } from 'evenkeel/kinds';
import { expect, inject, onTestFinished, vi } from 'vitest';
import { createFetch } from '../../../src/client/node/outside-fetch.ts';
import { Admin } from '../../support/admin.ts';
import { asset, lacks, lacksControlPlane, projectRoot } from '../../support/assets.ts';
import { uniqueName } from '../../support/world.ts';
import { conditionOf } from '../model.ts';
import { issueSecrets } from '../secrets.ts';
import { requestFields } from '../../support/grpc.ts';
import { Host } from './host.ts';
import { kubelet } from './kubelet.ts';

const PROGRAMS = [
  process.env.OLDER_ETCD ?? join(projectRoot, '.assets/etcd-3.4.9/bin/etcd'),
  process.env.NEWER_ETCD ?? asset('etcd'),
];

export const lacksEtcd = () => lacksControlPlane() || lacks(...PROGRAMS, '/usr/bin/unshare');

/** In this process too, no name resolves but a Pod's. */
function resolveWith({ addresses }: Host): void {
  const lookup = vi.spyOn(dns, 'lookup').mockImplementation((name, options, done) => {
    const address = addresses.get(name);
    if (!address) return process.nextTick(done, new Error(`getaddrinfo ENOTFOUND ${name}`));
    process.nextTick(done, null, ...(options.all ? [[{ address, family: 4 }]] : [address, 4]));
  });
  onTestFinished(() => lookup.mockRestore());
}

export async function rig({ isSecure }) {
  const [older, newer] = PROGRAMS.map((path) => /Version: (\S+)/.exec(execFileSync(path, ['--version']).toString())[1]);
  const namespace = uniqueName('etcd');
  const admin = new Admin(inject('server'), namespace);
  await Promise.all([admin.create(Namespace, namespace), admin.install(EtcdCluster)]);
  const { secrets, tls } = isSecure ? await issueSecrets(namespace) : { secrets: {} };
  for (const [name, data] of Object.entries(secrets)) await admin.create(Secret, name, { data });

  const host = new Host(admin, { [`v${older}`]: PROGRAMS[0], [`v${newer}`]: PROGRAMS[1] });
  resolveWith(host);
  const { fetch, close } = createFetch();
  const workers = new Map();
  /** What the operator has had etcd change. */
  const changes = [];
  const recording = async (url, init) => {
    const reply = await fetch(url, init);
    const [call] = /Add$|Promote$|Remove$|MoveLeader$/.exec(url.pathname) ?? [];
    if (call && reply.headers.get('grpc-status') === '0')
      changes.push({ call: call.toLowerCase(), ...requestFields(url, init.body) });
    return reply;
  };
  const options = {
    kubeconfig: inject('server').kubeconfig,
    namespace,
    logLevel: 'silent',
  };
  const running = await Promise.all([
    start(etcd, { ...options, fetch: recording }),
    start(garbageCollector, options),
    start(kubelet(host, admin, workers), options),
  ]);
  let isWriting = true;
  onTestFinished(async () => {
    isWriting = false;
    await Promise.all(running.map((operator) => operator.stop()));
    await Promise.all([...workers.values()].map((worker) => worker.end('SIGKILL')));
    await close();
  });

  const cluster = () => admin.get(EtcdCluster, 'demo');
  async function ask(member: string, path: string, body = {}) {
    const url = `${isSecure ? 'https' : 'http'}://${member}.demo.${namespace}.svc:2379/v3/${path}`;
    const reply = await fetch(url, {
      ...tls,
      method: 'POST',
      body: JSON.stringify(body),
      signal: AbortSignal.timeout(10_000),
    });
    if (!reply.ok) throw new Error(await reply.text());
    return reply.json();
  }

  const acknowledged: string[] = [];
  /** One write after another, to whichever member is next, as through the client Service. */
  async function write(client: string): Promise<void> {
    for (let count = 0; isWriting; count++, await delay(20)) {
      const members = [...workers].filter(
        ([, { process }]) => process?.child.exitCode === null && !process.child.signalCode,
      );
      const key = `${client}/${count}`;
      const put = ask(members[count % members.length]?.[0], 'kv/put', { key: btoa(key), value: btoa(key) });
      await put.then(
        () => acknowledged.push(key),
        () => undefined,
      );
    }
  }

  /** Waits for a condition of the present spec. */
  async function until(type: string, expected: object) {
    const current = async () => {
      const it = await cluster();
      return {
        ...conditionOf(it, type),
        isCurrent: conditionOf(it, type)?.observedGeneration === it.metadata.generation,
      };
    };
    await expect.poll(current, { interval: 100, timeout: 120_000 }).toMatchObject({ ...expected, isCurrent: true });
  }

  return {
    admin,
    host,
    workers,
    changes,
    older,
    newer,
    cluster,
    ask,
    until,
    findings: () => running[0].findings(),
    change: (spec) => admin.patch(EtcdCluster, 'demo', { spec }),
    beginWriting: () => ['a', 'b'].forEach((client) => void write(client)),

    leader: async (): Promise<string> => {
      const [member] = (await cluster()).status.members.ready;
      const [{ leader }, { members }] = [
        await ask(member, 'maintenance/status'),
        await ask(member, 'cluster/member/list'),
      ];
      return members.find(({ ID }) => ID === leader).name;
    },

    /** Waits until it is ready and takes writes. Then etcd itself must agree, and each member must have every write. */
    reaches: async (size: number, version: string): Promise<string[]> => {
      await until('Ready', { status: 'True' });
      const { status } = await cluster();
      expect(status).toMatchObject({ phase: 'Running', size, currentVersion: version, members: { unready: [] } });
      const { length } = acknowledged;
      await expect.poll(() => acknowledged.length).toBeGreaterThan(length + 5);
      const written = [...acknowledged];
      for (const member of status.members.ready) {
        const { members } = await ask(member, 'cluster/member/list');
        expect(members.map(({ name, isLearner }) => (isLearner ? '' : name)).sort()).toEqual(status.members.ready);
        expect(await ask(member, 'maintenance/status')).toMatchObject({ version });
        const { kvs = [] } = await ask(member, 'kv/range', { key: btoa('a'), range_end: btoa('c') });
        const held = new Set(kvs.map(({ value }) => atob(value)));
        expect(written.filter((key) => !held.has(key))).toEqual([]);
      }
      await expect.poll(() => admin.names(Pod)).toEqual(status.members.ready);
      return status.members.ready;
    },
  };
}
