import { createHash } from 'node:crypto';
import { setTimeout as delay } from 'node:timers/promises';
import { Cluster, ClusterResourceSet, ClusterResourceSetBinding } from 'evenkeel/cluster-api';
import { ConfigMap, PersistentVolumeClaim, Secret } from 'evenkeel/kinds';
import { expect, it } from 'vitest';
import { call } from '../../support/server.ts';
import { planes } from './planes.ts';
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

  it.for(['us', 'upstream'])('that %s made keep what the cluster filled in, and lose what they drop', async (maker) => {
    const s = await stageWithCluster('v1beta2');
    const { workload } = s;
    const claim = (labels, more = {}) => ({
      ...PersistentVolumeClaim,
      metadata: { name: 'data', namespace: workload.namespace, labels },
      spec: { accessModes: ['ReadWriteOnce'], resources: { requests: { storage: '1Gi' } }, ...more },
    });
    const change = (...args) => s.edit(ConfigMap, 'store', { data: { manifest: JSON.stringify(claim(...args)) } });
    const labels = async () => (await workload.get(PersistentVolumeClaim, 'data')).metadata.labels;
    await addAddOn(s, 'store', { strategy: 'Reconcile' });
    const path = `${workload.path(PersistentVolumeClaim)}?fieldManager=manager`;
    await (maker === 'us'
      ? change({ a: '1', b: '1' })
      : call(planes.workload, 'POST', path, claim({ a: '1', b: '1' })));
    const bound = {
      metadata: { annotations: { 'pv.kubernetes.io/bind-completed': 'yes' } },
      spec: { volumeName: 'pv' },
    };
    await workload.patch(PersistentVolumeClaim, 'data', bound, 'kube-controller-manager');

    await change({ a: '2' });
    expect(await labels()).toEqual({ a: '2' });
    await change({ a: '3', c: '1' }, { ofALaterRelease: true });
    expect(await labels()).toEqual({ a: '3', c: '1' });
    await change({ a: '4' });
    expect(await labels()).toEqual({ a: '4' });
    expect(await workload.get(PersistentVolumeClaim, 'data')).toMatchObject(bound);
    expect(await s.conditions(ClusterResourceSet, 'store')).toMatchObject({ ResourcesApplied: 'True/Applied' });
    s.expectedWarnings.push(/ofALaterRelease/);
  });

  it('are applied to the end, though that takes more than a minute', async () => {
    const s = await stageWithCluster('v1beta2');
    const { w, workload } = s;
    workload.proxy.inject({ verb: 'create', plural: 'configmaps' }, ({ stall, pass }) => {
      stall();
      w.clock.after(2000, () => void w.during(pass().then(() => delay(20))));
    });
    const pages = Array.from({ length: 40 }, (_, index) => manifest(s, `page-${index}`, {}));
    await w.create(ConfigMap, 'many', { data: { all: `[${pages.join()}]` } });
    const spec = {
      clusterSelector: { matchLabels: { 'add-ons': 'yes' } },
      resources: [{ kind: 'ConfigMap', name: 'many' }],
    };
    await w.patch(Cluster, 'prod', { metadata: { labels: { 'add-ons': 'yes' } } });
    await w.create(ClusterResourceSet, 'many', { spec });
    await w.pass(30_000);
    await w.patch(ClusterResourceSetBinding, 'prod', { metadata: { labels: { changed: 'meanwhile' } } });
    await w.pass(60_000);
    expect(await s.conditions(ClusterResourceSet, 'many')).toMatchObject({ ResourcesApplied: 'True/Applied' });
    expect(workload.proxy.writes({ plural: 'configmaps' })).toHaveLength(40);
  });

  it('keep integers of 64 bits, as the clones of a template do', async () => {
    const s = await stageWithCluster('v1beta2');
    const { w, workload, kinds } = s;
    const sent = (proxy, plural) => proxy.writes({ plural }).flatMap(({ body }) => body.match(/\d{19}/g) ?? []);
    // They round to the same number.
    const [first, second] = ['1234567890123456789', '1234567890123456790'];
    const pod = (seconds) => `
      { apiVersion: v1, kind: PodTemplate, metadata: { name: long, namespace: ${workload.namespace} },
        template: { spec: { terminationGracePeriodSeconds: ${seconds}, containers: [{ name: a, image: a }] } } }`;
    await addAddOn(s, 'long', { strategy: 'Reconcile' });
    for (const seconds of [first, second]) await s.edit(ConfigMap, 'long', { data: { manifest: pod(seconds) } });
    expect(sent(workload.proxy, 'podtemplates')).toEqual([first, second, second]);

    const { apiVersion, plural } = kinds.InfraTemplate;
    const ids = `{"spec":{"template":{"spec":{"ids":[${first},${second}]}}}}`;
    await call(w.server, 'PATCH', `/apis/${apiVersion}/namespaces/${w.namespace}/${plural}/small`, ids);
    await s.addDeployment({ replicas: 1 });
    expect(sent(w.proxy, kinds.InfraMachine.plural)).toEqual([first, second]);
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
