// The top process of a real worker. Its arguments are a file with its Setup, and the address of the Service
// `kubernetes`. When it ends, all the worker's processes end.
import { type ChildProcess, execFileSync, spawn, type StdioOptions } from 'node:child_process';
import { once } from 'node:events';
import { writeFileSync } from 'node:fs';
import { isIPv4, type Server } from 'node:net';
import { join } from 'node:path';
import { listenAt } from '../host/address.ts';
import { readJson } from '../host/json-file.ts';
import { relay } from './relay.ts';
import { BOOT, HOLD } from './scripts.ts';
import type { Setup } from './setup.ts';

const { mounts, flags, endpoint, kubelet, firstUid } = readJson<Setup>(process.argv[2] ?? '') ?? process.exit(0);

function start(program: string, args: readonly string[], stdio: StdioOptions): ChildProcess {
  return spawn(program, args, { stdio }).once('exit', (status) => {
    console.error(`Error: ${program} has ended with status ${status}`);
    process.exit(1);
  });
}

const folders = [mounts.node, mounts.runtime, mounts.kubernetes, mounts.images];
const holder = start('unshare', ['--mount', 'sh', '-c', HOLD, 'hold', ...folders], ['pipe', 'pipe', 'inherit']);
await once(holder.stdout ?? holder, 'data');
for (const map of ['uid_map', 'gid_map']) writeFileSync(`/proc/${holder.pid}/${map}`, `0 ${firstUid} 65536\n`);

const target = ['--target', String(holder.pid), '--net'];
const asFirst = ['unshare', '--pid', '--fork', '--mount-proc', '--kill-child'];
start(
  'nsenter',
  [...target, '--user', '--mount', ...asFirst, 'sh', '-c', BOOT, 'boot', ...flags],
  ['pipe', 'inherit', 'inherit'],
);

// There is no kube-proxy, so the worker itself takes the Service's address.
const serviceIP = process.argv[3] ?? '';
const service = isIPv4(serviceIP) ? { host: serviceIP, port: 443 } : undefined;
const busybox = join(mounts.runtime, 'bin/busybox');
if (service) execFileSync('nsenter', [...target, busybox, 'ip', 'address', 'add', `${serviceIP}/32`, 'dev', 'lo']);

const endpoints = JSON.stringify({ endpoint, kubelet, service });
const command = [process.execPath, join(import.meta.dirname, 'inside.js'), endpoints];
const inside = start('nsenter', [...target, ...command], ['ignore', 'inherit', 'inherit', 'ipc']);
const [, theirs] = (await once(inside, 'message')) as [unknown, Server];
relay(theirs, endpoint);
const own = await listenAt(kubelet);
inside.send('kubelet', own, () => own.close());
