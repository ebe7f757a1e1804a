import { Machine } from 'evenkeel/cluster-api';
import { Node } from 'evenkeel/kinds';
import { describe, expect, it } from 'vitest';
import { annotate, CAPI, conditionsOf, INITIALIZED, newCluster, oneMachine, taintsOf } from './by-hand.ts';
import { Host, named, Plane, rig } from './rig.ts';

const NODELESS = [{}, {}, { nodeless: true }];
const addNode = (r, name, providerID = 'test://m', more = {}) =>
  r.workload.apply(Node, { ...named(name), spec: { providerID, ...more } });

async function verdicts(r) {
  const { NodeReady, NodeHealthy } = conditionsOf(await r.get(Machine, 'm'));
  return [NodeReady, NodeHealthy];
}
const both = (verdict) => [verdict, verdict];
const WELL = ['True/NodeReady', 'True/NodeHealthy'];

describe("A Machine's Node", () => {
  it('is the one with exactly its providerID, and is remembered when it has gone', async () => {
    const r = await oneMachine(...NODELESS);
    await addNode(r, 'm', 'test://M');
    await addNode(r, 'slash', 'test:///m');
    expect([(await r.read()).status.nodeRef, await verdicts(r)]).toEqual([undefined, both('Unknown/InspectionFailed')]);

    await addNode(r, 'right');
    for (const kubeletVersion of ['v1.33.0', 'v1.34.0']) {
      await r.workload.status(Node, 'right', { nodeInfo: { kubeletVersion } });
      expect((await r.read()).status).toMatchObject({ nodeRef: { name: 'right' }, nodeInfo: { kubeletVersion } });
    }
    await r.workload.delete(Node, 'right');
    await addNode(r, 'right', 'test://another');
    expect([(await r.read()).status.nodeRef, await verdicts(r)]).toEqual([
      { name: 'right' },
      both('False/NodeDeleted'),
    ]);
    await addNode(r, 'renamed');
    expect([(await r.read()).status.nodeRef, await verdicts(r)]).toEqual([
      { name: 'right' },
      ['Unknown/NodeReadyUnknown', 'Unknown/NodeHealthyUnknown'],
    ]);
  });

  it('is neither of two that have it', async () => {
    const r = await rig();
    for (const name of ['one', 'two']) await addNode(r, name);
    await r.machine('m', ...NODELESS);
    expect([(await r.get(Machine, 'm')).status.nodeRef, await verdicts(r)]).toEqual([
      undefined,
      both('Unknown/InternalError'),
    ]);
    expect(await r.message(Machine, 'm', 'NodeReady')).toContain('one, two');
    await r.workload.delete(Node, 'one');
    expect((await r.get(Machine, 'm')).status.nodeRef).toEqual({ name: 'two' });
  });

  it('gives NodeReady and NodeHealthy', async () => {
    const r = await oneMachine();
    const [unready, unhealthy, unsure] = ['False/NodeNotReady', 'False/NodeNotHealthy', 'Unknown/NodeHealthyUnknown'];
    for (const [type, status, expected] of [
      ['Ready', 'False', [unready, unhealthy]],
      ['Ready', 'Unknown', ['Unknown/NodeReadyUnknown', unsure]],
      ['DiskPressure', 'True', ['Unknown/NodeReadyUnknown', unhealthy]],
      ['Ready', 'True', [WELL[0], unhealthy]],
      ['DiskPressure', 'Unknown', [WELL[0], unsure]],
      ['DiskPressure', 'False', WELL],
      ...['MemoryPressure', 'PIDPressure'].flatMap((pressure) => [
        [pressure, 'True', [WELL[0], unhealthy]],
        [pressure, 'False', WELL],
      ]),
      ['NetworkUnavailable', 'True', WELL],
    ]) {
      await r.nodeSays('m', type, status);
      expect(await verdicts(r)).toEqual(expected);
    }
  });

  it('points back at the Machine and its controller', async () => {
    const r = await rig();
    await r.set(1);
    const [name] = await r.names(Machine);
    await annotate(r.workload, Node, name, null);
    expect((await r.workload.get(Node, name)).metadata.annotations).toEqual({
      [`${CAPI}cluster-name`]: 'demo',
      [`${CAPI}taints-from-machine`]: '',
      [`${CAPI}cluster-namespace`]: 'default',
      [`${CAPI}machine`]: name,
      [`${CAPI}owner-kind`]: 'MachineSet',
      [`${CAPI}owner-name`]: 'web',
      [`${CAPI}labels-from-machine`]: '',
      [`${CAPI}annotations-from-machine`]: '',
    });
  });

  const OURS = ['node.cluster.x-k8s.io', 'node.cluster.x-k8s.io/a', 'x.y.node.cluster.x-k8s.io/a'];
  const KUBELETS = [
    'node-restriction.kubernetes.io/a',
    'node-role.kubernetes.io/a',
    'x.node-restriction.kubernetes.io/a',
  ];
  const NEAR = ['a', 'x.node-role.kubernetes.io/a', 'xnode.cluster.x-k8s.io/a', 'node.cluster.x-k8s.io.evil/a'];

  it.each([
    ['labels', [...OURS, ...KUBELETS].sort()],
    ['annotations', OURS],
  ])("has the Machine's %s of certain domains for as long as that does, and keeps its own", async (field, copied) => {
    const r = await oneMachine();
    const entries = (keys, value) => ({ metadata: { [field]: Object.fromEntries(keys.map((key) => [key, value])) } });
    const keys = async () => {
      const { metadata } = await r.node();
      const found = Object.keys(metadata[field]).filter((key) => !key.startsWith(CAPI));
      return [found.sort(), metadata.annotations[`${CAPI}${field}-from-machine`]];
    };
    const own = 'node.cluster.x-k8s.io/own';
    await r.workload.patch(Node, 'm', entries([own], 'theirs'));
    await r.patch(Machine, 'm', entries([...NEAR, ...KUBELETS, ...OURS], 'ours'));
    expect(await keys()).toEqual([[...copied, own].sort(), copied.join()]);
    await r.workload.patch(Node, 'm', entries([OURS[1]], 'changed'));
    expect((await r.node()).metadata[field][OURS[1]]).toBe('ours');
    await r.patch(Machine, 'm', entries(copied.slice(1), null));
    expect(await keys()).toEqual([[copied[0], own].sort(), copied[0]]);
  });

  it('loses the uninitialized taint and no other', async () => {
    const r = await oneMachine(...NODELESS);
    const other = { key: 'other', effect: 'NoSchedule' };
    await addNode(r, 'm', undefined, {
      taints: [{ key: 'node.cluster.x-k8s.io/uninitialized', effect: 'NoSchedule' }, other],
    });
    expect(taintsOf(await r.node())).toEqual([other]);
  });

  it('is labelled when its host is interruptible', async () => {
    const r = await oneMachine();
    expect((await r.node()).metadata.labels?.[`${CAPI}interruptible`]).toBeUndefined();
    await r.status(Host, 'm', { interruptible: true });
    expect((await r.node()).metadata.labels[`${CAPI}interruptible`]).toBe('');
  });
});

