import { Cluster, Machine, MachineDeployment, MachineSet } from 'evenkeel/cluster-api';
import { Node } from 'evenkeel/kinds';
import { describe, expect, it } from 'vitest';
import {
  Boot,
  BootTemplate,
  CLUSTER_LABEL,
  groupSpec,
  Host,
  HostTemplate,
  named,
  nameOf,
  ref,
  rig,
  says,
} from './rig.ts';

const NOTE = 'machinedeployment.clusters.x-k8s.io/';
const revisionOf = ({ metadata }) => Number(metadata.annotations[`${NOTE}revision`]);
const setsOf = async (r) => (await r.list(MachineSet)).sort((a, b) => revisionOf(a) - revisionOf(b));
const sizesOf = async (r) => (await setsOf(r)).map(({ spec }) => spec.replicas);
const edit = (r, spec) => r.patch(MachineDeployment, 'web', { spec });
const editMachine = (r, spec) => edit(r, { template: { spec } });

/** Begins a rollout whose Machines never come up. */
async function rollToStuck(r) {
  await r.apply(HostTemplate, { ...named('stuck'), spec: { template: { spec: { manual: true } } } });
  await editMachine(r, { infrastructureRef: ref(HostTemplate, 'stuck') });
}

describe('A MachineDeployment', () => {
  it('makes a set of its first revision, and gives itself and its templates to the Cluster', async () => {
    const r = await rig();
    await r.deployment(2);
    const [[set], deployment] = [await r.list(MachineSet), await r.get(MachineDeployment, 'web')];
    const hash = set.metadata.labels['machine-template-hash'];
    expect(hash).toBe(`${deployment.metadata.uid}-${/^web-(\w{5})$/.exec(nameOf(set))[1]}`);
    const labels = { app: 'web', ...CLUSTER_LABEL, 'machine-template-hash': hash };
    expect([set.spec.selector.matchLabels, set.spec.template.metadata.labels]).toEqual([labels, labels]);
    expect(set.metadata.annotations).toEqual({
      [`${NOTE}revision`]: '1',
      [`${NOTE}desired-replicas`]: '2',
      [`${NOTE}max-replicas`]: '3',
      'cluster.x-k8s.io/disable-machine-create': 'false',
    });
    expect(revisionOf(deployment)).toBe(1);
    expect(deployment.status).toMatchObject({
      phase: 'Running',
      replicas: 2,
      readyReplicas: 2,
      availableReplicas: 2,
      upToDateReplicas: 2,
      versions: [{ version: 'v1.34.0', replicas: 2 }],
      selector: 'app=web,cluster.x-k8s.io/cluster-name=demo',
      observedGeneration: deployment.metadata.generation,
    });
    expect(Object.fromEntries(deployment.status.conditions.map(({ type }) => [type, says(deployment, type)]))).toEqual({
      Paused: 'False/NotPaused',
      TemplatePropagated: 'True/Propagated',
      Available: 'True/Available',
      RollingOut: 'False/NotRollingOut',
      MachinesReady: 'True/Ready',
      MachinesUpToDate: 'True/UpToDate',
      Remediating: 'False/NotRemediating',
      ScalingUp: 'False/NotScalingUp',
      ScalingDown: 'False/NotScalingDown',
      Deleting: 'False/NotDeleting',
    });
    for (const object of [deployment, await r.get(HostTemplate, 'host'), await r.get(BootTemplate, 'boot')])
      expect(object.metadata.ownerReferences).toEqual([
        { apiVersion: Cluster.apiVersion, kind: 'Cluster', name: 'demo', uid: expect.any(String) },
      ]);
  });

  it.each([{ version: 'v1.34.1' }, { failureDomain: 'west' }, { bootstrap: { configRef: null, dataSecretName: 'x' } }])(
    'replaces its Machines for %o, and keeps no old set',
    async (change) => {
      const r = await rig();
      await r.deployment(3);
      const before = await r.names(Machine);
      await editMachine(r, change);
      const after = await r.names(Machine);
      expect([after.length, after.filter((name) => before.includes(name))]).toEqual([3, []]);
      expect((await setsOf(r)).map(revisionOf)).toEqual([2]);
      expect([await r.names(Host), (await r.workload.list(Node)).map(nameOf), r.findings()]).toEqual([
        after,
        after,
        [],
      ]);
    },
  );

  it('passes other changes on in place, removals too, and starts nothing for an edited template', async () => {
    const r = await rig();
    await r.deployment(
      1,
      {},
      {},
      { annotations: { note: 'a', 'kubectl.kubernetes.io/last-applied-configuration': '{}' } },
    );
    const [name] = await r.names(Machine);
    const fields = {
      minReadySeconds: 1,
      readinessGates: [{ conditionType: 'NodeReady' }],
      deletion: { nodeDrainTimeoutSeconds: 9 },
    };
    const metadata = { labels: { tier: 'a' }, annotations: { why: 'b' } };
    await edit(r, { deletion: { order: 'Oldest' }, template: { metadata, spec: fields } });
    await r.patch(HostTemplate, 'host', { spec: { template: { spec: { size: 2 } } } });
    expect((await r.get(Machine, name)).spec).toMatchObject(fields);
    for (const kind of [Machine, Host, Boot]) expect((await r.get(kind, name)).metadata).toMatchObject(metadata);
    const [set] = await r.list(MachineSet);
    expect(set).toMatchObject({ metadata: { annotations: { note: 'a' } }, spec: { deletion: { order: 'Oldest' } } });
    expect(Object.keys(set.metadata.annotations).join()).not.toContain('kubectl');

    await edit(r, {
      template: { metadata: { labels: { tier: null }, annotations: null }, spec: { readinessGates: null } },
    });
    for (const kind of [Machine, Host, Boot]) {
      const { labels, annotations } = (await r.get(kind, name)).metadata;
      expect([labels.tier, annotations?.why, labels.app]).toEqual([undefined, undefined, 'web']);
    }
    expect([await r.names(Machine), (await r.get(Machine, name)).spec.readinessGates]).toEqual([[name], undefined]);
  });

  it('holds a rollout whose Machines do not come up, taints the old Nodes, and rolls back to the old set', async () => {
    const r = await rig();
    await r.deployment(2);
    const before = await r.names(Machine);
    await rollToStuck(r);
    const taints = async () => (await r.workload.get(Node, before[0])).spec.taints?.map(({ key }) => key) ?? [];
    expect(await sizesOf(r)).toEqual([2, 1]);
    expect(await taints()).toContain('node.cluster.x-k8s.io/outdated-revision');
    expect(await r.says(Machine, before[0], 'UpToDate')).toBe('False/NotUpToDate');
    for (const [kind, name] of [
      [MachineDeployment, 'web'],
      [Cluster, 'demo'],
    ])
      expect(await r.says(kind, name, 'RollingOut')).toBe('True/RollingOut');

    await editMachine(r, { infrastructureRef: ref(HostTemplate, 'host') });
    const [set, ...others] = await setsOf(r);
    expect([revisionOf(set), set.metadata.annotations[`${NOTE}revision-history`], others]).toEqual([3, '1', []]);
    expect(await r.names(Machine)).toEqual(before);
    expect(await taints()).not.toContain('node.cluster.x-k8s.io/outdated-revision');
  });

  it('rolls once, at the time in rollout.after', async () => {
    const r = await rig();
    const after = r.inSeconds(100);
    await r.deployment(1, { rollout: { after } });
    await r.reach(after, -1);
    expect((await setsOf(r)).map(revisionOf)).toEqual([1]);
    await r.advance('5s');
    expect((await setsOf(r)).map(revisionOf)).toEqual([2]);
    await r.advance('2h');
    expect((await setsOf(r)).map(revisionOf)).toEqual([2]);
  });

  it('replaces only what the user deletes, under OnDelete', async () => {
    const r = await rig();
    await r.deployment(2, { rollout: { strategy: { type: 'OnDelete' } } });
    const before = await r.names(Machine);
    await editMachine(r, { version: 'v1.34.1' });
    expect(await sizesOf(r)).toEqual([2, 0]);
    expect(
      (await setsOf(r)).map(({ metadata }) => metadata.annotations['cluster.x-k8s.io/disable-machine-create']),
    ).toEqual(['true', 'false']);
    await r.delete(Machine, before[0]);
    expect(await sizesOf(r)).toEqual([1, 1]);
    await r.delete(Machine, before[1]);
    expect(await sizesOf(r)).toEqual([2]);
  });

  it('scales and does not roll under spec.paused', async () => {
    const r = await rig();
    await r.deployment(1);
    await edit(r, { paused: true, replicas: 3, template: { spec: { version: 'v1.34.1' } } });
    expect((await r.list(Machine)).map(({ spec }) => spec.version)).toEqual(Array(3).fill('v1.34.0'));
    await edit(r, { paused: false });
    expect((await r.list(Machine)).map(({ spec }) => spec.version)).toEqual(Array(3).fill('v1.34.1'));
  });

  // For the first five minutes, Machines keep the conditions that they had.
  it.each(['1s', '6m'])('removes no old Machine when the cluster has not been seen for %s', async (outage) => {
    const r = await rig();
    await r.deployment(2, {
      rollout: { strategy: { type: 'RollingUpdate', rollingUpdate: { maxSurge: 0, maxUnavailable: 1 } } },
    });
    await r.disconnect();
    await r.advance(outage);
    await editMachine(r, { version: 'v1.34.1' });
    expect(await sizesOf(r)).toEqual([2, 0]);
    expect(await r.message(MachineDeployment, 'web', 'RollingOut')).toMatch(/held up: .*demo-kubeconfig/);
    await r.connect();
    expect((await r.list(Machine)).map(({ spec }) => spec.version)).toEqual(Array(2).fill('v1.34.1'));
  });

  it('adopts a matching set, and its Machines stay', async () => {
    const r = await rig();
    await r.set(2, {}, {}, { labels: { app: 'web' } });
    const before = await r.names(Machine);
    await r.deployment(2);
    const [set, ...others] = await r.list(MachineSet);
    expect([set.metadata.ownerReferences.find(({ controller }) => controller).kind, others]).toEqual([
      'MachineDeployment',
      [],
    ]);
    expect(await r.names(Machine)).toEqual(before);
  });

  it('copes without the defaults of its webhook', async () => {
    const r = await rig();
    const { template } = groupSpec(0, {}, { version: '1.34.0' });
    await r.apply(MachineDeployment, {
      ...named('web'),
      spec: { clusterName: 'demo', selector: {}, template: { spec: template.spec } },
    });
    expect((await r.get(MachineDeployment, 'web')).spec).toMatchObject({
      replicas: 1,
      selector: { matchLabels: { ...CLUSTER_LABEL, 'cluster.x-k8s.io/deployment-name': 'web' } },
    });
    expect((await r.list(Machine)).map((machine) => [machine.spec.version, says(machine, 'UpToDate')])).toEqual([
      ['v1.34.0', 'True/UpToDate'],
    ]);
  });

  it('names a missing template and keeps its Machines, and rolls when the template comes', async () => {
    const r = await rig();
    await r.deployment(1);
    const before = await r.names(Machine);
    await editMachine(r, { infrastructureRef: ref(HostTemplate, 'later') });
    expect(await r.message(MachineDeployment, 'web', 'ScalingUp')).toContain('HostTemplate later does not exist');
    expect([await r.names(Machine), await sizesOf(r)]).toEqual([before, [1]]);
    await r.apply(HostTemplate, { ...named('later'), spec: { template: { spec: {} } } });
    expect([(await setsOf(r)).map(revisionOf), await r.message(MachineDeployment, 'web', 'ScalingUp')]).toEqual([
      [2],
      '',
    ]);
  });

  it('names an invalid selector, and recovers', async () => {
    const r = await rig();
    const broken = r.deployment(1, { selector: { matchExpressions: [{ key: 'app', operator: 'Like' }] } });
    await broken.catch(() => undefined);
    expect(await r.message(MachineDeployment, 'web', 'Available')).toMatch(/^spec.selector: .*needs the operator/);
    expect(await r.names(MachineSet)).toEqual([]);
    await r.deployment(1);
    expect([await r.says(MachineDeployment, 'web', 'Available'), r.findings()]).toEqual(['True/Available', []]);
  });

  it.each(['Background', 'Foreground'])('takes all that it made with it, in a %s deletion', async (propagation) => {
    const r = await rig();
    await r.deployment(2);
    await r.delete(MachineDeployment, 'web', { propagation });
    for (const kind of [MachineDeployment, MachineSet, Machine, Host, Boot]) expect(await r.names(kind)).toEqual([]);
    expect(await r.workload.list(Node)).toEqual([]);
  });

  it('leaves its Machines in an orphaning deletion', async () => {
    const r = await rig();
    await r.deployment(2);
    const before = await r.names(Machine);
    await r.delete(MachineDeployment, 'web', { propagation: 'Orphan' });
    expect([await r.names(MachineDeployment), await r.names(Machine)]).toEqual([[], before]);
  });
});
