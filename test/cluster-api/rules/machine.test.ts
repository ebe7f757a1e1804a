import { Cluster, Machine, MachineDeployment } from 'evenkeel/cluster-api';
import { Node } from 'evenkeel/kinds';
import { describe, expect, it } from 'vitest';
import {
  annotate,
  CAPI,
  conditionsOf,
  CONTROL_PLANE,
  oneMachine,
  ownedBy,
  ownersOf,
  PROVISIONED,
  reporting,
  taintsOf,
} from './by-hand.ts';
import { Boot, CLUSTER_LABEL, conditionOf, Host, named, Plane, ref, rig } from './rig.ts';

const CONFIGURED = { bootstrap: { configRef: ref(Boot, 'm') } };
const CREATED = { initialization: { dataSecretCreated: true } };
const manualBoot = (r, metadata?) => r.apply(Boot, { ...named('m', metadata), spec: { manual: true } });

describe('A Machine', () => {
  it("gets its Cluster's label, and that as its owner unless it belongs to something else", async () => {
    const r = await rig();
    for (const [name, metadata, owners] of [
      ['alone', { labels: { [`${CAPI}cluster-name`]: 'wrong' } }, ['Cluster/demo']],
      ['master', { labels: CONTROL_PLANE }, ['Cluster/demo']],
      ['controlled', ownedBy(await r.get(Plane, 'demo')), ['Plane/demo!']],
      ...['set', 'pool', 'control-plane'].map((of) => [of, { labels: { [`${CAPI}${of}-name`]: 'x' } }, []]),
    ]) {
      await r.machine(name, {}, metadata, { manual: true });
      const machine = await r.get(Machine, name);
      expect([machine.metadata.labels, ownersOf(machine)]).toEqual([expect.objectContaining(CLUSTER_LABEL), owners]);
    }
  });

  it('names a Cluster that does not exist, and begins when it does', async () => {
    const r = await oneMachine({ clusterName: 'late' });
    expect([await r.message(Machine, 'm', 'Ready'), ownersOf(await r.get(Host, 'm'))]).toEqual([
      'Cluster late does not exist',
      [],
    ]);
    await r.apply(Cluster, { ...named('late'), spec: {} });
    expect((await r.read()).status.phase).toBe('Provisioned');
  });

  it('is no longer Available once its Cluster has vanished', async () => {
    const r = await oneMachine({}, { labels: { [`${CAPI}set-name`]: 'x' } });
    await r.patch(Cluster, 'demo', { spec: { paused: true } });
    await r.delete(Cluster, 'demo');
    await r.patch(Cluster, 'demo', { metadata: { finalizers: null } });
    expect(conditionsOf(await r.read())).toMatchObject({ Ready: 'Unknown/InternalError', Available: 'False/NotReady' });
  });

  it('goes through its phases, and notes the time of each', async () => {
    const r = await oneMachine({ ...CONFIGURED, infrastructureRef: ref(Host, 'late') });
    expect(conditionsOf(await r.read())).toEqual({
      Available: 'False/NotReady',
      Ready: 'False/NotReady',
      BootstrapConfigReady: 'False/ObjectDoesNotExist',
      InfrastructureReady: 'False/ObjectDoesNotExist',
      NodeReady: 'Unknown/InspectionFailed',
      NodeHealthy: 'Unknown/InspectionFailed',
      Updating: 'False/NotUpdating',
      Paused: 'False/NotPaused',
      Deleting: 'False/NotDeleting',
    });
    const data = { bootstrapDataSecretCreated: true };
    const both = { ...data, infrastructureProvisioned: true };
    for (const [step, phase, initialization] of [
      [() => manualBoot(r), 'Pending', undefined],
      [() => r.status(Boot, 'm', { dataSecretName: 'data' }), 'Pending', undefined],
      [() => r.status(Boot, 'm', CREATED), 'Provisioning', data],
      [() => r.apply(Host, { ...named('late'), spec: { manual: true } }), 'Provisioning', data],
      [() => r.status(Host, 'late', PROVISIONED), 'Provisioning', data],
      [() => r.patch(Host, 'late', { spec: { providerID: 'id' } }), 'Provisioned', both],
      [() => r.workload.apply(Node, { ...named('n'), spec: { providerID: 'id' } }), 'Running', both],
      [() => r.status(Host, 'late', { initialization: null }), 'Running', both],
      [() => r.workload.delete(Node, 'n'), 'Running', both],
    ]) {
      const before = (await r.read()).status;
      await r.advance('5s');
      await step();
      const { status, metadata } = await r.read();
      expect([status.phase, status.initialization]).toEqual([phase, initialization]);
      expect([status.lastUpdated > before.lastUpdated, status.observedGeneration]).toEqual([
        phase !== before.phase,
        metadata.generation,
      ]);
    }
  });

  it('takes the name of its bootstrap data once, and complains of an empty one', async () => {
    const r = await oneMachine(CONFIGURED);
    await manualBoot(r);
    await r.status(Boot, 'm', { ...CREATED, dataSecretName: '' });
    const machine = await r.read();
    expect(conditionOf(machine, 'BootstrapConfigReady')).toMatchObject({
      status: 'Unknown',
      message: expect.stringContaining('Boot m'),
    });
    expect(machine.status.initialization.bootstrapDataSecretCreated).toBeUndefined();
    for (const dataSecretName of ['first', 'second']) await r.status(Boot, 'm', { dataSecretName });
    expect((await r.read()).spec.bootstrap.dataSecretName).toBe('first');
  });

  it('needs no bootstrap config if it names its data, and says so if it has neither', async () => {
    const r = await oneMachine({ bootstrap: {} });
    expect(await r.message(Machine, 'm', 'BootstrapConfigReady')).toContain('spec.bootstrap');
    await r.patch(Machine, 'm', { spec: { bootstrap: { dataSecretName: '' } } });
    expect(await r.says(Machine, 'm', 'BootstrapConfigReady')).toBe('True/DataSecretProvided');
  });

  it('copies addresses and failure domains from provisioned infrastructure', async () => {
    const r = await oneMachine({}, {}, { manual: true, providerID: 'id', failureDomain: 'legacy' });
    const addresses = [{ type: 'InternalIP', address: '192.0.2.1' }];
    const after = async (theirs) => {
      await r.status(Host, 'm', theirs);
      const { spec, status } = await r.read();
      return [spec.providerID, spec.failureDomain, status.failureDomain, status.addresses];
    };
    expect(await after({ addresses, failureDomain: 'a' })).toEqual([undefined, undefined, undefined, undefined]);
    expect(await after(PROVISIONED)).toEqual(['id', 'legacy', 'a', addresses]);
    expect(await after({ addresses: [] })).toEqual(['id', 'legacy', 'a', undefined]);
  });

  it('still reports, and is not provisioned, when the server refuses its providerID', async () => {
    const r = await oneMachine({}, {}, { manual: true, providerID: 7 });
    const status = { ...PROVISIONED, ...reporting('Ready', 'True', 'Theirs') };
    await r.aside.patch(Host, 'm', { status }, { subresource: 'status' });
    await r.advance('1s');
    const machine = await r.read();
    expect([conditionsOf(machine).InfrastructureReady, machine.status.initialization]).toEqual([
      'True/Theirs',
      { bootstrapDataSecretCreated: true },
    ]);
  });

  it("of the control plane takes its certificates' expiry from itself, or else from its bootstrap config", async () => {
    const expiry = (time) => ({ 'machine.cluster.x-k8s.io/certificates-expiry': time });
    const r = await oneMachine(CONFIGURED);
    const date = async () => (await r.read()).status.certificatesExpiryDate;
    await manualBoot(r, { annotations: expiry('2031-01-01T02:00:00+02:00') });
    expect(await date()).toBeUndefined();
    await r.patch(Machine, 'm', { metadata: { labels: CONTROL_PLANE } });
    for (const [own, expected] of [
      [null, '2031-01-01T00:00:00Z'],
      ['2032-01-01T00:00:00Z', '2032-01-01T00:00:00Z'],
      ['in 1', '2031-01-01T00:00:00Z'],
    ]) {
      await annotate(r, Machine, 'm', expiry(own));
      expect(await date()).toBe(expected);
    }
    await annotate(r, Boot, 'm', null);
    expect(await date()).toBeUndefined();
  });
});

