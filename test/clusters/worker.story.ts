import { execFileSync } from 'node:child_process';
import { readdirSync, readFileSync, readlinkSync } from 'node:fs';
import { join } from 'node:path';
import { describe, expect, it, onTestFinished } from 'vitest';
import { follow } from '../../src/cli/cluster/follow.ts';
import { OwnManagement } from '../../src/providers/local/management/own-management.ts';
import { killAll } from '../../src/providers/local/host/processes.ts';
import { asset, lacks, projectRoot } from '../support/assets.ts';
import { Rig } from './rig.ts';

const isRoot = process.geteuid?.() === 0;
if (!isRoot) console.warn('Skipping: a real worker needs root');

/** The processes below one, with the names of their programs. */
function descendantsOf(pid) {
  const children = readdirSync(`/proc/${pid}/task`).flatMap((task) =>
    readFileSync(`/proc/${pid}/task/${task}/children`, 'utf8').split(' ').filter(Boolean),
  );
  return children.flatMap((child) => [{ pid: child, name: nameOf(child) }, ...descendantsOf(child)]);
}

function nameOf(pid) {
  try {
    return readlinkSync(`/proc/${pid}/exe`).split('/').at(-1);
  } catch {
    return undefined;
  }
}

describe.skipIf(!isRoot || lacks(asset('kubelet'), join(projectRoot, '.assets/containers')))('A real worker', () => {
  it('joins with its token and runs a Pod, with logs and a port-forward; and all of it ends with its one process', async () => {
    const rig = new Rig();
    onTestFinished(() => rig.close());
    await rig.cluster('create', 'demo', '--real-workers');
    const flags = [
      '--kubeconfig',
      join(rig.folder, 'kubeconfigs/demo.default'),
      '--cache-dir',
      join(rig.folder, 'cache'),
    ];
    const kubectl = (...args) => execFileSync(asset('kubectl'), [...flags, ...args], { encoding: 'utf8' });
    expect(kubectl('get', 'csr')).toMatch(/system:bootstrap:\w{6} .*Approved,Issued/);
    expect(kubectl('get', 'nodes', '-l', 'evenkeel/stand-in', '-o', 'name')).toBe('');

    await rig.until('there is an account for Pods', () => kubectl('get', 'serviceaccounts', '-o', 'name') !== '');
    kubectl(
      'run',
      'web',
      '--image',
      'localhost/busybox:1',
      '--',
      'sh',
      '-c',
      'echo served > /index.html; httpd -p 8080 -h /; echo hello from $(hostname); sleep 1000',
    );
    kubectl('wait', '--for=condition=Ready', 'pod/web', '--timeout=5m');
    await rig.until('it has said hello', () => kubectl('logs', 'web') === 'hello from web\n');
    const limits = { what: 'a port-forward', after: '2m', deadline: AbortSignal.timeout(120_000) };
    const reply = await follow({ kubeconfig: new OwnManagement(rig.folder).kubeconfig }, limits, (ctx) =>
      ctx
        .cluster({ secret: 'demo-kubeconfig', namespace: 'default' })
        .portForward({ pod: 'web', port: 8080 }, async (tunnel) => {
          await tunnel.write(Buffer.from('GET / HTTP/1.0\r\n\r\n'));
          let text = '';
          for await (const bytes of tunnel) text += Buffer.from(bytes).toString();
          return text;
        }),
    );
    expect(reply).toMatch(/200 OK[^]*served\n$/);

    const worker = rig.processes('hosts').find(({ name }) => name === 'worker');
    const below = descendantsOf(worker.pid);
    expect(below.map(({ name }) => name)).toEqual(expect.arrayContaining(['kubelet', 'containerd', 'busybox']));
    await killAll(worker.folder);
    await rig.until('its processes have ended', () => below.every(({ pid, name }) => !name || nameOf(pid) !== name));
    await rig.until('its Node is not ready', () => kubectl('get', 'nodes').includes('NotReady'));
    expect(await rig.cluster('describe', 'demo')).toContain('Dead');
    await rig.cluster('delete', 'demo');
    expect([rig.processes(), readdirSync(join(rig.folder, 'hosts'))]).toEqual([[], []]);
  });
});
