import { existsSync, readFileSync } from 'node:fs';
import { Cluster, Machine, MachineDeployment } from 'evenkeel/cluster-api';
import { Deployment, Node, Secret } from 'evenkeel/kinds';
import { describe, expect, it, onTestFinished } from 'vitest';
import { Admin } from '../support/admin.ts';
import { lacksControlPlane } from '../support/assets.ts';
import { EVENKEEL, launch } from '../support/command.ts';
import { startControlPlane } from '../support/control-plane.ts';
import { scratchFolder } from '../support/scratch-folder.ts';
import { adminOf, conditionOf, workloadOf } from './looking.ts';

function run(...more: string[]) {
  const args = ['run', 'cluster-api', 'memory-provider', ...more, '--install-crds', '-f', 'examples/cluster-api'];
  return launch(process.execPath, [EVENKEEL, ...args]);
}

async function expectLifeOfExample(home: Admin, { child, ended }: ReturnType<typeof run>) {
  await expect.poll(async () => (await home.get(MachineDeployment, 'workers'))?.status?.availableReplicas).toBe(3);
  await expect.poll(async () => conditionOf(await home.get(Cluster, 'demo'), 'Available')).toBe('True/Available');
  const workload = await workloadOf(home, 'demo', 'kube-system');
  await expect.poll(() => workload.names(Deployment)).toEqual(['dns']);
  expect(await workload.names(Node)).toEqual(await home.names(Machine));

  await home.delete(Cluster, 'demo');
  for (const kind of [Cluster, Machine, Secret]) await expect.poll(() => home.names(kind)).toEqual([]);
  child.kill('SIGINT');
  expect(await ended).toMatchObject({ status: 0, stderr: expect.not.stringMatching(/"level":"error"|"finding"/) });
}

describe('evenkeel run cluster-api memory-provider', () => {
  it('makes and deletes the example on the embedded server', async () => {
    const file = scratchFolder()('kubeconfig');
    const running = run('--embedded', '--write-kubeconfig', file);
    await expect.poll(() => existsSync(file)).toBe(true);
    await expectLifeOfExample(adminOf(readFileSync(file, 'utf8')), running);
  });

  it.skipIf(lacksControlPlane())('makes and deletes the example on a real server', async () => {
    // A server of its own, since other tests install other CRDs of these names.
    const server = await startControlPlane();
    onTestFinished(() => server.stop());
    await expectLifeOfExample(
      new Admin(server, 'default'),
      run('garbage-collector', '--kubeconfig', server.kubeconfig),
    );
  });
});
