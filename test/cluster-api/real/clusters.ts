import { Cluster, Machine, MachineDeployment, MachineHealthCheck, MachinePool, MachineSet } from 'evenkeel/cluster-api';
import { Secret } from 'evenkeel/kinds';
import { expect, it } from 'vitest';
import { WORKLOAD_CA } from './planes.ts';
import { referenceTo } from './provider-kinds.ts';
import { emptyStage, NEW, stageWithCluster } from './stage.ts';
import { allWell, CLUSTER_NAME, conditionsOf, ownersOf } from './wire.ts';

export function clusters(contract) {
  it('comes up as its infrastructure and then its control plane do', async () => {
    const s = await emptyStage(contract);
    s.provider.holds.add('InfraCluster').add('ControlPlane');
    await s.addCluster();
    let cluster = await s.w.get(Cluster, 'prod');
    expect([cluster.metadata.finalizers, cluster.status.phase]).toEqual([['cluster.cluster.x-k8s.io'], 'Provisioning']);
    expect(conditionsOf(cluster)).toMatchObject({
      Available: 'False/NotAvailable',
      InfrastructureReady: 'False/NotReady',
      ControlPlaneInitialized: 'False/NotInitialized',
      ControlPlaneAvailable: 'False/NotAvailable',
      RemoteConnectionProbe: 'False/ProbeFailed',
    });
    for (const object of [await s.w.get(s.kinds.InfraCluster, 'land'), await s.w.get(s.kinds.ControlPlane, 'plane')]) {
      expect(object.metadata.labels).toEqual({ [CLUSTER_NAME]: 'prod' });
      expect(ownersOf(object)).toEqual(['Cluster/prod']);
      expect(object.metadata.ownerReferences).toMatchObject([
        { apiVersion: Cluster.apiVersion, uid: cluster.metadata.uid },
      ]);
    }

    s.provider.holds.delete('InfraCluster');
    await s.settle();
    cluster = await s.w.get(Cluster, 'prod');
    expect([cluster.spec.controlPlaneEndpoint, cluster.status.phase]).toEqual([s.provider.endpoint, 'Provisioned']);
    expect(cluster.status.initialization.controlPlaneInitialized).not.toBe(true);
    expect(cluster.status.failureDomains).toEqual([
      { name: 'north', controlPlane: true, attributes: { soil: 'clay' } },
      { name: 'south', controlPlane: false },
    ]);

    s.provider.holds.clear();
    await s.settle();
    cluster = await s.w.get(Cluster, 'prod');
    expect(cluster.status).toMatchObject({
      observedGeneration: cluster.metadata.generation,
      initialization: { infrastructureProvisioned: true, controlPlaneInitialized: true },
      controlPlane: { desiredReplicas: 3, ...allWell(3) },
    });
    expect(conditionsOf(cluster)).toEqual({
      Available: 'True/Available',
      InfrastructureReady: 'True/Ready',
      ControlPlaneInitialized: 'True/Initialized',
      ControlPlaneAvailable: contract === 'v1beta1' ? 'True/Available' : 'True/AtHome',
      RemoteConnectionProbe: 'True/ProbeSucceeded',
      WorkersAvailable: 'True/NoWorkers',
      ControlPlaneMachinesReady: 'True/NoReplicas',
      ControlPlaneMachinesUpToDate: 'True/NoReplicas',
      WorkerMachinesReady: 'True/NoReplicas',
      WorkerMachinesUpToDate: 'True/NoReplicas',
      RollingOut: 'False/NotRollingOut',
      ScalingUp: 'False/NotScalingUp',
      ScalingDown: 'False/NotScalingDown',
      Remediating: 'False/NotRemediating',
      Paused: 'False/NotPaused',
      Deleting: 'False/NotDeleting',
    });
    const generations = cluster.status.conditions.map(({ observedGeneration }) => observedGeneration);
    expect(new Set(generations)).toEqual(new Set([cluster.metadata.generation]));
  });

  it('does nothing while it is paused, deletion included, and catches up afterwards', { tags: ['long'] }, async () => {
    const s = await stageWithCluster(contract);
    const [doomed] = await s.addDeployment({ replicas: 1 });
    await s.addPool({ replicas: 1 });
    await s.addCheck();
    const pausedStates = async () => {
      const kinds = [Cluster, MachineDeployment, MachineSet, Machine, MachinePool, MachineHealthCheck];
      const lists = await Promise.all(kinds.map((kind) => s.w.list(kind)));
      return new Set(lists.flat().map((object) => conditionsOf(object).Paused));
    };
    await s.edit(Cluster, 'prod', { spec: { paused: true } });
    expect(await pausedStates()).toEqual(new Set(['True/Paused']));

    const changes = s.recordComingsAndGoings();
    const remoteWrites = s.workload.proxy.writes().length;
    await s.edit(MachineDeployment, 'workers', { spec: { replicas: 2 } });
    await s.remove(Machine, doomed.metadata.name);
    await s.remove(MachinePool, 'pool');
    await s.provider.report(doomed.status.nodeRef.name, { Ready: 'False' });
    await s.pass(35_000);
    expect([changes(), s.workload.proxy.writes().length]).toEqual([[], remoteWrites]);
    expect(await s.w.list(MachineSet)).toMatchObject([{ spec: { replicas: 1 } }]);
    expect(await s.conditions(Machine, doomed.metadata.name)).toMatchObject({
      HealthCheckSucceeded: 'True/HealthCheckSucceeded',
    });
    expect(await s.w.names(MachinePool)).toEqual(['pool']);

    await s.edit(Cluster, 'prod', { spec: { paused: false } });
    expect(await pausedStates()).toEqual(new Set(['False/NotPaused']));
    expect((await s.w.get(MachineDeployment, 'workers')).status).toMatchObject(allWell(2));
    expect([await s.w.get(Machine, doomed.metadata.name), await s.w.names(MachinePool)]).toEqual([undefined, []]);
  });

  it('deletes a worker that its lagging watch hides before the control plane', async () => {
    const s = await stageWithCluster(contract);
    s.w.proxy.lag('machinedeployments');
    await s.w.aside.create(MachineDeployment, 'workers', {
      metadata: { labels: { [CLUSTER_NAME]: 'prod' } },
      spec: s.deploymentSpec(),
    });
    await s.w.delete(Cluster, 'prod');
    await s.w.within(10_000, () => s.w.proxy.writes({ verb: 'delete' }).length > 0);
    expect(s.w.proxy.writes({ verb: 'delete' })[0].plural).toBe('machinedeployments');
  });

  it('lists no workers while it waits for its control plane to go', async () => {
    const s = await stageWithCluster(contract);
    s.provider.holds.add('release');
    await s.remove(Cluster, 'prod');
    const runAgain = async (serviceDomain) => {
      await s.edit(Cluster, 'prod', { spec: { clusterNetwork: { serviceDomain } } });
      const { metadata, status } = await s.w.get(Cluster, 'prod');
      expect(status.conditions.find(({ type }) => type === 'Deleting')).toMatchObject({
        reason: 'WaitingForControlPlaneDeletion',
        observedGeneration: metadata.generation,
      });
      return s.w.proxy.requests({ verb: 'list', plural: 'machinedeployments' }).length;
    };
    const lists = await runAgain('one.example');
    expect(await runAgain('two.example')).toBe(lists);
  });

  it('is deleted workers first, then control plane, then infrastructure, and leaves nothing', async () => {
    const s = await stageWithCluster(contract);
    const [machine] = await s.addDeployment({ replicas: 2 });
    await s.addPool({ replicas: 1, withMachines: true });
    await s.addCheck();
    await s.addPod('app', machine);
    expect((await s.w.get(Cluster, 'prod')).status.workers).toMatchObject({ desiredReplicas: 3, ...allWell(3) });

    const stages = new Set();
    await s.remove(Cluster, 'prod', async () => {
      const cluster = await s.w.get(Cluster, 'prod');
      stages.add(cluster ? `${cluster.status.phase} ${conditionsOf(cluster).Deleting}` : 'gone');
    });
    expect([...stages]).toEqual([
      'Deleting True/WaitingForWorkersDeletion',
      'Deleting True/WaitingForControlPlaneDeletion',
      'Deleting True/WaitingForInfrastructureDeletion',
      'gone',
    ]);
    expect(s.provider.released.slice(-2)).toEqual(['ControlPlane', 'InfraCluster']);
    expect(s.evicted).toEqual([]);

    await s.collectGarbage();
    const kinds = [MachineDeployment, MachineSet, Machine, MachinePool, MachineHealthCheck, ...Object.values(s.kinds)];
    await expect.poll(async () => (await Promise.all(kinds.map((kind) => s.w.names(kind)))).flat()).toEqual([]);
  });
}

