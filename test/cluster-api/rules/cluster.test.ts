import { Cluster, Machine, MachineDeployment, MachinePool, MachineSet } from 'evenkeel/cluster-api';
import { describe, expect, it } from 'vitest';
import {
  CAPI,
  conditionsOf,
  CONTROL_PLANE,
  endpoint,
  HELD,
  INITIALIZED,
  newCluster,
  ownedBy,
  PROVISIONED,
  reporting,
} from './by-hand.ts';
import { CLUSTER_LABEL, conditionOf, Farm, groupSpec, machineSpec, named, Plane, ref, rig, Site } from './rig.ts';

const read = (r) => r.get(Cluster, 'demo');
const statusOf = async (r) => (await read(r)).status;
const told = async (r) => conditionsOf(await read(r));
/** For an object whose status the test writes. */
const FROZEN = { labels: CLUSTER_LABEL, annotations: { [`${CAPI}paused`]: '' } };

describe('A Cluster', () => {
  it('states every condition from the start', async () => {
    const r = await newCluster();
    const cluster = await read(r);
    expect(conditionsOf(cluster)).toEqual({
      Available: 'False/NotAvailable',
      InfrastructureReady: 'False/NotReady',
      ControlPlaneInitialized: 'False/NotInitialized',
      ControlPlaneAvailable: 'False/NotAvailable',
      RemoteConnectionProbe: 'False/ProbeFailed',
      WorkersAvailable: 'True/NoWorkers',
      ControlPlaneMachinesReady: 'True/NoReplicas',
      ControlPlaneMachinesUpToDate: 'True/NoReplicas',
      WorkerMachinesReady: 'True/NoReplicas',
      WorkerMachinesUpToDate: 'True/NoReplicas',
      Remediating: 'False/NotRemediating',
      RollingOut: 'False/NotRollingOut',
      ScalingUp: 'False/NotScalingUp',
      ScalingDown: 'False/NotScalingDown',
      Paused: 'False/NotPaused',
      Deleting: 'False/NotDeleting',
    });
    expect(cluster.metadata.finalizers).toEqual(['cluster.cluster.x-k8s.io']);
    expect([cluster.status.phase, cluster.status.initialization]).toEqual(['Provisioning', undefined]);
  });

  it("moves a condition's time only with its status, and its generation with the spec", async () => {
    const r = await newCluster();
    const entry = async () => conditionOf(await read(r), 'InfrastructureReady');
    const { lastTransitionTime } = await entry();
    expect(lastTransitionTime).toMatch(/:\d\dZ$/);
    await r.advance('1m');
    await r.status(Site, 'demo', reporting('Ready', 'False', 'Building'));
    await r.patch(Cluster, 'demo', { spec: endpoint('given') });
    const type = 'InfrastructureReady';
    const building = { type, status: 'False', reason: 'Building', message: '', observedGeneration: 2 };
    expect(await entry()).toEqual({ ...building, lastTransitionTime });
    await r.status(Site, 'demo', reporting('Ready', 'True', 'Built'));
    expect(Date.parse((await entry()).lastTransitionTime)).toBeGreaterThanOrEqual(
      Date.parse(lastTransitionTime) + 60_000,
    );
  });

  it('waits for objects that do not exist yet', async () => {
    const r = await newCluster({ infrastructureRef: ref(Site, 'late'), controlPlaneRef: ref(Plane, 'late') });
    expect(await told(r)).toMatchObject({
      InfrastructureReady: 'False/ObjectDoesNotExist',
      ControlPlaneAvailable: 'False/ObjectDoesNotExist',
      ControlPlaneInitialized: 'Unknown/ObjectDoesNotExist',
    });
    expect(await r.message(Cluster, 'demo', 'InfrastructureReady')).toContain('Site late');
    await r.apply(Plane, { ...named('late'), spec: {} });
    await r.status(Plane, 'late', INITIALIZED);
    expect((await statusOf(r)).initialization).toEqual({ controlPlaneInitialized: true });
  });

  it.each([
    ['its infrastructure', undefined, [Site, Plane], 'Site'],
    ['its control plane', undefined, [Plane, Site], 'Plane'],
    ['its control plane, where it has only a port', { port: 1 }, [Plane, Site], 'Plane'],
    ['nobody, where it has one', { host: 'given', port: 443 }, [Site, Plane], 'given'],
  ])('takes its endpoint from %s, once that is done', async (_, controlPlaneEndpoint, order, host) => {
    const r = await newCluster({ controlPlaneEndpoint });
    for (const kind of order) await r.patch(kind, 'demo', { spec: endpoint(kind.kind) });
    expect((await read(r)).spec.controlPlaneEndpoint).toEqual(controlPlaneEndpoint);
    for (const kind of order) await r.status(kind, 'demo', kind === Site ? PROVISIONED : INITIALIZED);
    await r.patch(order[0], 'demo', { spec: endpoint('moved') });
    const { spec, status, metadata } = await read(r);
    expect([spec.controlPlaneEndpoint, status.phase]).toEqual([{ host, port: 443 }, 'Provisioned']);
    expect(status.observedGeneration).toBe(metadata.generation);
  });

  it('still reports when the server refuses the endpoint', async () => {
    const r = await newCluster();
    await r.patch(Site, 'demo', { spec: { controlPlaneEndpoint: { host: 'site', port: 70_000 } } });
    await r.aside.patch(Site, 'demo', { status: PROVISIONED }, { subresource: 'status' });
    await r.advance('1s');
    expect([(await told(r)).InfrastructureReady, (await statusOf(r)).phase]).toEqual(['True/Ready', 'Provisioning']);
  });

  it('follows the failure domains of provisioned infrastructure, and writes no empty list', async () => {
    const r = await newCluster();
    const after = (status) => r.status(Site, 'demo', status).then(async () => (await statusOf(r)).failureDomains);
    const domains = [{ name: 'a', controlPlane: true, attributes: { rack: '1' } }, { name: 'b' }];
    expect(await after({ failureDomains: domains })).toBeUndefined();
    expect(await after(PROVISIONED)).toEqual(domains);
    expect(await after({ failureDomains: [domains[1]] })).toEqual([domains[1]]);
    expect(await after({ failureDomains: [] })).toBeUndefined();
  });

  it('takes nothing from infrastructure that is being deleted', async () => {
    const r = await newCluster({}, HELD);
    await r.patch(Site, 'demo', { spec: endpoint('site') });
    await r.delete(Site, 'demo');
    await r.status(Site, 'demo', PROVISIONED);
    const { spec, status } = await read(r);
    expect([spec.controlPlaneEndpoint, status.initialization]).toEqual([undefined, undefined]);
  });

  it('stays provisioned and initialized, whatever becomes of its providers', async () => {
    const r = await newCluster(endpoint('given'));
    await r.status(Site, 'demo', PROVISIONED);
    await r.status(Plane, 'demo', INITIALIZED);
    for (const kind of [Site, Plane]) await r.delete(kind, 'demo');
    const { phase, initialization } = await statusOf(r);
    expect([phase, initialization, (await told(r)).ControlPlaneInitialized]).toEqual([
      'Provisioned',
      { infrastructureProvisioned: true, controlPlaneInitialized: true },
      'True/Initialized',
    ]);
  });

  it('without references counts as provisioned, and is initialized for good by a control-plane Node', async () => {
    const r = await newCluster({ infrastructureRef: undefined, controlPlaneRef: undefined });
    await r.connect();
    expect(await statusOf(r)).toMatchObject({ phase: 'Pending', initialization: { infrastructureProvisioned: true } });
    await r.machine('worker');
    await r.machine('nodeless', {}, { labels: CONTROL_PLANE }, { nodeless: true });
    expect(await told(r)).toMatchObject({
      InfrastructureReady: 'True/Ready',
      ControlPlaneInitialized: 'False/NotInitialized',
      ControlPlaneAvailable: 'False/NotAvailable',
    });
    await r.machine('first', { version: 'v1.33.0' }, { labels: CONTROL_PLANE });
    expect((await statusOf(r)).controlPlane).toEqual({
      desiredReplicas: 2,
      replicas: 2,
      readyReplicas: 1,
      availableReplicas: 1,
      upToDateReplicas: 0,
      versions: ['v1.33.0', 'v1.34.0'].map((version) => ({ version, replicas: 1 })),
    });
    await r.delete(Machine, 'first');
    expect(await told(r)).toMatchObject({ ControlPlaneInitialized: 'True/Initialized', Available: 'True/Available' });
  });

  it('with a topology waits for its class', async () => {
    const topology = { classRef: { name: 'quick' }, version: 'v1.34.0' };
    const r = await newCluster({ infrastructureRef: undefined, controlPlaneRef: undefined, topology });
    const { phase, initialization } = await statusOf(r);
    expect([phase, initialization]).toEqual(['Pending', undefined]);
    expect(await told(r)).toMatchObject({
      TopologyReconciled: 'False/ReconcileFailed',
      Available: 'False/NotAvailable',
    });
    await r.patch(Cluster, 'demo', { spec: { topology: null, infrastructureRef: ref(Site, 'demo') } });
    expect([(await told(r)).TopologyReconciled, (await statusOf(r)).phase]).toEqual([
      'True/NoTopology',
      'Provisioning',
    ]);
  });
});

