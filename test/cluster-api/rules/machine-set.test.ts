import { Cluster, Machine, MachineSet } from 'evenkeel/cluster-api';
import { describe, expect, it } from 'vitest';
import { annotate, deletingOf, despiteFailure, HOOK, ownersOf } from './marks.ts';
import {
  Boot,
  BootTemplate,
  CLUSTER_LABEL,
  conditionOf,
  GROUP,
  groupSpec,
  Host,
  HostTemplate,
  named,
  nameOf,
  rig,
  says,
} from './rig.ts';

const edit = (r, spec) => r.patch(MachineSet, 'web', { spec });
const APP = { labels: { app: 'web', ...CLUSTER_LABEL } };
const verdictsOf = (set) => Object.fromEntries(set.status.conditions.map(({ type }) => [type, says(set, type)]));

describe('A MachineSet', () => {
  it('belongs to its Cluster, as its templates do, and reports on its Machines', async () => {
    const r = await rig();
    await r.set(2);
    const set = await r.get(MachineSet, 'web');
    expect(set).toMatchObject({
      metadata: { labels: CLUSTER_LABEL, finalizers: ['cluster.x-k8s.io/machineset'] },
      spec: { selector: { matchLabels: APP.labels }, template: { metadata: APP } },
      status: {
        replicas: 2,
        readyReplicas: 2,
        availableReplicas: 2,
        upToDateReplicas: 0,
        versions: [{ version: 'v1.34.0', replicas: 2 }],
        selector: 'app=web,cluster.x-k8s.io/cluster-name=demo',
        observedGeneration: set.metadata.generation,
      },
    });
    for (const object of [set, await r.get(HostTemplate, 'host'), await r.get(BootTemplate, 'boot')])
      expect(ownersOf(object)).toEqual(['Cluster/demo']);
    expect(verdictsOf(set)).toEqual({
      Paused: 'False/NotPaused',
      TemplatePropagated: 'True/Propagated',
      MachinesReady: 'True/Ready',
      MachinesUpToDate: 'True/NoReplicas',
      Remediating: 'False/NotRemediating',
      ScaleUpBlocked: 'False/NotBlocked',
      ScalingUp: 'False/NotScalingUp',
      ScalingDown: 'False/NotScalingDown',
      Deleting: 'False/NotDeleting',
    });
    // Only a deployment's Machines say whether they are up to date, and silence counts after 10 s.
    await r.advance('11s');
    expect(await r.says(MachineSet, 'web', 'MachinesUpToDate')).toBe('Unknown/UpToDateUnknown');
  });

  it('makes each Machine with a clone of each template, all under one name', async () => {
    const r = await rig();
    const metadata = { labels: { disk: 'ssd' }, annotations: { note: 'a' } };
    await r.patch(HostTemplate, 'host', { spec: { template: { metadata, spec: { size: 2 } } } });
    await r.set(1, {}, { failureDomain: 'west' });
    const [machine] = await r.list(Machine);
    const name = nameOf(machine);
    const labels = { ...APP.labels, 'cluster.x-k8s.io/set-name': 'web' };
    expect([name, ownersOf(machine)]).toEqual([expect.stringMatching(/^web-\w{5}$/), ['controller MachineSet/web']]);
    expect(machine).toMatchObject({
      metadata: { labels, finalizers: ['machine.cluster.x-k8s.io'] },
      spec: {
        version: 'v1.34.0',
        failureDomain: 'west',
        bootstrap: { configRef: { apiGroup: GROUP, kind: 'Boot', name } },
        infrastructureRef: { apiGroup: GROUP, kind: 'Host', name },
      },
    });
    expect(await r.get(Host, name)).toMatchObject({ metadata, spec: { size: 2 } });
    for (const kind of [Host, Boot]) {
      const clone = await r.get(kind, name);
      expect(ownersOf(clone)).toEqual([`controller Machine/${name}`]);
      expect(clone.metadata).toMatchObject({
        labels,
        annotations: {
          'cluster.x-k8s.io/cloned-from-name': kind.kind.toLowerCase(),
          'cluster.x-k8s.io/cloned-from-groupkind': `${kind.kind}Template.${GROUP}`,
        },
      });
    }
  });

  it.each([
    ['{{ .cluster.name }}-{{.machineSet.name}}-{{ .random }}-x', /^demo-web-\w{5}-x$/],
    ['{{ slice .cluster.name 0 2 }}{{ if eq .machineSet.name "web" }}-w{{ end }}-{{ .random }}', /^de-w-\w{5}$/],
    ['a-{{ if eq .random "bcdfg" "xxxxx" }}{{ .random }}{{ end }}', /^a-\w{5}$/],
    [`${'a'.repeat(70)}{{ .random }}`, /^a{58}[^a]{5}$/],
  ])('names its Machines after %s', async (template, pattern) => {
    const r = await rig();
    await r.set(2, { machineNaming: { template } });
    expect(await r.names(Machine)).toEqual(Array(2).fill(expect.stringMatching(pattern)));
  });

  it('selects by a hash of a name that is too long for a label, and fills in its replicas', async () => {
    const r = await rig();
    const { template } = groupSpec(0);
    await r.apply(MachineSet, { ...named('w'.repeat(64)), spec: { clusterName: 'demo', selector: {}, template } });
    const [[set], machines] = [await r.list(MachineSet), await r.list(Machine)];
    const hash = set.spec.selector.matchLabels['cluster.x-k8s.io/set-name'];
    expect([hash, set.spec.replicas]).toEqual([expect.stringMatching(/^hash_[-\w]{6}_z$/), 1]);
    expect(machines.map(({ metadata }) => metadata.labels['cluster.x-k8s.io/set-name'])).toEqual([hash]);
  });

  it("adopts a matching Machine, and leaves one that is another's or does not match", async () => {
    const r = await rig();
    const { apiVersion, kind, metadata } = await r.get(HostTemplate, 'host');
    const ownerReferences = [{ apiVersion, kind, name: 'host', uid: metadata.uid, controller: true }];
    await r.machine('free', {}, APP);
    await r.machine('taken', {}, { ...APP, ownerReferences });
    await r.machine('other');
    await r.set(1);
    expect(await r.names(Machine)).toEqual(['free', 'other', 'taken']);
    expect(ownersOf(await r.get(Machine, 'free'))).toContain('controller MachineSet/web');
    await r.delete(MachineSet, 'web');
    expect([await r.names(MachineSet), await r.names(Machine)]).toEqual([[], ['other', 'taken']]);
  });

  it('makes up a large shortfall', async () => {
    const r = await rig();
    await r.patch(HostTemplate, 'host', { spec: { template: { spec: { manual: true } } } });
    await r.set(23, {}, { bootstrap: { dataSecretName: 'data' } });
    expect([(await r.names(Machine)).length, await r.names(Host), await r.names(Boot)]).toEqual([
      23,
      await r.names(Machine),
      [],
    ]);
    expect(await r.says(MachineSet, 'web', 'MachinesReady')).toBe('False/NotReady');
  });

  it('replaces a deleted Machine only when that has gone', async () => {
    const r = await rig();
    await r.set(1);
    const [name] = await r.names(Machine);
    await annotate(r, Machine, name, HOOK);
    await r.delete(Machine, name);
    expect([await r.names(Machine), (await r.get(MachineSet, 'web')).status.replicas]).toEqual([[name], 1]);
    await annotate(r, Machine, name, HOOK, null);
    expect(await r.names(Machine)).toEqual([expect.not.stringMatching(name)]);
  });

  it('deletes no surplus Machine that has changed since it was chosen', async () => {
    const r = await rig();
    await r.set(1);
    const [name] = await r.names(Machine);
    await r.aside.patch(MachineSet, 'web', { spec: { replicas: 0 } });
    // No read and write are as quick as this.
    for (let tick = 0; tick < 200; tick++) {
      await annotate(r.aside, Machine, name, 'tick', String(tick));
      await r.advance(1);
    }
    expect(await deletingOf(r, Machine)).toEqual([]);
    await r.advance('2s');
    expect(await r.names(Machine)).toEqual([]);
  });

  it('makes no Machine while disable-machine-create is "true"', async () => {
    const r = await rig();
    const key = 'cluster.x-k8s.io/disable-machine-create';
    await r.set(1, {}, {}, { annotations: { [key]: 'true' } });
    expect([await r.names(Machine), verdictsOf(await r.get(MachineSet, 'web'))]).toMatchObject([
      [],
      { ScalingUp: 'True/ScalingUp', MachinesReady: 'True/NoReplicas' },
    ]);
    await annotate(r, MachineSet, 'web', key, 'false');
    expect(await r.names(Machine)).toHaveLength(1);
  });

  it('scales down by the annotation, then by health, then in its order, and counts what is going', async () => {
    const r = await rig();
    for (const name of ['a', 'b', 'c', 'd']) {
      await r.machine(name, {}, { ...APP, annotations: { [HOOK]: '' } });
      await r.advance('2s');
    }
    await r.set(4, { deletion: { order: 'Newest' } });
    await r.nodeSays('a', 'DiskPressure', 'True');
    await annotate(r, Machine, 'b', 'cluster.x-k8s.io/delete-machine');
    const going = [];
    for (const replicas of [3, 2, 1]) {
      await edit(r, { replicas });
      going.push((await deletingOf(r, Machine)).join(''));
    }
    expect(going).toEqual(['b', 'ab', 'abd']);
    expect(await r.says(MachineSet, 'web', 'ScalingDown')).toBe('True/ScalingDown');
  });

  it('counts a Machine as available as soon as minReadySeconds are over', async () => {
    const r = await rig();
    await r.set(1, {}, { minReadySeconds: 30 });
    const since = conditionOf((await r.list(Machine))[0], 'Ready').lastTransitionTime;
    await r.reach(since, 29_900);
    expect((await r.get(MachineSet, 'web')).status).toMatchObject({ readyReplicas: 1, availableReplicas: 0 });
    await r.advance('1s');
    expect((await r.get(MachineSet, 'web')).status.availableReplicas).toBe(1);
  });

  it('gives a Machine that is being deleted its new limits, also once the set is being deleted', async () => {
    const r = await rig();
    await r.set(1, {}, { minReadySeconds: 1, deletion: { nodeDrainTimeoutSeconds: 5 } });
    const [name] = await r.names(Machine);
    await annotate(r, Machine, name, HOOK);
    for (const [seconds, kind, doomed] of [
      [6, Machine, name],
      [7, MachineSet, 'web'],
    ]) {
      await r.delete(kind, doomed);
      const limits = { nodeVolumeDetachTimeoutSeconds: seconds, nodeDeletionTimeoutSeconds: seconds };
      const spec = { minReadySeconds: null, deletion: { ...limits, nodeDrainTimeoutSeconds: null } };
      await edit(r, { template: { spec } });
      const { deletion, minReadySeconds } = (await r.get(Machine, name)).spec;
      expect([deletion, minReadySeconds]).toEqual([limits, undefined]);
    }
  });

  it('keeps the Machines that it has when their version changes, and counts each version', async () => {
    const r = await rig();
    await r.set(1, {}, { version: 'v1.10.0' });
    await edit(r, { replicas: 3, template: { spec: { version: 'v1.9.0' } } });
    expect((await r.get(MachineSet, 'web')).status.versions).toEqual([
      { version: 'v1.9.0', replicas: 2 },
      { version: 'v1.10.0', replicas: 1 },
    ]);
  });

  it('is deleted only after its Machines, even without its templates', async () => {
    const r = await rig();
    await r.set(2);
    const [name] = await r.names(Machine);
    await annotate(r, Machine, name, HOOK);
    await r.delete(HostTemplate, 'host');
    await r.delete(MachineSet, 'web');
    expect([await r.names(Machine), verdictsOf(await r.get(MachineSet, 'web'))]).toMatchObject([
      [name],
      { Deleting: 'True/Deleting', ScalingDown: 'True/ScalingDown', ScalingUp: 'False/NotScalingUp' },
    ]);
    await annotate(r, Machine, name, HOOK, null);
    for (const kind of [MachineSet, Machine, Host, Boot]) expect(await r.names(kind)).toEqual([]);
  });

  it.each([
    [{ selector: { matchExpressions: [{ key: 'app', operator: 'Like' }] } }, 'spec.selector: '],
    [{ selector: { matchLabels: { app: 'db' } } }, 'spec.selector must match'],
    [{ machineNaming: { template: '{{ .random | upper }}' } }, 'spec.machineNaming.template'],
  ])('names the fault in %j, scales nothing, and recovers', async (fault, message) => {
    const r = await rig();
    await r.set(1);
    const before = await r.names(Machine);
    await despiteFailure(r.set(2, fault));
    expect([await r.says(MachineSet, 'web', 'MachinesReady'), await r.names(Machine)]).toEqual([
      'Unknown/InternalError',
      before,
    ]);
    expect(await r.message(MachineSet, 'web', 'MachinesReady')).toContain(message);
    await r.set(2);
    expect([(await r.get(MachineSet, 'web')).status.readyReplicas, r.findings()]).toEqual([2, []]);
  });

  it('makes nothing for a Cluster that is being deleted', async () => {
    const r = await rig();
    await annotate(r, Cluster, 'demo', 'cluster.x-k8s.io/paused');
    await r.delete(Cluster, 'demo');
    await r.set(1);
    expect(await r.names(Machine)).toEqual([]);
    expect(await r.message(MachineSet, 'web', 'ScalingUp')).toContain('the Cluster is being deleted');
  });
});