export function clustersWithoutControlPlane() {
  it('gets a kubeconfig that its server accepts, and is initialized by a Machine', async () => {
    const s = await emptyStage('v1beta2', Date.now());
    const { InfraMachine } = s.kinds;
    await s.addCluster({ spec: { controlPlaneRef: null } });
    const labels = { [CLUSTER_NAME]: 'prod' };
    const data = { 'tls.crt': btoa(WORKLOAD_CA.cert), 'tls.key': btoa(WORKLOAD_CA.key) };
    await s.w.create(Secret, 'prod-ca', { metadata: { labels }, data });
    await s.settle();
    const kubeconfig = await s.w.get(Secret, 'prod-kubeconfig');
    expect([kubeconfig.type, kubeconfig.metadata.labels, ownersOf(kubeconfig)]).toEqual([
      'cluster.x-k8s.io/secret',
      labels,
      ['Cluster/prod'],
    ]);
    expect(await s.conditions(Cluster, 'prod')).toMatchObject({
      RemoteConnectionProbe: 'True/ProbeSucceeded',
      ControlPlaneInitialized: 'False/NotInitialized',
    });

    await s.w.create(InfraMachine, 'first', { spec: {} });
    await s.w.create(Machine, 'first', {
      metadata: { labels: { 'cluster.x-k8s.io/control-plane': '' } },
      spec: {
        clusterName: 'prod',
        version: NEW,
        bootstrap: { dataSecretName: 'data' },
        infrastructureRef: referenceTo(InfraMachine, 'first'),
      },
    });
    await s.settle();
    // This connection passes no proxy, so nothing tells when the news of the Node has arrived.
    await expect
      .poll(() => s.conditions(Cluster, 'prod'))
      .toMatchObject({
        ControlPlaneInitialized: 'True/Initialized',
        ControlPlaneMachinesReady: 'True/Ready',
      });
    const machine = await s.w.get(Machine, 'first');
    expect([ownersOf(machine), conditionsOf(machine).BootstrapConfigReady]).toEqual([
      ['Cluster/prod'],
      'True/DataSecretProvided',
    ]);
    await s.remove(Cluster, 'prod');
    expect([await s.w.names(Cluster), s.provider.released]).toEqual([[], ['InfraMachine', 'InfraCluster']]);
  });

  it('can be deleted though its class is missing', async () => {
    const s = await emptyStage('v1beta2');
    await s.w.create(Cluster, 'prod', { spec: { topology: { classRef: { name: 'quick' }, version: 'v1.34.1' } } });
    await s.settle();
    expect((await s.conditions(Cluster, 'prod')).TopologyReconciled).toMatch(/^False\//);
    await s.remove(Cluster, 'prod');
    expect(await s.w.names(Cluster)).toEqual([]);
  });
}