describe("A Cluster's summary", () => {
  it("has its control plane's counters, and follows the movements that this reports", async () => {
    const r = await rig();
    const versions = [
      { version: 'v1.9.0', replicas: 1 },
      { version: 'v1.10.0', replicas: 3 },
    ];
    const counters = { replicas: 4, readyReplicas: 3, availableReplicas: 2, upToDateReplicas: 1, versions };
    await r.patch(Plane, 'demo', { spec: { replicas: 5 } });
    await r.status(Plane, 'demo', counters);
    expect((await statusOf(r)).controlPlane).toEqual({ desiredReplicas: 5, ...counters });
    for (const type of ['RollingOut', 'ScalingUp', 'ScalingDown']) {
      for (const [status, reason] of Object.entries({ True: type, Unknown: `${type}Unknown`, False: `Not${type}` })) {
        await r.status(Plane, 'demo', reporting(type, status, 'Theirs'));
        expect((await told(r))[type]).toBe(`${status}/${reason}`);
      }
    }
  });

  it('counts each worker once, whatever it belongs to', async () => {
    const r = await rig();
    await r.deployment(2);
    const labels = { app: 'lone' };
    const template = { metadata: { labels }, spec: machineSpec({ version: 'v1.33.0' }) };
    await r.set(1, { selector: { matchLabels: labels }, template });
    await r.machine('single', { version: 'v1.9.0' }, {}, { manual: true });
    await r.machine('master', {}, { labels: CONTROL_PLANE });
    await r.machine('foreign', { clusterName: 'other' }, { labels: { [`${CAPI}cluster-name`]: 'other' } });
    const spec = machineSpec({ infrastructureRef: ref(Farm, 'farm') });
    await r.apply(MachinePool, {
      ...named('pool', FROZEN),
      spec: { clusterName: 'demo', replicas: 40, template: { spec } },
    });
    await r.status(MachinePool, 'pool', { replicas: 30, readyReplicas: 20, availableReplicas: 10 });
    expect((await statusOf(r)).workers).toEqual({
      desiredReplicas: 44,
      replicas: 34,
      readyReplicas: 23,
      availableReplicas: 13,
      upToDateReplicas: 2,
      versions: [
        { version: 'v1.9.0', replicas: 1 },
        { version: 'v1.33.0', replicas: 1 },
        { version: 'v1.34.0', replicas: 2 },
      ],
    });
  });

  it('merges the conditions of its deployments, and for scaling those of its own sets', async () => {
    const r = await rig();
    const deployment = await r.deployment(0, {}, {}, FROZEN);
    expect(await told(r)).toMatchObject({
      WorkersAvailable: 'Unknown/AvailableUnknown',
      Available: 'Unknown/AvailableUnknown',
      RollingOut: 'Unknown/RollingOutUnknown',
    });
    await r.state(MachineDeployment, 'web', 'Available', 'False');
    expect(await told(r)).toMatchObject({ WorkersAvailable: 'False/NotAvailable', Available: 'False/NotAvailable' });
    for (const type of ['Available', 'RollingOut']) await r.state(MachineDeployment, 'web', type, 'True');
    expect(await told(r)).toMatchObject({ WorkersAvailable: 'True/Available', RollingOut: 'True/RollingOut' });

    for (const type of ['ScalingUp', 'ScalingDown']) await r.state(MachineDeployment, 'web', type, 'False');
    for (const [name, owner, type] of [
      ['theirs', deployment, 'ScalingUp'],
      ['own', await read(r), 'ScalingDown'],
    ]) {
      await r.apply(MachineSet, { ...named(name, { ...FROZEN, ...ownedBy(owner) }), spec: groupSpec(0) });
      for (const each of ['ScalingUp', 'ScalingDown'])
        await r.state(MachineSet, name, each, each === type ? 'True' : 'False');
    }
    expect(await told(r)).toMatchObject({ ScalingUp: 'False/NotScalingUp', ScalingDown: 'True/ScalingDown' });
  });

  it.each([
    ['Worker', 'ControlPlane', {}],
    ['ControlPlane', 'Worker', CONTROL_PLANE],
  ])('merges the conditions of its %s Machines, and of no pool', async (group, other, labels) => {
    const r = await rig();
    await r.machine('pooled', {}, { labels: { [`${CAPI}pool-name`]: 'pool' } }, { manual: true });
    for (const type of ['HealthCheckSucceeded', 'OwnerRemediated']) await r.state(Machine, 'pooled', type, 'False');
    for (const name of ['a', 'b']) await r.machine(name, {}, { labels });
    const merged = async (type) => (await told(r))[`${group}Machines${type}`];
    expect([await merged('Ready'), (await told(r))[`${other}MachinesReady`]]).toEqual([
      'True/Ready',
      'True/NoReplicas',
    ]);

    const { creationTimestamp } = (await r.get(Machine, 'a')).metadata;
    await r.reach(creationTimestamp, 9900);
    expect(await merged('UpToDate')).toBe('True/NoReplicas');
    await r.reach(creationTimestamp, 10_500);
    expect(await merged('UpToDate')).toBe('Unknown/UpToDateUnknown');
    await r.state(Machine, 'a', 'UpToDate', 'False');
    expect(await merged('UpToDate')).toBe('False/NotUpToDate');
    for (const name of ['a', 'b']) await r.state(Machine, name, 'UpToDate', 'True');
    expect(await merged('UpToDate')).toBe('True/UpToDate');

    await r.nodeSays('a', 'Ready', 'Unknown');
    expect(await merged('Ready')).toBe('Unknown/ReadyUnknown');
    await r.state(Machine, 'b', 'HealthCheckSucceeded', 'False');
    expect([await merged('Ready'), (await told(r)).Remediating]).toEqual(['False/NotReady', 'False/NotRemediating']);
    await r.state(Machine, 'b', 'OwnerRemediated', 'False');
    expect((await told(r)).Remediating).toBe('True/Remediating');
  });

  it('is Available while its providers and its gates are', async () => {
    const r = await newCluster();
    await r.connect();
    await r.status(Site, 'demo', PROVISIONED);
    await r.status(Plane, 'demo', INITIALIZED);
    const available = () => r.says(Cluster, 'demo', 'Available');
    for (const [kind, type] of [
      [Site, 'Ready'],
      [Plane, 'Available'],
    ]) {
      expect(await available()).toBe('True/Available');
      await r.status(kind, 'demo', reporting(type, 'False', 'Down'));
      expect(await available()).toBe('False/NotAvailable');
      await r.status(kind, 'demo', { conditions: null });
    }
    const availabilityGates = [{ conditionType: 'Audited' }, { conditionType: 'Frozen', polarity: 'Negative' }];
    await r.patch(Cluster, 'demo', { spec: { availabilityGates } });
    for (const [type, status, expected] of [
      ['Audited', 'True', 'Unknown/AvailableUnknown'],
      ['Frozen', 'True', 'False/NotAvailable'],
      ['Frozen', 'False', 'True/Available'],
      ['Audited', 'False', 'False/NotAvailable'],
    ]) {
      await r.state(Cluster, 'demo', type, status);
      expect(await available()).toBe(expected);
    }
  });
});
