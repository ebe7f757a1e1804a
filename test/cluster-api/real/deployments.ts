import { taintsOf } from '../rules/by-hand.ts';
import { Cluster, Machine, MachineDeployment, MachineSet } from 'evenkeel/cluster-api';
import { Node } from 'evenkeel/kinds';
import { expect, it } from 'vitest';
import { referenceTo } from './provider-kinds.ts';
import { OLD, stageWithCluster } from './stage.ts';
import { allWell, CLUSTER_NAME, conditionsOf, nameOf, ownersOf, REVISION } from './wire.ts';

const AT_REST = {
  TemplatePropagated: 'True/Propagated',
  MachinesReady: 'True/Ready',
  MachinesUpToDate: 'True/UpToDate',
  ScalingUp: 'False/NotScalingUp',
  ScalingDown: 'False/NotScalingDown',
  Remediating: 'False/NotRemediating',
  Paused: 'False/NotPaused',
  Deleting: 'False/NotDeleting',
};

export function deployments(contract) {
  it('makes a MachineSet, a Machine and its clones, and takes the Machine through its phases', async () => {
    const s = await stageWithCluster(contract);
    const { InfraMachine, InfraTemplate, Config, ConfigTemplate } = s.kinds;
    s.provider.holds.add('Config').add('InfraMachine').add('kubelet');
    const name = nameOf((await s.addDeployment())[0]);
    const states = [];
    for (const hold of ['', 'Config', 'InfraMachine', 'kubelet']) {
      s.provider.holds.delete(hold);
      await s.settle();
      const machine = await s.w.get(Machine, name);
      const { BootstrapConfigReady, NodeHealthy, Ready } = conditionsOf(machine);
      states.push([machine.status.phase, BootstrapConfigReady, NodeHealthy, Ready]);
    }
    expect(states).toEqual([
      ['Pending', 'False/NotReady', 'Unknown/InspectionFailed', 'False/NotReady'],
      ['Provisioning', 'True/Ready', 'Unknown/InspectionFailed', 'False/NotReady'],
      ['Provisioned', 'True/Ready', 'Unknown/InspectionFailed', 'Unknown/ReadyUnknown'],
      ['Running', 'True/Ready', 'True/NodeHealthy', 'True/Ready'],
    ]);

    const deployment = await s.w.get(MachineDeployment, 'workers');
    const counters = {
      ...allWell(1),
      versions: [{ version: OLD, replicas: 1 }],
      selector: expect.stringContaining('team=plough'),
    };
    expect(deployment).toMatchObject({
      metadata: {
        finalizers: ['cluster.x-k8s.io/machinedeployment'],
        labels: { [CLUSTER_NAME]: 'prod' },
        annotations: { [REVISION]: '1' },
      },
      spec: { replicas: 1 },
      status: { ...counters, phase: 'Running', observedGeneration: deployment.metadata.generation },
    });
    expect(conditionsOf(deployment)).toEqual({
      ...AT_REST,
      Available: 'True/Available',
      RollingOut: 'False/NotRollingOut',
    });

    const [set, ...others] = await s.w.list(MachineSet);
    const hash = set.metadata.labels['machine-template-hash'];
    const labels = { team: 'plough', [CLUSTER_NAME]: 'prod', 'machine-template-hash': hash };
    expect([others, hash]).toEqual([[], expect.stringMatching(/^[-\da-f]{36}-[a-z0-9]{5}$/)]);
    expect(set).toMatchObject({
      metadata: {
        name: `workers-${hash.slice(-5)}`,
        finalizers: ['cluster.x-k8s.io/machineset'],
        labels: { ...labels, 'cluster.x-k8s.io/deployment-name': 'workers' },
        annotations: {
          [REVISION]: '1',
          'machinedeployment.clusters.x-k8s.io/desired-replicas': '1',
          'machinedeployment.clusters.x-k8s.io/max-replicas': '2',
        },
      },
      spec: { replicas: 1, selector: { matchLabels: labels }, template: { metadata: { labels } } },
      status: { ...counters, observedGeneration: set.metadata.generation },
    });
    expect(conditionsOf(set)).toEqual({ ...AT_REST, ScaleUpBlocked: 'False/NotBlocked' });

    const machine = await s.w.get(Machine, name);
    const providerID = s.provider.idOf(name);
    Object.assign(labels, { 'cluster.x-k8s.io/deployment-name': 'workers', 'cluster.x-k8s.io/set-name': nameOf(set) });
    expect(machine).toMatchObject({
      metadata: {
        name: expect.stringMatching(`^${nameOf(set)}-[a-z0-9]{5}$`),
        finalizers: ['machine.cluster.x-k8s.io'],
        labels,
      },
      spec: {
        providerID,
        version: OLD,
        infrastructureRef: referenceTo(InfraMachine, name),
        bootstrap: { configRef: referenceTo(Config, name), dataSecretName: `${name}-data` },
      },
      status: {
        observedGeneration: machine.metadata.generation,
        lastUpdated: expect.any(String),
        initialization: { bootstrapDataSecretCreated: true, infrastructureProvisioned: true },
        addresses: [{ type: 'InternalIP', address: '192.0.2.7' }],
        nodeRef: { name: s.provider.nodeOf(providerID) },
        nodeInfo: { kubeletVersion: OLD },
      },
    });
    expect(conditionsOf(machine)).toEqual({
      Available: 'True/Available',
      Ready: 'True/Ready',
      UpToDate: 'True/UpToDate',
      BootstrapConfigReady: 'True/Ready',
      InfrastructureReady: contract === 'v1beta1' ? expect.stringMatching(/^True\//) : 'True/Grazing',
      NodeReady: 'True/NodeReady',
      NodeHealthy: 'True/NodeHealthy',
      Updating: 'False/NotUpdating',
      Paused: 'False/NotPaused',
      Deleting: 'False/NotDeleting',
    });
    expect([deployment, set, machine].map(ownersOf)).toEqual([
      ['Cluster/prod'],
      ['controller MachineDeployment/workers'],
      [`controller MachineSet/${nameOf(set)}`],
    ]);

    for (const [kind, template, from, spec] of [
      [InfraMachine, InfraTemplate, 'small', { size: 'small' }],
      [Config, ConfigTemplate, 'hay', { menu: 'hay' }],
    ]) {
      const annotations = {
        'cluster.x-k8s.io/cloned-from-name': from,
        'cluster.x-k8s.io/cloned-from-groupkind': `${template.kind}.${template.group}`,
      };
      const clones = await s.w.list(kind);
      expect(clones).toMatchObject([{ metadata: { name, labels, annotations }, spec }]);
      expect(ownersOf(clones[0])).toEqual([`controller Machine/${name}`]);
      expect(ownersOf(await s.w.get(template, from))).toEqual(['Cluster/prod']);
    }
    expect(await s.conditions(Cluster, 'prod')).toMatchObject({
      Available: 'True/Available',
      WorkersAvailable: 'True/Available',
      WorkerMachinesReady: 'True/Ready',
      WorkerMachinesUpToDate: 'True/UpToDate',
    });
  });

  it(
    'passes its taints on to the Node, and changes them without replacing the Machine',
    { tags: ['long'] },
    async () => {
      const s = await stageWithCluster(contract);
      const [gpu, warming] = [
        { key: 'example.com/gpu', value: 'a', effect: 'NoSchedule' },
        { key: 'warming', effect: 'NoExecute' },
      ];
      const taints = [
        { ...gpu, propagation: 'Always' },
        { ...warming, propagation: 'OnInitialization' },
      ];
      const [machine] = await s.addDeployment({ template: { spec: { taints } } });
      const onNode = async () => taintsOf(await s.nodeOf(machine));
      expect(await onNode()).toEqual([gpu, warming]);
      await s.edit(MachineDeployment, 'workers', {
        spec: { template: { spec: { taints: [{ ...taints[0], value: 'b' }] } } },
      });
      expect(await onNode()).toEqual([{ ...gpu, value: 'b' }, warming]);
      await s.edit(MachineDeployment, 'workers', { spec: { template: { spec: { taints: null } } } });
      expect([await onNode(), await s.w.names(Machine)]).toEqual([[warming], [nameOf(machine)]]);
    },
  );

  it("writes on the Node what is the Node's, and follows the template in place", async () => {
    const s = await stageWithCluster(contract);
    await s.w.patch(s.kinds.InfraTemplate, 'small', { spec: { template: { spec: { spot: true } } } });
    const [role, zone, note] = [
      'node-role.kubernetes.io/worker',
      'a.node.cluster.x-k8s.io/zone',
      'node.cluster.x-k8s.io/note',
    ];
    const metadata = { labels: { [role]: '', [zone]: 'north' }, annotations: { [note]: 'calm', private: 'yes' } };
    const [machine] = await s.addDeployment({ template: { metadata } });
    const own = { 'kubernetes.io/os': 'linux', 'cluster.x-k8s.io/interruptible': '' };
    let node = await s.nodeOf(machine);
    expect(node.metadata.labels).toEqual({ ...own, ...metadata.labels });
    expect(node.metadata.annotations).toEqual({
      [note]: 'calm',
      [CLUSTER_NAME]: 'prod',
      'cluster.x-k8s.io/cluster-namespace': s.w.namespace,
      'cluster.x-k8s.io/machine': nameOf(machine),
      'cluster.x-k8s.io/owner-kind': 'MachineSet',
      'cluster.x-k8s.io/owner-name': (await s.w.names(MachineSet))[0],
      'cluster.x-k8s.io/labels-from-machine': `${zone},${role}`,
      'cluster.x-k8s.io/annotations-from-machine': note,
      'cluster.x-k8s.io/taints-from-machine': '',
    });
    // The server itself put this one beside the provider's.
    expect(node.spec.taints).toEqual([{ key: 'node.kubernetes.io/not-ready', effect: 'NoSchedule' }]);

    const changes = s.recordComingsAndGoings();
    const template = {
      metadata: { labels: { [zone]: null, shift: 'night' }, annotations: { [note]: null } },
      spec: { deletion: { nodeDrainTimeoutSeconds: 90 } },
    };
    await s.edit(MachineDeployment, 'workers', { spec: { template } });
    for (const kind of [Machine, s.kinds.InfraMachine, s.kinds.Config]) {
      const { labels, annotations } = (await s.w.get(kind, nameOf(machine))).metadata;
      expect([labels.shift, labels[zone], annotations.private, annotations[note]], kind.kind).toEqual([
        'night',
        undefined,
        'yes',
        undefined,
      ]);
    }
    expect((await s.w.get(Machine, nameOf(machine))).spec.deletion).toMatchObject(template.spec.deletion);
    node = await s.nodeOf(machine);
    expect([node.metadata.labels, node.metadata.annotations[note], changes()]).toEqual([
      { ...own, [role]: '' },
      undefined,
      [],
    ]);
  });

  it('scales up and down through the scale subresource, and is deleted with all that it made', async () => {
    const s = await stageWithCluster(contract);
    const state = async () => {
      const deployment = await s.w.get(MachineDeployment, 'workers');
      return { phase: deployment.status.phase, ...conditionsOf(deployment) };
    };
    const remains = () => Promise.all([Machine, s.kinds.InfraMachine, s.kinds.Config].map((kind) => s.w.names(kind)));
    await s.addDeployment({ replicas: 0 });
    expect(await state()).toMatchObject({ phase: 'Running', MachinesReady: 'True/NoReplicas' });
    await s.edit(MachineDeployment, 'workers/scale', { spec: { replicas: 3 } });
    expect((await s.w.get(MachineDeployment, 'workers/scale')).status.replicas).toBe(3);
    expect(s.w.proxy.writes({ plural: 'machines', status: 201 })).toHaveLength(3);

    const [first, second, marked] = await s.w.names(Machine);
    await s.edit(Machine, marked, { metadata: { annotations: { 'cluster.x-k8s.io/delete-machine': '' } } });
    s.provider.holds.add('release');
    await s.edit(MachineDeployment, 'workers/scale', { spec: { replicas: 2 } });
    expect(await state()).toMatchObject({
      phase: 'ScalingDown',
      ScalingDown: 'True/ScalingDown',
      Available: 'True/Available',
    });
    expect(await s.conditions(Cluster, 'prod')).toMatchObject({ ScalingDown: 'True/ScalingDown' });
    s.provider.holds.clear();
    await s.settle();
    expect(await remains()).toEqual(Array(3).fill([first, second]));
    expect(await s.workload.names(Node)).toEqual([first, second].map((name) => s.provider.nodeOf(name)));
    expect(await state()).toMatchObject({ phase: 'Running', ...AT_REST });

    s.provider.holds.add('release');
    await s.remove(MachineDeployment, 'workers');
    expect(await state()).toMatchObject({ phase: 'ScalingDown', Deleting: 'True/Deleting' });
    expect((await s.w.list(MachineSet)).map(conditionsOf)).toMatchObject([{ Deleting: 'True/Deleting' }]);
    s.provider.holds.clear();
    await s.settle();
    const groups = [await s.w.names(MachineDeployment), await s.w.names(MachineSet)];
    expect([await remains(), groups, await s.workload.names(Node)].flat(2)).toEqual([]);
  });
}
