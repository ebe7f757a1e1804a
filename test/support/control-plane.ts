import { type ChildProcess, spawn } from 'node:child_process';
import { generateKeyPairSync, randomUUID } from 'node:crypto';
import { once } from 'node:events';
import { closeSync, existsSync, mkdtempSync, openSync, readFileSync, rmSync, writeFileSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { setTimeout as delay } from 'node:timers/promises';
import { freePorts } from '../../src/checker/external/real/free-ports.ts';
import { asset, defaultEtcd } from './assets.ts';
import type { KeyPair } from './certificates.ts';
import { call, kubeconfigFor, type Server } from './server.ts';

export interface ControlPlane extends Server {
  /** Where etcd keeps its data. */
  readonly dataFolder: string;
  readonly etcdUrl: string;
  /** Stops both processes, calls `meanwhile`, and starts them again on the same ports. */
  restart(meanwhile?: () => void): Promise<void>;
  restartOnly(program: Program): Promise<void>;
  stop(): Promise<void>;
}

interface ControlPlaneOptions {
  /** Added to the API server's. */
  readonly flags?: readonly string[];
  /** It serves this certificate, and takes the client certificates that this has signed. */
  readonly authority?: KeyPair;
  /** The path of etcd. The default is `defaultEtcd()`. */
  readonly etcd?: string;
}

const PROGRAMS = ['etcd', 'kube-apiserver'] as const;
type Program = (typeof PROGRAMS)[number];

/** Starts a real etcd and kube-apiserver on loopback. */
export async function startControlPlane({
  flags = [],
  authority,
  etcd = defaultEtcd(),
}: ControlPlaneOptions = {}): Promise<ControlPlane> {
  const folder = mkdtempSync(join(tmpdir(), 'evenkeel-control-plane-'));
  const file = (name: string): string => join(folder, name);
  const [port, clientPort, peerPort] = await freePorts(3);
  const url = `https://127.0.0.1:${port}`;
  const etcdUrl = `http://127.0.0.1:${clientPort}`;
  const token = randomUUID();
  writeFileSync(file('tokens.csv'), `${token},admin,admin,system:masters\n`, { mode: 0o600 });
  const { privateKey } = generateKeyPairSync('ec', { namedCurve: 'P-256' });
  writeFileSync(file('accounts.key'), privateKey.export({ type: 'sec1', format: 'pem' }), { mode: 0o600 });
  if (authority) {
    writeFileSync(file('apiserver.crt'), authority.cert);
    writeFileSync(file('apiserver.key'), authority.key, { mode: 0o600 });
  }

  const processes = new Map<Program, ChildProcess>();
  const kill = (): void => processes.forEach((child) => child.kill('SIGKILL'));
  process.on('exit', kill);

  function launch(name: Program, args: readonly string[]): void {
    if (processes.has(name)) return;
    const log = openSync(file('log'), 'a');
    processes.set(name, spawn(name === 'etcd' ? etcd : asset(name), args, { stdio: ['ignore', log, log] }));
    closeSync(log);
  }

  async function up(): Promise<string> {
    launch('etcd', [
      `--data-dir=${file('etcd')}`,
      '--unsafe-no-fsync',
      `--listen-client-urls=${etcdUrl}`,
      `--advertise-client-urls=${etcdUrl}`,
      `--listen-peer-urls=http://127.0.0.1:${peerPort}`,
    ]);
    launch('kube-apiserver', [
      `--etcd-servers=${etcdUrl}`,
      `--cert-dir=${folder}`,
      '--bind-address=127.0.0.1',
      '--advertise-address=127.0.0.1',
      '--endpoint-reconciler-type=none',
      `--secure-port=${port}`,
      `--token-auth-file=${file('tokens.csv')}`,
      '--authorization-mode=RBAC',
      '--disable-admission-plugins=ServiceAccount',
      `--service-account-key-file=${file('accounts.key')}`,
      `--service-account-signing-key-file=${file('accounts.key')}`,
      '--service-account-issuer=https://kubernetes.default.svc',
      '--service-cluster-ip-range=10.96.0.0/16',
      ...(authority ? [`--client-ca-file=${file('apiserver.crt')}`] : []),
      ...flags,
    ]);
    for (let tries = 0; tries < 1200 && [...processes.values()].every((child) => child.exitCode === null); tries++) {
      await delay(100);
      if (!existsSync(file('apiserver.crt'))) continue;
      const ca = readFileSync(file('apiserver.crt'), 'utf8');
      const ready = (path: string): Promise<boolean> =>
        call({ url, ca, token }, 'GET', path).then(
          ({ status }) => status === 200,
          () => false,
        );
      if ((await ready('/readyz')) && (await ready('/api/v1/namespaces/default'))) return ca;
    }
    await down();
    throw new Error(`the control plane did not start:\n${readFileSync(file('log'), 'utf8').slice(-3000)}`);
  }

  async function down(names: readonly Program[] = PROGRAMS): Promise<void> {
    // The API server would wait a minute for its watchers; etcd needs a clean stop to flush its data.
    for (const name of names.toReversed()) {
      const child = processes.get(name);
      processes.delete(name);
      if (!child || child.exitCode !== null || child.signalCode !== null) continue;
      child.kill(name === 'etcd' ? 'SIGTERM' : 'SIGKILL');
      await once(child, 'exit');
    }
  }

  const ca = await up();
  writeFileSync(file('kubeconfig'), kubeconfigFor({ url, ca, token }), { mode: 0o600 });
  return {
    url,
    ca,
    token,

    kubeconfig: file('kubeconfig'),
    dataFolder: file('etcd'),
    etcdUrl,
    async restart(meanwhile) {
      await down();
      meanwhile?.();
      await up();
    },
    async restartOnly(name) {
      await down([name]);
      await up();
    },
    async stop() {
      await down();
      process.off('exit', kill);
      rmSync(folder, { recursive: true, force: true });
    },
  };
}

export { freePorts };
