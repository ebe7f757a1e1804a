import { Cluster, Machine, MachineHealthCheck, MachinePool, MachineSet } from 'evenkeel/cluster-api';
import { describe, expect, it } from 'vitest';
import { checked, WEB } from './checked-machines.ts';
import { annotate, ownersOf, PAUSED } from './marks.ts';
import { Farm, groupSpec, machineSpec, named, Plane, ref } from './rig.ts';

const POOL = {
  template: { spec: machineSpec({ bootstrap: { dataSecretName: 'data' }, infrastructureRef: ref(Farm, 'farm') }) },
};
const KINDS = [
  {
    kind: MachineSet,
    spec: groupSpec(2),
    finalizers: ['cluster.x-k8s.io/machineset'],
    headline: 'MachinesReady',
    hasWorked: async (r) => (await r.names(Machine)).length > 1,
  },
  {
    kind: MachinePool,
    spec: POOL,
    finalizers: ['machinepool.cluster.x-k8s.io'],
    headline: 'InfrastructureReady',
    hasWorked: async (r) => ownersOf(await r.get(Farm, 'farm')).length > 0,
  },
  {
    kind: MachineHealthCheck,
    spec: { selector: { matchLabels: WEB.labels } },
    headline: 'RemediationAllowed',
    hasWorked: async (r) => Boolean(await r.verdict('a')),
  },
];

describe.each(KINDS)('A $kind.kind', ({ kind, spec, finalizers, headline, hasWorked }) => {
  const create = (r, metadata = {}) =>
    r.apply(kind, { ...named('it', metadata), spec: { clusterName: 'demo', ...spec } });

  it.each(['its annotation', 'its Cluster'])('does nothing while paused by %s, deletion included', async (by) => {
    const r = await checked('a');
    await r.apply(Farm, { ...named('farm'), spec: {} });
    const isOwn = by === 'its annotation';
    const pause = (paused) =>
      isOwn ? annotate(r, kind, 'it', PAUSED, paused ? 'false' : null) : r.patch(Cluster, 'demo', { spec: { paused } });
    // On the Cluster, the annotation pauses nothing else.
    await (isOwn ? annotate(r, Cluster, 'demo', PAUSED) : pause(true));
    await create(r, isOwn ? { annotations: { [PAUSED]: '' } } : {});
    const { metadata, status } = await r.get(kind, 'it');
    expect([metadata.finalizers, status.conditions, await hasWorked(r)]).toMatchObject([
      finalizers,
      [{ type: 'Paused', status: 'True', reason: 'Paused' }],
      false,
    ]);
    await pause(false);
    expect([await r.says(kind, 'it', 'Paused'), await hasWorked(r)]).toEqual(['False/NotPaused', true]);
    if (!finalizers) return;
    await pause(true);
    await r.delete(kind, 'it');
    expect([await r.names(kind), await hasWorked(r)]).toEqual([['it'], true]);
    await pause(false);
    expect(await r.names(kind)).toEqual([]);
  });

  it('names a missing Cluster, can be deleted without it, and begins when it comes', async () => {
    const r = await checked();
    await r.delete(Cluster, 'demo');
    await create(r);
    expect(await r.message(kind, 'it', headline)).toBe('Cluster demo does not exist');
    await r.delete(kind, 'it');
    expect(await r.names(kind)).toEqual([]);
    await create(r);
    await r.apply(Cluster, { ...named('demo'), spec: { controlPlaneRef: ref(Plane, 'demo') } });
    expect(ownersOf(await r.get(kind, 'it'))).toEqual(['Cluster/demo']);
  });
});
