import { Machine, MachinePool } from 'evenkeel/cluster-api';
import { Node } from 'evenkeel/kinds';
import { describe, expect, it } from 'vitest';
import { allowDisruptions } from './drain.ts';
import { NEW, OLD, stageWithCluster } from './stage.ts';
import { allWell, CLUSTER_NAME, conditionsOf, nameOf, ownersOf, POOL_NAME, UNINITIALIZED } from './wire.ts';

/** Asserts that the pool, its provider, its Nodes and any Machines agree on so many hosts of this version. */
async function expectHosts(s, withMachines, count, version) {
  const pool = await s.w.get(MachinePool, 'pool');
  const ids = (await s.w.get(s.kinds.InfraPool, 'herd')).spec.providerIDList;
  const nodes = await s.workload.list(Node);
  expect([pool.spec.providerIDList, nodes.map(({ spec }) => spec.providerID)]).toEqual([ids, ids]);
  expect(nodes.map(({ status }) => status.nodeInfo.kubeletVersion)).toEqual(Array(count).fill(version));
  expect(pool.status).toMatchObject({
    ...(withMachines ? allWell(count) : { replicas: count, readyReplicas: count, availableReplicas: count }),
    phase: 'Running',
    observedGeneration: pool.metadata.generation,
    nodeRefs: nodes.map(({ metadata: { name, uid } }) => ({ name, uid })),
  });
  const machines = await s.w.list(Machine);
  expect(machines.map(({ spec }) => spec.providerID)).toEqual(withMachines ? ids : []);
}

