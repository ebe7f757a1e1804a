import { Cluster, Machine } from 'evenkeel/cluster-api';
import { Node } from 'evenkeel/kinds';
import { describe, expect, it } from 'vitest';
import {
  annotate,
  CAPI,
  conditionsOf,
  CONTROL_PLANE,
  CRD,
  HELD,
  isDeleting,
  oneMachine,
  PRE_DRAIN,
  PRE_TERMINATE,
  RELEASED,
} from './by-hand.ts';
import { Boot, GROUP, Host, named, Plane, ref } from './rig.ts';

const HOOKS = { annotations: { [PRE_DRAIN]: '', [PRE_TERMINATE]: '' } };
const LAST_HOOK = { annotations: { [PRE_TERMINATE]: '' } };
const unhook = (r, hook) => annotate(r, Machine, 'm', { [hook]: null });
const ownMachines = (r) => r.status(Plane, 'demo', { externalManagedControlPlane: false });

describe('A Machine that is deleted', () => {
  it('waits for each hook however long, and then deletes its host, its bootstrap config and its Node', async () => {
    const annotations = { ...HOOKS.annotations, [`${PRE_DRAIN}-too`]: '' };
    const deletion = { nodeDrainTimeoutSeconds: 1, nodeVolumeDetachTimeoutSeconds: 1, nodeDeletionTimeoutSeconds: 1 };
    const r = await oneMachine({ bootstrap: { configRef: ref(Boot, 'm') }, deletion }, { annotations, ...HELD });
    await r.apply(Boot, { ...named('m', HELD), spec: {} });
    await r.holdHost();
    const look = (object) => (object ? (isDeleting(object) ? 'going' : 'there') : 'gone');
    for (const [step, ...expected] of [
      [r.retire, 'WaitingForPreDrainHook', 'there', 'there', 'there'],
      [() => unhook(r, PRE_DRAIN), 'WaitingForPreDrainHook', 'there', 'there', 'there'],
      [() => unhook(r, `${PRE_DRAIN}-too`), 'WaitingForPreTerminateHook', 'there', 'there', 'there'],
      [() => unhook(r, PRE_TERMINATE), 'WaitingForInfrastructureDeletion', 'going', 'there', 'there'],
      [() => r.patch(Host, 'm', RELEASED), 'WaitingForBootstrapDeletion', 'gone', 'going', 'there'],
      [() => r.patch(Boot, 'm', RELEASED), 'DeletionCompleted', 'gone', 'gone', 'gone'],
    ]) {
      await step();
      await r.advance('5m');
      const parts = [await r.get(Host, 'm'), await r.get(Boot, 'm'), await r.node()].map(look);
      expect([await r.stage(), ...parts]).toEqual(expected);
      expect(conditionsOf(await r.read())).toMatchObject({ Ready: 'False/NotReady', Available: 'False/NotReady' });
    }
    const { metadata, status } = await r.read();
    const after = (time) => Math.round((Date.parse(time) - Date.parse(metadata.deletionTimestamp)) / 60_000);
    expect([metadata.finalizers, status.phase]).toEqual([HELD.finalizers, 'Deleting']);
    expect(Object.fromEntries(Object.entries(status.deletion).map(([stage, time]) => [stage, after(time)]))).toEqual({
      waitForPreDrainHookStartTime: 0,
      nodeDrainStartTime: 10,
      waitForNodeVolumeDetachStartTime: 10,
      waitForPreTerminateHookStartTime: 10,
    });
  });

  it.each([
    ['its Cluster is deleting', (r) => r.delete(Cluster, 'demo')],
    [
      'its control plane is deleting',
      (r) => r.patch(Plane, 'demo', { metadata: HELD }).then(() => r.delete(Plane, 'demo')),
    ],
    ['there is no control-plane Machine', ownMachines],
    [
      'it is the last one',
      (r) => ownMachines(r).then(() => r.patch(Machine, 'm', { metadata: { labels: CONTROL_PLANE } })),
    ],
    [
      'the last one is deleting, or of another Cluster',
      async (r) => {
        await ownMachines(r);
        await r.machine(
          'foreign',
          { clusterName: 'x' },
          { labels: { ...CONTROL_PLANE, [`${CAPI}cluster-name`]: 'x' } },
        );
        await r.machine('master', {}, { ...LAST_HOOK, labels: CONTROL_PLANE });
        await r.delete(Machine, 'master');
      },
    ],
  ])('heeds only the pre-terminate hook, and leaves its Node alone, when %s', async (_, arrange) => {
    const r = await oneMachine({}, HOOKS);
    await r.pod('app');
    await arrange(r);
    await r.retire();
    expect(await r.stage()).toBe('WaitingForPreTerminateHook');
    await unhook(r, PRE_TERMINATE);
    expect([await r.stage(), await r.evicted(), (await r.node()).spec.unschedulable]).toEqual(['gone', [], undefined]);
  });

  it('drains while a control-plane Machine remains', async () => {
    const r = await oneMachine();
    await ownMachines(r);
    await r.machine('master', {}, { labels: CONTROL_PLANE });
    await r.pod('app');
    await r.retire();
    expect([await r.stage(), await r.evicted()]).toEqual(['DrainingNode', ['app']]);
  });

  it('stops draining when its Cluster is deleted', async () => {
    const r = await oneMachine();
    await r.pod('app');
    await r.retire();
    await r.delete(Cluster, 'demo');
    expect([await r.stage(), await r.names(Cluster)]).toEqual(['gone', []]);
  });

  it('skips the pre-drain hook if it never had a Node, unless one turns up', async () => {
    const r = await oneMachine({}, HOOKS, { nodeless: true });
    await r.retire();
    expect(conditionsOf(await r.read())).toMatchObject({
      Deleting: 'True/WaitingForPreTerminateHook',
      NodeReady: 'Unknown/NodeDoesNotExist',
      NodeHealthy: 'Unknown/NodeDoesNotExist',
    });
    await r.workload.apply(Node, { ...named('m'), spec: { providerID: 'test://m' } });
    expect(await r.stage()).toBe('WaitingForPreDrainHook');
    await annotate(r, Machine, 'm', null);
    expect([await r.stage(), await r.node()]).toEqual(['gone', undefined]);
  });

  it("leaves a Node that has its Node's name and another providerID", async () => {
    const r = await oneMachine();
    await r.workload.delete(Node, 'm');
    await r.workload.apply(Node, { ...named('m'), spec: { providerID: 'test://another' } });
    await r.retire();
    expect([await r.stage(), (await r.node()).spec.unschedulable]).toEqual(['gone', undefined]);
  });

  it('does not drain again once it has waited for a pre-terminate hook', async () => {
    const r = await oneMachine({}, LAST_HOOK);
    await r.retire();
    await r.pod('late');
    await r.workload.status(Node, 'm', { volumesAttached: [{ name: 'late', devicePath: '' }] });
    await unhook(r, PRE_TERMINATE);
    expect([await r.stage(), await r.evicted()]).toEqual(['gone', []]);
  });

  it.each([
    ['gone', () => {}, 'gone'],
    ['deleting', (r) => r.holdHost(), 'WaitingForInfrastructureDeletion'],
  ])('does not drain a host that is %s', async (_, arrange, stage) => {
    const r = await oneMachine();
    await r.pod('app');
    await arrange(r);
    await r.delete(Host, 'm');
    await r.retire();
    expect([await r.stage(), await r.evicted()]).toEqual([stage, []]);
  });

  it('drains a host that cannot be read, and goes no further than deleting it', async () => {
    const r = await oneMachine({}, LAST_HOOK);
    const declare = (version) =>
      r.patch(CRD, `hosts.${GROUP}`, { metadata: { labels: { [`${CAPI}v1beta2`]: version } } });
    await r.pod('app');
    await declare(null);
    await r.retire();
    expect([await r.stage(), await r.evicted()]).toEqual(['DrainingNode', ['app']]);
    await r.endPod('app');
    await unhook(r, PRE_TERMINATE);
    expect(await r.message(Machine, 'm', 'Deleting')).toContain(`hosts.${GROUP}`);
    await declare('v1');
    expect([await r.stage(), await r.names(Host)]).toEqual(['gone', []]);
  });

  it('goes though its Cluster does not exist', async () => {
    const r = await oneMachine({ clusterName: 'none' });
    await r.retire();
    expect([await r.stage(), await r.names(Host)]).toEqual(['gone', []]);
  });
});

