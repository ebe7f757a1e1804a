import { Machine, MachinePool } from 'evenkeel/cluster-api';
import { Node } from 'evenkeel/kinds';
import { describe, expect, it, vi } from 'vitest';
import { Events } from '../../../src/engine/report/events.ts';
import { ROLE } from '../kubeadm-model/hosts.ts';
import { oneMachine, taintsOf } from './by-hand.ts';
import { planeRig } from './control-plane-rig.ts';
import { Farm, machineSpec, named, ref, rig } from './rig.ts';

const TRACKED = 'cluster.x-k8s.io/taints-from-machine';
const [A, B, OTHER] = ['a', 'b', 'other'].map((key) => ({ key, effect: 'NoSchedule' }));
const always = (taint) => ({ ...taint, propagation: 'Always' });
const once = (taint) => ({ ...taint, propagation: 'OnInitialization' });
const stateOf = (node) => [taintsOf({ spec: { taints: [], ...node.spec } }), node.metadata.annotations[TRACKED]];

describe("A Machine's taints", () => {
  const [strongA, valuedA] = [
    { ...A, effect: 'NoExecute' },
    { ...A, value: 'v' },
  ];

  it.for([
    ['adds one that is Always', [], [always(B), always(A)], [B, A], 'a:NoSchedule,b:NoSchedule'],
    ['does not add one that is OnInitialization', [], [once(A)], [], ''],
    ['removes one that was Always', [always(A), always(B)], [always(B)], [B], 'b:NoSchedule'],
    ['leaves one that was OnInitialization', [once(A)], null, [A], ''],
    ['leaves one that becomes OnInitialization', [always(A)], [once(A)], [A], ''],
    ['takes over one that becomes Always', [once(A)], [always(valuedA)], [valuedA], 'a:NoSchedule'],
    ['drops a value', [always(valuedA)], [always(A)], [A], 'a:NoSchedule'],
    ['replaces one whose effect differs', [always(A)], [always(strongA)], [strongA], 'a:NoExecute'],
  ])('a change %s', async ([, before, after, taints, tracked]) => {
    const r = await oneMachine({ taints: before });
    await r.patch(Machine, 'm', { spec: { taints: after } });
    expect(stateOf(await r.node())).toEqual([taints, tracked]);
  });

  it('come back after removal from the Node only if they are Always, and leave those of others', async () => {
    const r = await oneMachine({ taints: [always(A), once(B)] });
    expect(stateOf(await r.node())).toEqual([[A, B], 'a:NoSchedule']);
    await r.workload.patch(Node, 'm', { spec: { taints: [OTHER] } });
    expect(stateOf(await r.node())).toEqual([[OTHER, A], 'a:NoSchedule']);
  });

  it('follow a KubeadmControlPlane in place, and its own taint is then expected on the Node', async () => {
    const rig = await planeRig({ kubeadmConfigSpec: { initConfiguration: { nodeRegistration: { taints: [] } } } });
    await rig.advance('1m');
    const [name] = await rig.names();
    const role = { key: ROLE, effect: 'NoSchedule' };
    await rig.change({ machineTemplate: { spec: { taints: [always(A), once(role)] } } });
    expect([await rig.names(), taintsOf(await rig.workload.get(Node, name))]).toEqual([[name], [role, A]]);
    await rig.workload.patch(Node, name, { spec: { taints: null } });
    await rig.settle();
    expect(await rig.machineSays(name, 'NodeKubeadmLabelsAndTaintsSet')).toBe('False/NotSet');
  });

  it('are reported on a MachinePool that was stored without the webhook', async () => {
    const sent = vi.spyOn(Events.prototype, 'record');
    const r = await rig();
    await r.apply(Farm, { ...named('pool'), spec: {} });
    const own = { bootstrap: { dataSecretName: 'data' }, infrastructureRef: ref(Farm, 'pool'), taints: [always(A)] };
    await r.apply(MachinePool, {
      ...named('pool'),
      spec: { clusterName: 'demo', template: { spec: machineSpec(own) } },
    });
    expect(sent.mock.calls.map(([, { reason }]) => reason)).toContain('TaintsIgnored');
  });
});
