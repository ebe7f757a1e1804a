import { Cluster, Machine, MachineSet } from 'evenkeel/cluster-api';
import { describe, expect, it } from 'vitest';
import {
  CAPI,
  conditionsOf,
  CRD,
  HELD,
  INITIALIZED,
  newCluster,
  oneMachine,
  ownedBy,
  ownersOf,
  PROVISIONED,
  RELEASED,
  reporting,
} from './by-hand.ts';
import {
  Boot,
  CLUSTER_LABEL,
  conditionOf,
  GROUP,
  Host,
  HostTemplate,
  named,
  nameOf,
  Plane,
  ref,
  rig,
  Site,
} from './rig.ts';

const declare = (r, plural, v1beta2, v1beta1) =>
  r.patch(CRD, `${plural}.${GROUP}`, {
    metadata: { labels: { [`${CAPI}v1beta2`]: v1beta2, [`${CAPI}v1beta1`]: v1beta1 } },
  });
const useOldContract = (r, plural) => declare(r, plural, null, 'v1');

function definition(kind, plural, labels) {
  const schema = { openAPIV3Schema: { type: 'object', 'x-kubernetes-preserve-unknown-fields': true } };
  const versions = [{ name: 'v1', served: true, storage: true, schema }];
  const spec = { group: GROUP, scope: 'Namespaced', names: { kind, plural }, versions };
  return { ...named(`${plural}.${GROUP}`, { labels }), spec };
}

describe('A reference', () => {
  it.each([
    ['Rack', 'racks'],
    ['Colony', 'colonies'],
  ])(
    'to a %s is no missing object while it has no CRD or no contract, and is followed once it has',
    async (kind, plural) => {
      const r = await newCluster({ infrastructureRef: ref({ kind }, 'demo') });
      const told = async () => conditionOf(await r.get(Cluster, 'demo'), 'InfrastructureReady');
      expect(await told()).toMatchObject({ status: 'Unknown', reason: 'InternalError' });
      expect((await told()).message).toContain(`${kind}.${GROUP}`);
      expect(ownersOf(await r.get(Plane, 'demo'))).toEqual(['Cluster/demo']);
      expect((await r.get(Cluster, 'demo')).status.observedGeneration).toBeUndefined();

      await r.apply(CRD, definition(kind, plural, { [`${CAPI}v1alpha4`]: 'v1' }));
      expect(await told()).toMatchObject({ reason: 'InternalError', message: expect.stringContaining(plural) });
      await declare(r, plural, 'v2', null);
      expect(await told()).toMatchObject({ reason: 'InternalError', message: expect.stringContaining(kind) });
      await declare(r, plural, 'v1', null);
      expect(await told()).toMatchObject({ status: 'False', reason: 'ObjectDoesNotExist' });
      await r.apply({ apiVersion: `${GROUP}/v1`, kind }, { ...named('demo'), status: PROVISIONED });
      expect(await told()).toMatchObject({ status: 'True', reason: 'Ready' });
      expect((await r.get(Cluster, 'demo')).status.observedGeneration).toBe(1);
    },
  );

  it.each([{ name: 'a/b' }, { name: '..' }, { apiGroup: `${GROUP}/v1` }, { kind: 'site' }])(
    'that can lead nowhere, as with %j, shows in a condition',
    async (wrong) => {
      const r = await newCluster({ infrastructureRef: { ...ref(Site, 'demo'), ...wrong } });
      expect(await r.message(Cluster, 'demo', 'InfrastructureReady')).toContain(Object.values(wrong)[0]);
    },
  );

  it('stays in the namespace of its object', async () => {
    const r = await newCluster();
    await r.apply({ apiVersion: 'v1', kind: 'Namespace' }, named('other'));
    await r.apply(Cluster, {
      ...named('demo', { namespace: 'other' }),
      spec: { infrastructureRef: ref(Site, 'demo') },
    });
    const cluster = await r.get(Cluster, 'demo', { namespace: 'other' });
    expect(conditionsOf(cluster).InfrastructureReady).toBe('False/ObjectDoesNotExist');
  });

  it('holds a deletion while its CRD has no contract', async () => {
    const r = await newCluster();
    await declare(r, 'planes', null, null);
    await r.delete(Cluster, 'demo');
    expect(await r.message(Cluster, 'demo', 'Deleting')).toContain('planes');
    expect([await r.names(Plane), await r.names(Site)]).toEqual([['demo'], ['demo']]);
    await declare(r, 'planes', 'v1', null);
    expect([await r.names(Cluster), await r.names(Plane), await r.names(Site)]).toEqual([[], [], []]);
  });
});