describe('A Machine that is deleted in an outage', () => {
  it('keeps its host for as long as it cannot drain, and carries on afterwards', async () => {
    const r = await oneMachine();
    await r.disconnect();
    await r.retire();
    await r.advance('2h');
    expect([await r.stage(), await r.names(Host)]).toEqual(['DrainingNode', ['m']]);
    expect(await r.message(Machine, 'm', 'Deleting')).toContain('demo-kubeconfig');
    await r.connect();
    expect([await r.stage(), await r.node()]).toEqual(['gone', undefined]);
  });

  it.each([
    [60, 60],
    [undefined, 30],
    [0, undefined],
  ])('passes each limit in turn, and with %s s for its Node is gone after %s s', async (limit, seconds) => {
    const limits = { nodeDrainTimeoutSeconds: 10, nodeVolumeDetachTimeoutSeconds: 10 };
    const r = await oneMachine({ deletion: { ...limits, nodeDeletionTimeoutSeconds: limit } });
    await r.disconnect();
    await r.retire();
    const { deletionTimestamp } = (await r.read()).metadata;
    const at = (second) => r.reach(deletionTimestamp, second * 1000).then(r.stage);
    expect([await at(9), await at(11), await at(19), await at(22)]).toEqual([
      'DrainingNode',
      'WaitingForVolumeDetach',
      'WaitingForVolumeDetach',
      'DeletingNode',
    ]);
    expect(await at((seconds ?? 3600) - 1)).toBe('DeletingNode');
    expect(await at((seconds ?? 3600) + 2)).toBe(seconds ? 'gone' : 'DeletingNode');
    expect(await r.node()).toBeDefined();
  });
});
