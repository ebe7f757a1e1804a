import {
  Cluster,
  ClusterResourceSet,
  Machine,
  MachineDeployment,
  MachineHealthCheck,
  MachinePool,
  MachineSet,
} from 'evenkeel/cluster-api';
import { describe, expect, it } from 'vitest';
import { annotate, CAPI, conditionsOf, isDeleting, ownersOf } from './by-hand.ts';
import { Farm, groupSpec, Host, machineSpec, named, ref, rig } from './rig.ts';

const PAUSED = `${CAPI}paused`;
const own = (kind) => ({ bootstrap: { dataSecretName: 'data' }, infrastructureRef: ref(kind, 'it') });
const selector = { matchLabels: { env: 'test' } };

const PARTS = [
  [Machine, machineSpec(own(Host)), ['machine.cluster.x-k8s.io']],
  [MachineSet, groupSpec(1), ['cluster.x-k8s.io/machineset']],
  [MachineDeployment, groupSpec(1), ['cluster.x-k8s.io/machinedeployment']],
  [MachinePool, { clusterName: 'demo', template: { spec: machineSpec(own(Farm)) } }, ['machinepool.cluster.x-k8s.io']],
  [MachineHealthCheck, { clusterName: 'demo', selector }, undefined],
];

describe.each([
  ['its Cluster', {}, (r, _, paused) => r.patch(Cluster, 'demo', { spec: { paused } })],
  ['its annotation', { [PAUSED]: '' }, (r, kind, on) => annotate(r, kind, 'it', { [PAUSED]: on ? 'false' : null })],
])('An object that is paused by %s', (by, annotations, pause) => {
  it('gets its finalizer and its condition, and all else, deletion included, only afterwards', async () => {
    const r = await rig();
    for (const [kind, spec, finalizers] of PARTS) {
      if (by === 'its Cluster') await pause(r, kind, true);
      await r.apply(kind, { ...named('it', { annotations }), spec });
      const paused = await r.get(kind, 'it');
      expect([paused.metadata.finalizers, ownersOf(paused), paused.metadata.generation]).toEqual([finalizers, [], 1]);
      expect([Object.keys(paused.status), conditionsOf(paused)]).toEqual([['conditions'], { Paused: 'True/Paused' }]);

      await pause(r, kind, false);
      expect([await r.says(kind, 'it', 'Paused'), ownersOf(await r.get(kind, 'it'))]).toEqual([
        'False/NotPaused',
        ['Cluster/demo'],
      ]);
      if (!finalizers) continue;

      await pause(r, kind, true);
      const machines = await r.names(Machine);
      await r.delete(kind, 'it');
      expect([isDeleting(await r.get(kind, 'it')), await r.names(Machine)]).toEqual([true, machines]);
      await pause(r, kind, false);
      expect([await r.names(kind), await r.names(Machine)]).toEqual([[], []]);
    }
  });
});

describe('Pausing', () => {
  it('a Cluster by its annotation holds that object alone', async () => {
    const r = await rig();
    await annotate(r, Cluster, 'demo', { [PAUSED]: '' });
    await r.machine('m');
    const [cluster, machine] = [await r.get(Cluster, 'demo'), await r.get(Machine, 'm')];
    expect([conditionsOf(cluster).Paused, cluster.status.workers?.replicas]).toEqual(['True/Paused', undefined]);
    expect([conditionsOf(machine).Paused, machine.status.phase]).toEqual(['False/NotPaused', 'Running']);
    await annotate(r, Cluster, 'demo', { [PAUSED]: null });
    expect((await r.get(Cluster, 'demo')).status.workers.replicas).toBe(1);
  });

  it('a ClusterResourceSet takes its own annotation', async () => {
    const r = await rig();
    await r.patch(Cluster, 'demo', { spec: { paused: true } });
    const spec = { clusterSelector: selector, resources: [{ kind: 'ConfigMap', name: 'add-on' }] };
    await r.apply(ClusterResourceSet, { ...named('it'), spec });
    expect(await r.says(ClusterResourceSet, 'it', 'Paused')).toBe('False/NotPaused');
    await annotate(r, ClusterResourceSet, 'it', { [PAUSED]: '' });
    expect(await r.says(ClusterResourceSet, 'it', 'Paused')).toBe('True/Paused');
  });
});
