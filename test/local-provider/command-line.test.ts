import { readdirSync, writeFileSync } from 'node:fs';
import clusterApi, { Cluster } from 'evenkeel/cluster-api';
import { describe, expect, it, onTestFinished, vi } from 'vitest';
import { main } from '../../src/cli/program.ts';
import { startEmbedded } from '../../src/embedded.ts';
import { launch, pidsIn } from '../../src/providers/local/host/processes.ts';
import { Admin } from '../support/admin.ts';
import { scratchFolder } from '../support/scratch-folder.ts';

async function evenkeel(...args) {
  const stderr = vi.spyOn(process.stderr, 'write').mockReturnValue(true);
  try {
    return [await main(args), stderr.mock.calls.map(([text]) => text).join('')];
  } finally {
    stderr.mockRestore();
  }
}

describe('evenkeel cluster', () => {
  it.each([
    ['create Demo', 2, 'cannot name a cluster'],
    ['create demo --members 2', 2, 'give --members an odd number'],
    ['create demo --members 0', 2, 'Write a whole number, 1 or more'],
    ['create demo --kubernetes-version stable', 2, 'is not a version'],
    ['create demo --kubernetes-version 1.99', 1, 'kubernetes-server=1.99 etcd'],
    ['create demo --real-workers --workers 0', 2, '--workers to be 1 or more'],
    ['describe --kubeconfig other', 2, 'give only one'],
    ['kubeconfig demo --context other', 2, 'give only one'],
    ['kubeconfig --management -n other', 2, 'leave out'],
    ['purge --yes', 1, 'there is no data folder'],
    ['describe -n Odd', 2, 'is not the name of a namespace'],
    ['describe demo', 1, 'there is no cluster in'],
    ['delete demo', 1, 'there is no cluster in'],
    ['kubeconfig', 2, "either a cluster's name or --management"],
    ['kubeconfig demo --management', 2, "either a cluster's name or --management"],
  ])('%s fails, and makes nothing', async (line, status, message) => {
    const scratch = scratchFolder();
    expect(await evenkeel('cluster', ...line.split(' '), '--data-dir', scratch('data'))).toEqual([
      status,
      expect.stringContaining(message),
    ]);
    expect(readdirSync(scratch())).toEqual([]);
  });

  it('names the way out when its management cluster cannot start, which ends every process and keeps the programs', async () => {
    const components = { etcd: { program: '/gone/etcd', args: [] }, 'kube-apiserver': { image: 'server:v1.99.0' } };
    const scratch = scratchFolder({
      'format.json': '{"format":1}',
      'programs/mine': '',
      'kubeconfigs/demo.default': '',
      'hosts/demo_1/owner.json': '{}',
      'management/ca.crt': '',
      'management/apiserver-kubelet-client.crt': '',
      'management/apiserver-kubelet-client.key': '',
    });
    const member = { components, apiServer: { host: '127.0.0.1', port: 1 }, pki: scratch('management') };
    writeFileSync(scratch('management/member.json'), JSON.stringify(member));
    const cluster = (...args) => evenkeel('cluster', ...args, '--data-dir', scratch());
    const child = await launch(scratch('hosts/demo_1'), 'etcd', {
      program: process.execPath,
      args: ['-e', 'setTimeout(() => {}, 6e4)'],
    });
    onTestFinished(() => void child.kill());
    expect(await cluster('delete', 'demo')).toEqual([
      1,
      expect.stringMatching(/v1.99.0 is not installed[^]*cluster purge/),
    ]);
    expect(await cluster('purge')).toEqual([2, expect.stringContaining('add --yes')]);
    expect(pidsIn(scratch('hosts/demo_1'))).toEqual({ etcd: child.pid });
    expect(await cluster('purge', '--yes')).toEqual([0, '']);
    expect(pidsIn(scratch('hosts/demo_1'))).toEqual({});
    expect(readdirSync(scratch(), { recursive: true, encoding: 'utf8' }).sort()).toEqual([
      'format.json',
      'hosts',
      'programs',
      'programs/mine',
    ]);
  });

  it('describes all conditions on request, and deletes no Cluster that is paused', async () => {
    const embedded = await startEmbedded();
    onTestFinished(() => embedded.stop());
    await embedded.start(clusterApi, { installCrds: true, logLevel: 'error' });
    const server = await embedded.serve();
    const [home, scratch] = [new Admin(server, 'default'), scratchFolder({ kubeconfig: server.kubeconfig })];
    const cluster = (...args) => evenkeel('cluster', ...args, '--kubeconfig', scratch('kubeconfig'));
    const controlPlaneEndpoint = { host: 'demo.example.com', port: 443 };
    await home.create(Cluster, 'demo', {
      spec: { controlPlaneEndpoint, controlPlaneRef: { apiGroup: 'a.example.com', kind: 'A', name: 'a' } },
    });
    await expect.poll(async () => (await home.get(Cluster, 'demo')).status?.conditions?.length).toBeGreaterThan(1);
    const stdout = vi.spyOn(process.stdout, 'write').mockReturnValue(true);
    onTestFinished(() => stdout.mockRestore());
    await cluster('describe');
    await cluster('describe', '--all-conditions');
    expect(stdout.mock.calls.map(([text]) => text.includes('Paused'))).toEqual([false, true]);

    await home.patch(Cluster, 'demo', { metadata: { annotations: { 'cluster.x-k8s.io/paused': '' } } });
    expect(await cluster('delete', 'demo')).toEqual([1, expect.stringContaining('remove its annotation')]);
    await home.patch(Cluster, 'demo', { spec: { paused: true } });
    expect(await cluster('delete', 'demo')).toEqual([1, expect.stringContaining('spec.paused')]);
    expect((await home.get(Cluster, 'demo')).metadata.deletionTimestamp).toBeUndefined();
  });

  it('says what a management cluster that was named lacks', async () => {
    const embedded = await startEmbedded();
    const scratch = scratchFolder({ kubeconfig: (await embedded.serve()).kubeconfig });
    const result = await evenkeel('cluster', 'describe', '--kubeconfig', scratch('kubeconfig')).finally(() =>
      embedded.stop(),
    );
    expect(result).toEqual([
      2,
      expect.stringMatching(/does not serve Cluster; .*evenkeel run cluster-api local-provider --install-crds/),
    ]);
  });
});

it('evenkeel check refuses the local provider, whose processes would be real', async () => {
  expect(await evenkeel('check', 'local-provider')).toEqual([2, expect.stringContaining('starts real processes')]);
});