export function pools(contract) {
  describe.each([
    ['without', false],
    ['with', true],
  ])('%s Machines', (_, withMachines) => {
    it('comes up through its phases, and takes over its Nodes', async () => {
      const s = await stageWithCluster(contract);
      s.provider.holds.add('Config').add('InfraPool').add('kubelet');
      await s.addPool({ replicas: 2, withMachines });
      const states = [];
      for (const hold of ['', 'Config', 'InfraPool', 'kubelet']) {
        s.provider.holds.delete(hold);
        await s.settle();
        const pool = await s.w.get(MachinePool, 'pool');
        const { BootstrapConfigReady, InfrastructureReady } = conditionsOf(pool);
        states.push([pool.status.phase, BootstrapConfigReady, InfrastructureReady]);
      }
      expect(states).toEqual([
        ['Pending', 'False/NotReady', 'False/NotReady'],
        ['Provisioning', 'True/Ready', 'False/NotReady'],
        [expect.stringMatching(/^(?:Provisioned|ScalingUp)$/), 'True/Ready', 'True/Ready'],
        ['Running', 'True/Ready', 'True/Ready'],
      ]);
      await expectHosts(s, withMachines, 2, OLD);

      const pool = await s.w.get(MachinePool, 'pool');
      expect(pool).toMatchObject({
        metadata: { finalizers: ['machinepool.cluster.x-k8s.io'], labels: { [CLUSTER_NAME]: 'prod' } },
        spec: { template: { spec: { bootstrap: { dataSecretName: 'trough-data' } } } },
        status: { initialization: { bootstrapDataSecretCreated: true, infrastructureProvisioned: true } },
      });
      expect([ownersOf(pool), conditionsOf(pool).Paused]).toEqual([['Cluster/prod'], 'False/NotPaused']);
      for (const object of [await s.w.get(s.kinds.Config, 'trough'), await s.w.get(s.kinds.InfraPool, 'herd')])
        expect([ownersOf(object), object.metadata.labels[CLUSTER_NAME]]).toEqual([
          ['controller MachinePool/pool'],
          'prod',
        ]);
      for (const { metadata, spec } of await s.workload.list(Node)) {
        expect(spec.taints).not.toContainEqual(UNINITIALIZED);
        expect(metadata.annotations).toMatchObject({
          [CLUSTER_NAME]: 'prod',
          'cluster.x-k8s.io/cluster-namespace': s.w.namespace,
          'cluster.x-k8s.io/owner-kind': 'MachinePool',
          'cluster.x-k8s.io/owner-name': 'pool',
        });
      }
      for (const machine of await s.w.list(Machine)) {
        expect(machine).toMatchObject({
          metadata: {
            labels: { [CLUSTER_NAME]: 'prod', [POOL_NAME]: 'pool' },
            finalizers: ['machine.cluster.x-k8s.io'],
          },
          spec: { bootstrap: { dataSecretName: '' }, infrastructureRef: { kind: 'Ox', name: nameOf(machine) } },
          status: { phase: 'Running' },
        });
        expect(ownersOf(machine)).toEqual(['controller MachinePool/pool']);
        expect(conditionsOf(machine)).toMatchObject({ Ready: 'True/Ready', UpToDate: 'True/UpToDate' });
        expect(ownersOf(await s.w.get(s.kinds.InfraMachine, nameOf(machine)))).toContain(
          `controller Machine/${nameOf(machine)}`,
        );
      }
    });

    it(
      'follows its provider in scaling and rolling, and is deleted with its Nodes',
      { tags: withMachines ? ['long'] : [] },
      async () => {
        const s = await stageWithCluster(contract);
        await s.addPool({ withMachines });
        await expectHosts(s, withMachines, 1, OLD);
        for (const [replicas, phase] of [
          [3, 'ScalingUp'],
          [2, 'ScalingDown'],
        ]) {
          await s.w.patch(MachinePool, 'pool/scale', { spec: { replicas } });
          await s.w.settle();
          expect((await s.w.get(MachinePool, 'pool')).status.phase).toBe(phase);
          await s.settle();
          await expectHosts(s, withMachines, replicas, OLD);
        }
        await s.edit(MachinePool, 'pool', { spec: { template: { spec: { version: NEW } } } });
        await expectHosts(s, withMachines, 2, NEW);

        s.provider.holds.add('release');
        await s.remove(MachinePool, 'pool');
        expect((await s.w.get(MachinePool, 'pool')).status.phase).toBe('Deleting');
        expect(await s.workload.names(Node)).toHaveLength(2);
        s.provider.holds.clear();
        await s.settle();
        const left = [MachinePool, Machine, s.kinds.InfraPool, s.kinds.InfraMachine, s.kinds.Config].map((kind) =>
          s.w.names(kind),
        );
        expect((await Promise.all([...left, s.workload.names(Node)])).flat()).toEqual([]);
      },
    );
  });

  it('drains a Machine that is deleted, and gets another from its provider', async () => {
    const s = await stageWithCluster(contract);
    await s.addPool({ withMachines: true });
    const [machine] = await s.w.list(Machine);
    await s.addPod('guarded', machine, { labels: { guarded: 'yes' } });
    await allowDisruptions(s, 0);
    await s.remove(Machine, nameOf(machine));
    expect(await s.conditions(Machine, nameOf(machine))).toMatchObject({ Deleting: 'True/DrainingNode' });
    await allowDisruptions(s, 1);
    await s.pass(1000);
    expect([s.evicted, await s.w.names(Machine)]).toEqual([['guarded'], ['pool-1']]);
    await expectHosts(s, true, 1, OLD);
  });

  it('has an unhealthy Machine remediated externally', async () => {
    const s = await stageWithCluster(contract);
    const { Remediation, RemediationTemplate } = s.kinds;
    await s.addPool({ replicas: 2, withMachines: true });
    await s.w.create(RemediationTemplate, 'reboot', { spec: { template: { spec: {} } } });
    const templateRef = { apiVersion: RemediationTemplate.apiVersion, kind: RemediationTemplate.kind, name: 'reboot' };
    await s.addCheck({ selector: { matchLabels: { team: null, [POOL_NAME]: 'pool' } }, remediation: { templateRef } });
    await s.provider.report(s.provider.nodeOf('pool-0'), { Ready: 'False' });
    await s.pass(31_000);
    expect(await s.w.names(Remediation)).toEqual(['pool-0']);
    expect((await s.w.get(MachinePool, 'pool')).status).toMatchObject({ replicas: 2, readyReplicas: 1 });
    await s.provider.report(s.provider.nodeOf('pool-0'));
    await s.settle();
    expect(await s.w.names(Remediation)).toEqual([]);
    await expectHosts(s, true, 2, OLD);
  });
}