describe('Each contract', () => {
  const flagsOf = async (r, kind, name) => (await r.get(kind, name)).status.initialization;

  it.each([
    ['v1beta2', 'v1', { ready: true, initialized: true }, [PROVISIONED, INITIALIZED]],
    [
      'v1beta1',
      '',
      { initialization: { provisioned: true, controlPlaneInitialized: true } },
      [{ ready: true }, { initialized: true }],
    ],
  ])("has its own fields for a Cluster's providers: %s", async (_, v1beta2, others, [site, plane]) => {
    const r = await newCluster();
    for (const plural of ['sites', 'planes']) await declare(r, plural, v1beta2, 'v1');
    for (const kind of [Site, Plane]) await r.status(kind, 'demo', others);
    expect(await flagsOf(r, Cluster, 'demo')).toBeUndefined();
    await r.status(Site, 'demo', site);
    await r.status(Plane, 'demo', plane);
    expect(await flagsOf(r, Cluster, 'demo')).toEqual({
      infrastructureProvisioned: true,
      controlPlaneInitialized: true,
    });
  });

  it.each([
    ['v1beta2', 'v1', { ready: true }, { initialization: { provisioned: true, dataSecretCreated: true } }],
    ['v1beta1', '', { initialization: { provisioned: true, dataSecretCreated: true } }, { ready: true }],
  ])("has its own fields for a Machine's providers: %s", async (_, v1beta2, others, own) => {
    const r = await rig();
    for (const plural of ['hosts', 'boots']) await declare(r, plural, v1beta2, 'v1');
    await r.apply(Boot, { ...named('m'), spec: { manual: true } });
    await r.machine('m', { bootstrap: { configRef: ref(Boot, 'm') } }, {}, { manual: true, providerID: 'test://m' });
    for (const kind of [Host, Boot]) await r.status(kind, 'm', { ...others, dataSecretName: 'data' });
    expect(await flagsOf(r, Machine, 'm')).toBeUndefined();
    for (const kind of [Host, Boot]) await r.status(kind, 'm', own);
    expect(await flagsOf(r, Machine, 'm')).toEqual({
      bootstrapDataSecretCreated: true,
      infrastructureProvisioned: true,
    });
  });
});

describe('Under the older contract', () => {
  it('a map of failure domains becomes a sorted list', async () => {
    const r = await newCluster();
    await useOldContract(r, 'sites');
    const failureDomains = { b: { attributes: { rack: '2' } }, c: {}, a: { controlPlane: true } };
    await r.status(Site, 'demo', { ready: true, failureDomains });
    expect((await r.get(Cluster, 'demo')).status.failureDomains).toEqual([
      { name: 'a', controlPlane: true },
      { name: 'b', attributes: { rack: '2' } },
      { name: 'c' },
    ]);
  });

  it("a control plane's counters are translated", async () => {
    const r = await newCluster();
    await useOldContract(r, 'planes');
    await r.patch(Plane, 'demo', { spec: { replicas: 5 } });
    const counters = { replicas: 4, readyReplicas: 3, updatedReplicas: 1, unavailableReplicas: 3 };
    await r.status(Plane, 'demo', { ...counters, version: 'v1.33.0' });
    expect((await r.get(Cluster, 'demo')).status.controlPlane).toEqual({
      desiredReplicas: 5,
      replicas: 4,
      readyReplicas: 3,
      upToDateReplicas: 1,
      availableReplicas: 2,
      versions: [{ version: 'v1.33.0', replicas: 4 }],
    });
  });
});

