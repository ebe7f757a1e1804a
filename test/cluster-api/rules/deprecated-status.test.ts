import {
  Cluster,
  KubeadmConfig,
  Machine,
  MachineDeployment,
  MachineHealthCheck,
  MachinePool,
  MachineSet,
} from 'evenkeel/cluster-api';
import { describe, expect, it, onTestFinished, vi } from 'vitest';
import { Store } from '../../../src/apiserver/storage/store.ts';
import { checked } from './checked-machines.ts';
import { planeRig } from './control-plane-rig.ts';
import { Farm, Host, machineSpec, named, ref, rig } from './rig.ts';

const oldStatus = ({ status }) => status.deprecated.v1beta1;
/** The v1beta1 conditions by type, each such as `False/Info/NotReady`, and the other fields. */
function seen(object) {
  const { conditions = [], ...others } = oldStatus(object);
  const says = ({ status, severity, reason }) => [status, severity, reason].filter(Boolean).join('/');
  return { ...others, ...Object.fromEntries(conditions.map((each) => [each.type, says(each)])) };
}
const allTrue = (types: string) => Object.fromEntries(types.split(' ').map((type) => [type, 'True']));
const oldCondition = (type, status, more = {}) => ({
  type,
  status,
  lastTransitionTime: '2020-01-01T00:00:00Z',
  ...more,
});
const HEALTHY = allTrue('Ready BootstrapReady InfrastructureReady NodeHealthy');