describe("A Machine's", () => {
  it('Ready sums up its providers, its health check and its gates', async () => {
    const r = await oneMachine(CONFIGURED);
    await r.apply(Boot, { ...named('m'), spec: {} });
    const readinessGates = [{ conditionType: 'Joined' }, { conditionType: 'Cordoned', polarity: 'Negative' }];
    const [ready, notReady, unknown] = ['True/Ready', 'False/NotReady', 'Unknown/ReadyUnknown'];
    const state = (type, status) => () => r.state(Machine, 'm', type, status);
    for (const [step, expected] of [
      [state('Unrelated', 'False'), ready],
      [() => r.status(Boot, 'm', reporting('Ready', 'Unknown', 'Theirs')), unknown],
      [() => r.status(Host, 'm', reporting('Ready', 'False', 'Theirs')), notReady],
      [() => r.status(Host, 'm', { conditions: null }), unknown],
      [() => r.status(Boot, 'm', { conditions: null }), ready],
      [state('HealthCheckSucceeded', 'False'), notReady],
      [state('HealthCheckSucceeded', 'True'), ready],
      [() => r.patch(Machine, 'm', { spec: { readinessGates } }), unknown],
      [state('Cordoned', 'True'), notReady],
      [state('Cordoned', 'False'), unknown],
      [state('Joined', 'False'), notReady],
      [state('Joined', 'True'), ready],
    ]) {
      await step();
      expect(conditionsOf(await r.read())).toMatchObject({
        Ready: expected,
        Available: expected === ready ? 'True/Available' : notReady,
        Unrelated: 'False/Told',
      });
    }
  });

  it('Available waits for minReadySeconds, each time that it becomes Ready', async () => {
    const r = await oneMachine({ minReadySeconds: 60 });
    for (let round = 0; round < 2; round++) {
      const since = conditionOf(await r.read(), 'Ready').lastTransitionTime;
      await r.reach(since, 59_900);
      expect(await r.says(Machine, 'm', 'Available')).toBe('False/WaitingForMinReadySeconds');
      await r.reach(since, 60_500);
      expect(await r.says(Machine, 'm', 'Available')).toBe('True/Available');
      for (const status of ['False', 'True']) await r.nodeSays('m', 'Ready', status);
    }
  });

  it("UpToDate follows its deployment and its kubelet, and its Node's taint the revision", async () => {
    const r = await rig();
    await r.deployment(1, { rollout: { strategy: { type: 'OnDelete' } } });
    const [name] = await r.names(Machine);
    const edit = (spec) => () => r.patch(MachineDeployment, 'web', { spec });
    const kubelet = (kubeletVersion) => () => r.workload.status(Node, name, { nodeInfo: { kubeletVersion } });
    const version = (it) => ({ template: { spec: { version: it } } });
    const taint = { key: 'node.cluster.x-k8s.io/outdated-revision', effect: 'PreferNoSchedule' };
    for (const [step, expected, taints = []] of [
      [kubelet('v1.33.9'), 'False/Updating'],
      [kubelet('v1.34.0-vendor.1'), 'True/UpToDate'],
      [edit({ paused: true, ...version('v1.35.0') }), 'False/NotUpToDate'],
      [edit({ paused: false }), 'False/NotUpToDate', [taint]],
      [edit(version('v1.34.0')), 'True/UpToDate'],
      [() => edit({ rollout: { after: r.inSeconds(60) } })(), 'True/UpToDate'],
      [() => r.advance('61s'), 'False/NotUpToDate', [taint]],
    ]) {
      await step();
      expect([await r.says(Machine, name, 'UpToDate'), taintsOf(await r.workload.get(Node, name))]).toEqual([
        expected,
        taints,
      ]);
    }
  });

  it('UpToDate is absent in a set that stands alone', async () => {
    const r = await rig();
    await r.set(1);
    const [machine] = await r.list(Machine);
    expect([conditionsOf(machine).Ready, conditionsOf(machine).UpToDate]).toEqual(['True/Ready', undefined]);
  });
});