describe("A provider's condition", () => {
  it.each([
    ['Ready of a Site', Site, 'Ready', Cluster, 'InfrastructureReady', PROVISIONED],
    ['Available of a Plane', Plane, 'Available', Cluster, 'ControlPlaneAvailable', INITIALIZED],
    ['Ready of a Host', Host, 'Ready', Machine, 'InfrastructureReady', PROVISIONED],
    [
      'Ready of a Boot',
      Boot,
      'Ready',
      Machine,
      'BootstrapConfigReady',
      { initialization: { dataSecretCreated: true } },
    ],
  ])('is mirrored, and without one the flag speaks: %s', async (_, theirs, type, ours, mirror, done) => {
    const r = await newCluster();
    await r.apply(Boot, { ...named('demo'), spec: { manual: true } });
    await r.machine('demo', { bootstrap: { configRef: ref(Boot, 'demo') } }, {}, { manual: true, providerID: 'id' });
    const after = async (status) => {
      await r.status(theirs, 'demo', status);
      return [await r.says(ours, 'demo', mirror), await r.message(ours, 'demo', mirror)];
    };
    expect(await r.says(ours, 'demo', mirror)).toBe(`False/Not${type}`);
    expect(await after({ ...done, dataSecretName: 'data' })).toEqual([`True/${type}`, '']);
    for (const [status, expected] of [
      [reporting(type, 'False', 'OnFire', 'it burns'), ['False/OnFire', 'it burns']],
      [reporting(type, 'Unknown', 'Foggy'), ['Unknown/Foggy', '']],
      [reporting(type, 'True', 'Fine'), ['True/Fine', '']],
      [{ v1beta2: reporting(type, 'Maybe', 'Odd') }, ['Unknown/InvalidConditionReported', expect.any(String)]],
      [{ v1beta2: reporting(type, 'True') }, [`True/${type}`, '']],
      [
        { v1beta2: reporting(type, 'False', 'Scaling @ 1/3', 'soon') },
        ['False/NoReasonReported', 'Scaling @ 1/3: soon'],
      ],
      [{ v1beta2: null, conditions: null, initialization: null }, [`True/${type}`, '']],
    ])
      expect(await after(status)).toEqual(expected);
    expect((await r.get(ours, 'demo')).status.initialization).not.toBeUndefined();

    await r.delete(theirs, 'demo');
    expect(await r.says(ours, 'demo', mirror)).toBe('False/ObjectDeleted');
  });

  it('is all that tells of a failure: a failureReason ends nothing', async () => {
    const r = await oneMachine();
    await r.status(Host, 'm', { failureReason: 'CreateError', failureMessage: 'broken' });
    const machine = await r.read();
    expect([machine.status.phase, conditionsOf(machine).Ready]).toEqual(['Running', 'True/Ready']);
  });
});