describe('status.deprecated', () => {
  it('follows a MachineDeployment, and is what a v1beta1 client reads', async () => {
    const r = await rig({ webhooks: true });
    await r.deployment(2);
    const [[set], [machine]] = [await r.list(MachineSet), await r.list(Machine)];
    const counters = { readyReplicas: 2, availableReplicas: 2 };
    expect([seen(await r.get(MachineDeployment, 'web')), seen(set), seen(machine)]).toEqual([
      { ...counters, updatedReplicas: 2, unavailableReplicas: 0, ...allTrue('Ready Available MachineSetReady') },
      { ...counters, fullyLabeledReplicas: 2, ...allTrue('Ready MachinesCreated MachinesReady Resized') },
      HEALTHY,
    ]);
    const { status } = await r.patch({ kind: Cluster.kind, apiVersion: 'cluster.x-k8s.io/v1beta1' }, 'demo', {});
    expect(status).toMatchObject({ controlPlaneReady: true, infrastructureReady: true });
    expect(status.conditions.map((each) => `${each.type} ${each.status}`)).toEqual(
      ['Ready', 'ControlPlaneInitialized', 'ControlPlaneReady', 'InfrastructureReady'].map((type) => `${type} True`),
    );

    await r.nodeSays(machine.status.nodeRef.name, 'Ready', 'False');
    expect(seen(await r.get(Machine, machine.metadata.name)).NodeHealthy).toBe('False/Warning/NodeConditionsFailed');
    expect(seen(await r.get(MachineDeployment, 'web'))).toMatchObject({
      readyReplicas: 1,
      unavailableReplicas: 1,
      Ready: 'False/Warning/WaitingForAvailableMachines',
    });
  });

  it('follows a control plane, its Machines and their configs', async () => {
    const r = await planeRig({ replicas: 1 });
    await r.advance('5m');
    const [[machine], [config]] = [await r.machines(), await r.list(KubeadmConfig)];
    expect([seen(await r.plane()), seen(machine), seen(config)]).toEqual([
      {
        ...allTrue('Ready Available CertificatesAvailable MachinesReady MachinesSpecUpToDate Resized'),
        ...allTrue('ControlPlaneComponentsHealthy EtcdClusterHealthy MachinesCreated'),
        readyReplicas: 1,
        updatedReplicas: 1,
        unavailableReplicas: 0,
      },
      {
        ...HEALTHY,
        ...allTrue(
          'APIServerPodHealthy ControllerManagerPodHealthy SchedulerPodHealthy EtcdPodHealthy EtcdMemberHealthy',
        ),
      },
      allTrue('Ready CertificatesAvailable DataSecretAvailable'),
    ]);
  });

  it("shows a provider's failure until the provider clears it", async () => {
    const r = await rig();
    await r.machine('a', {}, {}, { manual: true });
    await r.aside.apply(Farm, { ...named('a'), spec: {} });
    const spec = machineSpec({ bootstrap: { dataSecretName: 'data' }, infrastructureRef: ref(Farm, 'a') });
    await r.apply(MachinePool, { ...named('a'), spec: { clusterName: 'demo', template: { spec } } });
    for (const [kind, provided] of [
      [Machine, Host],
      [MachinePool, Farm],
    ]) {
      await r.status(provided, 'a', { failureReason: 'CreateError', failureMessage: 'no quota' });
      expect(seen(await r.get(kind, 'a'))).toMatchObject({
        failureReason: 'CreateError',
        failureMessage: `${provided.kind} a: no quota`,
        Ready: 'False/Info/NotReady',
      });
      await r.status(provided, 'a', { failureReason: null, failureMessage: null });
      expect(Object.keys(oldStatus(await r.get(kind, 'a'))).join()).not.toContain('failure');
    }
  });

  it("corrects what upstream left, and keeps another controller's conditions and unchanged times", async () => {
    const r = await rig();
    await r.machine('a');
    const conditions = [
      oldCondition('Ready', 'False', { severity: 'Error', reason: 'Stale' }),
      oldCondition('BootstrapReady', 'True'),
      oldCondition('DrainingSucceeded', 'False'),
      oldCondition('OwnerRemediated', 'False'),
      oldCondition('AgentHealthy', 'True'),
      oldCondition('EtcdMemberHealthy', 'True'),
    ];
    await r.status(Machine, 'a', { deprecated: { v1beta1: { conditions, failureReason: 'Stale' } } });
    const machine = await r.get(Machine, 'a');
    expect(seen(machine)).toEqual({ ...HEALTHY, ...allTrue('AgentHealthy EtcdMemberHealthy') });
    expect(oldStatus(machine).conditions).toContainEqual(conditions[1]);
  });

  it('tells a hook that the deletion waits for it', async () => {
    const r = await rig();
    const [drain, terminate] = ['drain', 'terminate'].map((at) => `pre-${at}.delete.hook.machine.cluster.x-k8s.io/a`);
    await r.machine('a', {}, { annotations: { [drain]: '', [terminate]: '' } });
    await r.delete(Machine, 'a');
    const waiting = 'False/Info/WaitingExternalHook';
    expect(seen(await r.get(Machine, 'a'))).toMatchObject({ PreDrainDeleteHookSucceeded: waiting });
    await r.patch(Machine, 'a', { metadata: { annotations: { [drain]: null } } });
    expect(seen(await r.get(Machine, 'a'))).toMatchObject({
      PreDrainDeleteHookSucceeded: 'True',
      PreTerminateDeleteHookSucceeded: waiting,
    });
  });

  it('never takes a write of its own, and none at rest', async () => {
    const r = await checked('a');
    const write = vi.spyOn(Store.prototype, 'write');
    onTestFinished(() => write.mockRestore());
    await r.deployment(2);
    await r.check();
    await r.nodeSays('a', 'Ready', 'False');
    expect([seen(await r.get(Machine, 'a')), seen(await r.get(MachineHealthCheck, 'check'))]).toMatchObject([
      { Ready: 'False/Warning/UnhealthyNode', OwnerRemediated: 'False/Warning/WaitingForRemediation' },
      { RemediationAllowed: 'True' },
    ]);
    await r.advance('1m');

    const versions = write.mock.calls.flatMap(([, , , stored]) =>
      stored?.object.status?.deprecated ? stored.object : [],
    );
    const rest = ({ metadata, spec, status }) =>
      JSON.stringify([{ ...metadata, resourceVersion: 0, managedFields: 0 }, spec, { ...status, deprecated: 0 }]);
    const repeats = Object.values(Object.groupBy(versions, ({ metadata }) => metadata.uid)).flatMap((history) =>
      history.filter((object, index) => index > 0 && rest(object) === rest(history[index - 1])),
    );
    expect([versions.length > 20, repeats]).toEqual([true, []]);

    write.mockClear();
    await r.restart();
    await r.advance('2h');
    expect(write.mock.calls.filter(([id]) => id.endsWith('cluster.x-k8s.io'))).toEqual([]);
  });
});
