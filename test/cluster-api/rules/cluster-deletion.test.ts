import { Cluster, Machine, MachineDeployment, MachineHealthCheck, MachinePool, MachineSet } from 'evenkeel/cluster-api';
import { describe, expect, it } from 'vitest';
import {
  annotate,
  CAPI,
  CONTROL_PLANE,
  HELD,
  isDeleting,
  newCluster,
  ownedBy,
  PRE_TERMINATE,
  RELEASED,
} from './by-hand.ts';
import { despiteFailure } from './marks.ts';
import { groupSpec, Host, HostTemplate, named, nameOf, Plane, rig, Site } from './rig.ts';

const stage = (r) => r.says(Cluster, 'demo', 'Deleting');
const going = async (r, kind) => (await r.list(kind)).filter(isDeleting).map(nameOf);
const HOOKED = { annotations: { [PRE_TERMINATE]: '' } };

describe('A Cluster that is deleted', () => {
  it('takes along the parts that were never valid', async () => {
    const r = await rig();
    const { template, selector } = groupSpec(1, {}, { version: 'latest' });
    const parts = [
      [MachineDeployment, { template, selector }],
      [MachineSet, { template, selector }],
      [MachinePool, { template }],
      [MachineHealthCheck, { selector: {} }],
    ];
    for (const [kind, spec] of parts)
      await r.aside.apply(kind, { ...named('bad'), spec: { clusterName: 'demo', ...spec } });
    await despiteFailure(r.aside.settle());
    await r.delete(Cluster, 'demo');
    expect(await Promise.all(parts.map(([kind]) => r.names(kind)))).toEqual([[], [], [], []]);
  });

  it("deletes its own workers, waits for others' too, and leaves the control plane's Machines to that", async () => {
    const r = await newCluster({}, HELD);
    await r.machine('own', {}, HOOKED);
    await r.machine('ownerless', {}, { ...HOOKED, labels: { [`${CAPI}set-name`]: 'gone' } });
    await r.machine('others', {}, ownedBy(await r.get(Site, 'demo')));
    await r.machine('master', {}, { labels: CONTROL_PLANE });
    await r.delete(Cluster, 'demo');
    expect([await stage(r), await going(r, Machine)]).toEqual(['True/WaitingForWorkersDeletion', ['own', 'ownerless']]);
    expect([(await r.get(Cluster, 'demo')).status.phase, await r.says(Cluster, 'demo', 'Available')]).toEqual([
      'Deleting',
      'False/NotAvailable',
    ]);

    for (const name of ['own', 'ownerless']) await annotate(r, Machine, name, null);
    expect([await r.message(Cluster, 'demo', 'Deleting'), await going(r, Plane)]).toEqual([
      expect.stringContaining('Machine others'),
      [],
    ]);
    await r.delete(Machine, 'others');
    expect([await stage(r), await r.names(Machine), await going(r, Plane), await going(r, Site)]).toEqual([
      'True/WaitingForControlPlaneDeletion',
      ['master'],
      ['demo'],
      [],
    ]);
    await r.patch(Plane, 'demo', RELEASED);
    expect([await stage(r), await going(r, Site)]).toEqual(['True/WaitingForInfrastructureDeletion', ['demo']]);

    await r.patch(Site, 'demo', RELEASED);
    expect([await r.names(Cluster), await r.names(Machine)]).toEqual([[], []]);
  });

  it('deletes the control-plane Machines itself where it has no control plane', async () => {
    const r = await newCluster({ controlPlaneRef: undefined });
    await r.machine('master', {}, { ...HOOKED, labels: CONTROL_PLANE });
    await r.delete(Cluster, 'demo');
    expect([await stage(r), await going(r, Machine), await r.names(Site)]).toEqual([
      'True/WaitingForWorkersDeletion',
      ['master'],
      ['demo'],
    ]);
  });

  it('needs no connection, leaves nothing, and says that it is done where another finalizer holds it', async () => {
    const r = await rig();
    await r.deployment(1);
    await r.set(1, {}, {}, { name: 'lone' });
    await r.apply(MachineHealthCheck, {
      ...named('check'),
      spec: { clusterName: 'demo', selector: { matchLabels: { app: 'web' } } },
    });
    await r.patch(Cluster, 'demo', { metadata: { finalizers: ['cluster.cluster.x-k8s.io', ...HELD.finalizers] } });
    await r.disconnect();
    await r.delete(Cluster, 'demo');
    expect([await stage(r), (await r.get(Cluster, 'demo')).metadata.finalizers]).toEqual([
      'True/DeletionCompleted',
      HELD.finalizers,
    ]);
    await r.patch(Cluster, 'demo', RELEASED);
    for (const kind of [Cluster, MachineDeployment, MachineSet, Machine, MachineHealthCheck, Host, HostTemplate, Plane])
      expect(await r.names(kind)).toEqual([]);
  });

  it('does not wait for objects that were never made', async () => {
    const r = await newCluster();
    for (const kind of [Site, Plane, Cluster]) await r.delete(kind, 'demo');
    expect(await r.names(Cluster)).toEqual([]);
  });
});
