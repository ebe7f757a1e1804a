import { createHash } from 'node:crypto';
import { Cluster, ClusterResourceSet, ClusterResourceSetBinding } from 'evenkeel/cluster-api';
import { ConfigMap, Secret } from 'evenkeel/kinds';
import { expect, it } from 'vitest';
import { stageWithCluster } from './stage.ts';
import { conditionsOf, ownersOf } from './wire.ts';

/** The text of an add-on that is one ConfigMap in the workload cluster. */
function manifest({ workload }, name, data) {
  return JSON.stringify({ ...ConfigMap, ...workload.page(name, data) });
}

/** Has the Cluster get a ConfigMap, through a source and a ClusterResourceSet that all have this name. */
export async function addAddOn(s, name, spec = {}) {
  await s.w.create(ConfigMap, name, { data: { manifest: manifest(s, name, { mtu: '1500', old: 'yes' }) } });
  await s.w.patch(Cluster, 'prod', { metadata: { labels: { 'add-ons': 'yes' } } });
  const clusterSelector = { matchLabels: { 'add-ons': 'yes' } };
  const resources = [{ kind: 'ConfigMap', name }];
  await s.w.create(ClusterResourceSet, name, { spec: { clusterSelector, resources, ...spec } });
  await s.settle();
}

export function addOns() {
  it('are applied once or kept in step, are recorded in one binding, and stay when their sets go', async () => {
    const s = await stageWithCluster('v1beta2');
    await addAddOn(s, 'once');
    await addAddOn(s, 'kept', { strategy: 'Reconcile' });
    const set = await s.w.get(ClusterResourceSet, 'once');
    expect([set.metadata.finalizers, conditionsOf(set)]).toEqual([
      ['addons.cluster.x-k8s.io'],
      { ResourcesApplied: 'True/Applied', Paused: 'False/NotPaused' },
    ]);
    const source = await s.w.get(ConfigMap, 'once');
    const binding = await s.w.get(ClusterResourceSetBinding, 'prod');
    expect([ownersOf(source), ownersOf(binding), binding.spec.clusterName]).toEqual([
      ['ClusterResourceSet/once'],
      ['ClusterResourceSet/kept', 'ClusterResourceSet/once'],
      'prod',
    ]);
    const hash = `sha256:${createHash('sha256').update(source.data.manifest).digest('hex')}`;
    expect(binding.spec.bindings).toContainEqual({
      clusterResourceSetName: 'once',
      resources: [{ kind: 'ConfigMap', name: 'once', applied: true, hash, lastAppliedTime: expect.any(String) }],
    });

    for (const name of ['once', 'kept'])
      await s.edit(ConfigMap, name, { data: { manifest: manifest(s, name, { mtu: '9000' }) } });
    const applied = async () => (await s.workload.list(ConfigMap)).map(({ data }) => data);
    expect(await applied()).toEqual([{ mtu: '9000' }, { mtu: '1500', old: 'yes' }]);

    await s.remove(ClusterResourceSet, 'once');
    const rest = await s.w.get(ClusterResourceSetBinding, 'prod');
    expect([ownersOf(rest), rest.spec.bindings]).toMatchObject([
      ['ClusterResourceSet/kept'],
      [{ clusterResourceSetName: 'kept' }],
    ]);
    await s.remove(ClusterResourceSet, 'kept');
    expect([await s.w.names(ClusterResourceSet), await s.w.names(ClusterResourceSetBinding)]).toEqual([[], []]);
    expect(await applied()).toHaveLength(2);
  });

  it('wait for a Secret that is missing, and lose their binding with the Cluster', async () => {
    const s = await stageWithCluster('v1beta1');
    await addAddOn(s, 'late', { resources: [{ kind: 'Secret', name: 'late' }] });
    expect((await s.conditions(ClusterResourceSet, 'late')).ResourcesApplied).toMatch(/^False\//);
    const data = { manifest: btoa(manifest(s, 'late', { key: 'confidential' })) };
    await s.w.create(Secret, 'late', { type: 'addons.cluster.x-k8s.io/resource-set', data });
    await s.settle();
    expect(await s.conditions(ClusterResourceSet, 'late')).toMatchObject({ ResourcesApplied: 'True/Applied' });
    expect(await s.workload.names(ConfigMap)).toEqual(['late']);
    await s.remove(Cluster, 'prod');
    expect(await s.w.names(ClusterResourceSetBinding)).toEqual([]);
  });
}