describe('In an outage, the conditions about a Node', () => {
  const DOWN = both('Unknown/ConnectionDown');

  it('are kept for 5 min, are then Unknown, and recover at once', async () => {
    const r = await oneMachine();
    const began = r.inSeconds(0);
    await r.disconnect();
    await r.reach(began, 298_000);
    expect([await verdicts(r), await r.says(Machine, 'm', 'Ready')]).toEqual([WELL, 'True/Ready']);
    await r.advance('4s');
    expect([await verdicts(r), await r.says(Machine, 'm', 'Ready')]).toEqual([DOWN, 'Unknown/ReadyUnknown']);
    expect((await r.read()).status).toMatchObject({ phase: 'Running', nodeRef: { name: 'm' } });
    await r.connect();
    expect(await verdicts(r)).toEqual(WELL);
  });

  it('do not wait for a providerID that has come meanwhile', async () => {
    const r = await rig();
    await r.disconnect();
    await r.machine('m', {}, {}, { manual: true });
    expect(await r.message(Machine, 'm', 'NodeReady')).toBe('waiting for a providerID');
    await r.patch(Host, 'm', { spec: { providerID: 'test://m' } });
    await r.status(Host, 'm', { initialization: { provisioned: true } });
    expect(await verdicts(r)).toEqual(both('Unknown/InspectionFailed'));
    expect(await r.message(Machine, 'm', 'NodeReady')).toContain('demo-kubeconfig');
  });

  it('are kept after a restart, and only those that are missing are set', async () => {
    const r = await oneMachine();
    await r.disconnect();
    await r.restart();
    await r.advance('4m');
    expect(await verdicts(r)).toEqual(WELL);
    for (const [missing, expected] of [
      ['NodeReady', [DOWN[0], WELL[1]]],
      ['NodeHealthy', DOWN],
    ]) {
      const conditions = (await r.read()).status.conditions.filter(({ type }) => type !== missing);
      await r.status(Machine, 'm', { conditions });
      expect(await verdicts(r)).toEqual(expected);
    }
  });

  it('count the 5 min from the initialization of the control plane, if that is later', async () => {
    const r = await newCluster({ infrastructureRef: undefined });
    await r.machine('m');
    await r.advance('10m');
    expect(await verdicts(r)).toEqual(both('Unknown/InspectionFailed'));
    const began = r.inSeconds(0);
    await r.status(Plane, 'demo', INITIALIZED);
    await r.reach(began, 298_000);
    expect(await verdicts(r)).toEqual(both('Unknown/InspectionFailed'));
    await r.advance('4s');
    expect(await verdicts(r)).toEqual(DOWN);
  });
});
