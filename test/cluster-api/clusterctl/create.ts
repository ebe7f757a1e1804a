import { readFileSync } from 'node:fs';
import { Cluster, MachineDeployment } from 'evenkeel/cluster-api';
import { expect, it, onTestFinished } from 'vitest';
import { Admin } from '../../support/admin.ts';
import { evenkeel } from '../../support/command.ts';
import { scratchFolder } from '../../support/scratch-folder.ts';
import { uniqueName } from '../../support/world.ts';
import { createCluster, TEMPLATE } from './memory-cluster.ts';
import { planes, runOperators } from './rig.ts';

export function create() {
  it('makes a cluster from a template, which describe then shows', async () => {
    const namespace = uniqueName('create');
    onTestFinished(await runOperators(planes.source, namespace));
    const made = await createCluster(planes.source, namespace);
    expect(made).toMatchObject({ status: 0, stderr: '' });
    expect(readFileSync(/--kubeconfig (\S+) get nodes/.exec(made.stdout)[1], 'utf8')).toContain('prod-admin');
    const describe = () => evenkeel(['cluster', 'describe', '--kubeconfig', planes.source.kubeconfig, '-n', namespace]);
    await expect
      .poll(async () => (await describe()).stdout)
      .toMatch(/MachineDeployment prod-workers +2 available of 2, v1.34.0/);
    expect((await createCluster(planes.source, namespace)).stderr).toContain('exists; choose another name');
  });

  it.each([
    ['kind: MemoryCluster\n', 'kind: AWSCluster\n', 'does not serve AWSCluster'],
    ['  controlPlaneRef:', '  paused: soon\n  controlPlaneRef:', 'spec.paused'],
    ['${KUBERNETES_VERSION}', '${REGION} ${KEY}', 'these variables are not set: KEY, REGION'],
  ])('makes nothing of a template in which %j is %j', async (good, bad, message) => {
    const admin = new Admin(planes.source, uniqueName('create'));
    const from = scratchFolder({ 'bad.yaml': readFileSync(TEMPLATE, 'utf8').replace(good, () => bad) })('bad.yaml');
    expect((await createCluster(planes.source, admin.namespace, { from })).stderr).toContain(message);
    expect([...(await admin.names(Cluster)), ...(await admin.names(MachineDeployment))]).toEqual([]);
  });
}
