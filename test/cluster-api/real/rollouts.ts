import { Cluster, Machine, MachineDeployment, MachineSet } from 'evenkeel/cluster-api';
import { Node } from 'evenkeel/kinds';
import { expect, it } from 'vitest';
import { sampled } from '../../support/sampled.ts';
import { NEW, OLD, stageWithCluster } from './stage.ts';
import { allWell, isDeleting, nameOf, OUTDATED, REVISION, UNINITIALIZED } from './wire.ts';

const UPGRADE = { template: { spec: { version: NEW } } };

export function rollouts(contract) {
  sampled(
    [['the default bounds', undefined, { most: 3, least: 2 }]],
    [
      [
        'no surge',
        { type: 'RollingUpdate', rollingUpdate: { maxSurge: 0, maxUnavailable: '50%' } },
        { most: 2, least: 1 },
      ],
    ],
  )('rolls to a new version with %s, and uses them to the full', async (_, strategy, bounds) => {
    const s = await stageWithCluster(contract);
    await s.addDeployment({ replicas: 2, ...(strategy && { rollout: { strategy } }) });
    const seen = { most: 0, least: Infinity };
    const rolling = new Set();
    await s.edit(MachineDeployment, 'workers', { spec: UPGRADE }, async () => {
      const machines = await s.w.list(Machine);
      const serving = machines.filter((machine) => !isDeleting(machine) && machine.status?.nodeRef);
      seen.most = Math.max(seen.most, machines.length);
      seen.least = Math.min(seen.least, serving.length);
      rolling.add((await s.conditions(Cluster, 'prod')).RollingOut);
    });
    expect([seen, [...rolling]]).toEqual([bounds, ['True/RollingOut', 'False/NotRollingOut']]);
    expect(await s.w.get(MachineDeployment, 'workers')).toMatchObject({
      metadata: { annotations: { [REVISION]: '2' } },
      status: { ...allWell(2), versions: [{ version: NEW, replicas: 2 }] },
    });
    expect(await s.w.list(MachineSet)).toMatchObject([{ metadata: { annotations: { [REVISION]: '2' } } }]);
    expect((await s.workload.list(Node)).map(({ status }) => status.nodeInfo.kubeletVersion)).toEqual([NEW, NEW]);
    expect(s.provider.hosts.size).toBe(4);
  });

  it('rolls OnDelete only as Machines are deleted, and marks the old ones meanwhile', { tags: ['long'] }, async () => {
    const s = await stageWithCluster(contract);
    const [first, second] = await s.addDeployment({ replicas: 2, rollout: { strategy: { type: 'OnDelete' } } });
    const [oldSet] = await s.w.names(MachineSet);
    const versions = async () => (await s.w.list(Machine)).map(({ spec }) => spec.version).sort();
    await s.edit(MachineDeployment, 'workers', { spec: UPGRADE });
    expect(await s.w.names(Machine)).toEqual([first, second].map(nameOf));
    expect((await s.w.get(MachineSet, oldSet)).metadata.annotations['cluster.x-k8s.io/disable-machine-create']).toBe(
      'true',
    );
    expect(await s.conditions(Machine, nameOf(first))).toMatchObject({ UpToDate: 'False/NotUpToDate' });
    expect(await s.conditions(MachineDeployment, 'workers')).toMatchObject({
      RollingOut: 'True/RollingOut',
      MachinesUpToDate: 'False/NotUpToDate',
    });
    expect((await s.nodeOf(first)).spec.taints).toContainEqual(OUTDATED);

    await s.remove(Machine, nameOf(first));
    expect(await versions()).toEqual([OLD, NEW]);
    await s.remove(Machine, nameOf(second));
    expect([await versions(), s.provider.hosts.size]).toEqual([[NEW, NEW], 4]);
    expect(await s.w.get(MachineSet, oldSet)).toBeUndefined();
    const taints = (await s.workload.list(Node)).flatMap(({ spec }) => spec.taints);
    expect(taints.filter(({ key }) => [OUTDATED.key, UNINITIALIZED.key].includes(key))).toEqual([]);
  });

  it(
    'scales but does not roll under spec.paused, and does neither under the annotation',
    { tags: ['long'] },
    async () => {
      const s = await stageWithCluster(contract);
      const versions = async () => (await s.w.list(Machine)).map(({ spec }) => spec.version);
      await s.addDeployment();
      await s.edit(MachineDeployment, 'workers', { spec: { paused: true, replicas: 2, ...UPGRADE } });
      expect([await versions(), (await s.w.names(MachineSet)).length]).toEqual([[OLD, OLD], 1]);

      const paused = (value) => ({ annotations: { 'cluster.x-k8s.io/paused': value } });
      await s.edit(MachineDeployment, 'workers', { metadata: paused(''), spec: { paused: false, replicas: 1 } });
      expect([await versions(), (await s.conditions(MachineDeployment, 'workers')).Paused]).toEqual([
        [OLD, OLD],
        'True/Paused',
      ]);
      await s.edit(MachineDeployment, 'workers', { metadata: paused(null) });
      expect(await versions()).toEqual([NEW]);
    },
  );
}