describe("A provider's object", () => {
  it.each([
    ['plain', undefined, 'Cluster/demo'],
    ['controlling', { classRef: { name: 'quick' }, version: 'v1.34.0' }, 'Cluster/demo!'],
  ])("gets the Cluster's label and a %s owner reference, and gets them back", async (_, topology, owner) => {
    const r = await newCluster({ topology });
    for (const kind of [Site, Plane]) {
      await r.patch(kind, 'demo', { metadata: { labels: null, ownerReferences: null } });
      const object = await r.get(kind, 'demo');
      expect([object.metadata.labels, ownersOf(object)]).toEqual([CLUSTER_LABEL, [owner]]);
    }
  });

  it('passes from a MachineSet or a control plane to its Machine, and keeps its other owners', async () => {
    const r = await rig();
    const [set, plane, other] = [await r.set(0), await r.get(Plane, 'demo'), await r.get(HostTemplate, 'host')];
    const ownerReferences = [set, other].flatMap((owner) => ownedBy(owner, false).ownerReferences);
    await r.apply(Boot, { ...named('m', { ownerReferences }), spec: {} });
    await r.apply(Host, { ...named('h', ownedBy(plane)), spec: {} });
    await r.machine('m', { bootstrap: { configRef: ref(Boot, 'm') }, infrastructureRef: ref(Host, 'h') });
    const [boot, host] = [await r.get(Boot, 'm'), await r.get(Host, 'h')];
    expect([ownersOf(boot), ownersOf(host)]).toEqual([['HostTemplate/host', 'Machine/m!'], ['Machine/m!']]);
    expect([boot.metadata.labels, host.metadata.labels]).toEqual([CLUSTER_LABEL, CLUSTER_LABEL]);
  });

  it("is neither used nor deleted by a second Machine, and nor is the first one's Node", async () => {
    const r = await rig();
    await r.apply(Boot, { ...named('m'), spec: {} });
    const shared = { bootstrap: { configRef: ref(Boot, 'm') }, infrastructureRef: ref(Host, 'm') };
    await r.machine('m', shared);
    await r.machine('copy', shared);
    const copy = await r.get(Machine, 'copy');
    expect([copy.spec.providerID, copy.spec.bootstrap.dataSecretName]).toEqual([undefined, undefined]);
    for (const type of ['InfrastructureReady', 'BootstrapConfigReady'])
      expect(conditionOf(copy, type)).toMatchObject({
        status: 'Unknown',
        message: expect.stringContaining('Machine m'),
      });

    await r.delete(Machine, 'copy');
    expect([await r.names(Machine), await r.says(Machine, 'm', 'Ready')]).toEqual([['m'], 'True/Ready']);
  });

  it('gets its owner back during a deletion, since its provider does nothing without one', async () => {
    const r = await oneMachine();
    for (const [owner, kind, name, expected] of [
      [Machine, Host, 'm', 'Machine/m!'],
      [Cluster, Plane, 'demo', 'Cluster/demo'],
    ]) {
      await r.patch(kind, name, { metadata: HELD });
      await r.delete(owner, name);
      await r.patch(kind, name, { metadata: { ownerReferences: null } });
      expect(ownersOf(await r.get(kind, name))).toEqual([expected]);
      await r.patch(kind, name, RELEASED);
      expect(await r.names(owner)).toEqual([]);
    }
  });

  it('is cloned from a template with the metadata of both, and says where it came from', async () => {
    const r = await rig();
    const metadata = { labels: { disk: 'fast', app: 'theirs' }, annotations: { note: 'theirs' } };
    await r.patch(HostTemplate, 'host', { spec: { template: { metadata, spec: { size: 3 } } } });
    await r.set(1);
    await r.patch(MachineSet, 'web', { spec: { template: { metadata: { annotations: { more: 'ours' } } } } });
    const [[machine], [host]] = [await r.list(Machine), await r.list(Host)];
    expect([nameOf(host), host.spec.size, ownersOf(host)]).toEqual([
      nameOf(machine),
      3,
      [`Machine/${nameOf(machine)}!`],
    ]);
    expect(host.metadata.labels).toEqual({ disk: 'fast', app: 'web', [`${CAPI}set-name`]: 'web', ...CLUSTER_LABEL });
    expect(host.metadata.annotations).toEqual({
      note: 'theirs',
      more: 'ours',
      [`${CAPI}cloned-from-name`]: 'host',
      [`${CAPI}cloned-from-groupkind`]: `HostTemplate.${GROUP}`,
    });
    expect(ownersOf(await r.get(HostTemplate, 'host'))).toEqual(['Cluster/demo']);
  });
});
