import { Cluster, KubeadmConfigTemplate, Machine, MachineSet } from 'evenkeel/cluster-api';
import { describe, expect, it } from 'vitest';
import { installKind } from './late-kinds.ts';
import { annotate, despiteFailure, ownersOf } from './marks.ts';
import { Boot, BootTemplate, Host, HostTemplate, named, nameOf, Plane, providerKind, ref, rig } from './rig.ts';

const SKIP = 'machineset.cluster.x-k8s.io/skip-preflight-checks';
const EMPTY = { spec: { template: { spec: {} } } };
const NEEDS_ROW = { required: ['row'], properties: { row: { type: 'string' } } };
const listBlocker = (r) => r.message(MachineSet, 'web', 'ScalingUp');

async function planeAt(r, wanted, status) {
  await r.aside.patch(Plane, 'demo', { spec: { version: wanted } });
  await r.status(Plane, 'demo', status);
}

describe('The preflight checks of a MachineSet', () => {
  it.each([
    ['is provisioning', 'v1.34.0', {}, 'ControlPlaneIsStable'],
    ['is upgrading', 'v1.34.1', { version: 'v1.34.0' }, 'ControlPlaneIsStable'],
    [
      'has one old member',
      'v1.34.1',
      { versions: [{ version: 'v1.34.0' }, { version: 'v1.34.1' }] },
      'ControlPlaneIsStable',
    ],
    ['is a minor behind', 'v1.33.9', { version: 'v1.33.9' }, 'KubernetesVersionSkew'],
    ['is four minors ahead', 'v1.38.0', { version: 'v1.38.0' }, 'KubernetesVersionSkew'],
  ])('hold it up while the control plane %s', async (_, wanted, status, check) => {
    const r = await rig();
    await planeAt(r, wanted, status);
    await r.set(1);
    expect([await r.names(Machine), await listBlocker(r)]).toEqual([[], expect.stringContaining(check)]);
    await planeAt(r, 'v1.37.0', { version: 'v1.37.0', versions: null });
    expect([(await r.names(Machine)).length, await listBlocker(r)]).toEqual([1, '']);
  });

  it('want equal minors for kubeadm', async () => {
    const r = await rig();
    const apiGroup = 'bootstrap.cluster.x-k8s.io';
    await r.apply(KubeadmConfigTemplate, { ...named('join'), ...EMPTY });
    await planeAt(r, 'v1.35.0', { version: 'v1.35.0' });
    await r.set(1, {}, { bootstrap: { configRef: { ...ref(KubeadmConfigTemplate, 'join'), apiGroup } } });
    expect([await r.names(Machine), await listBlocker(r)]).toEqual([[], expect.stringContaining('KubeadmVersionSkew')]);
    await planeAt(r, 'v1.34.7', { version: 'v1.34.7' });
    expect(await r.names(Machine)).toHaveLength(1);
  });

  it('want equal versions under a topology', async () => {
    const r = await rig();
    await planeAt(r, 'v1.34.1', { version: 'v1.34.1' });
    await despiteFailure(
      r.patch(Cluster, 'demo', { spec: { topology: { classRef: { name: 'a' }, version: 'v1.34.1' } } }),
    );
    await r.set(1);
    expect([await r.names(Machine), await listBlocker(r)]).toEqual([
      [],
      expect.stringContaining('ControlPlaneVersionSkew'),
    ]);
    await r.set(1, {}, { version: 'v1.34.1' });
    expect(await r.names(Machine)).toHaveLength(1);
  });

  it.each([
    [MachineSet, 'web', 'ControlPlaneIsStable, KubernetesVersionSkew'],
    [BootTemplate, 'boot', 'All'],
  ])('are skipped by name (%#)', async (kind, name, checks) => {
    const r = await rig();
    await planeAt(r, 'v1.33.0', {});
    await r.set(1);
    await annotate(r, kind, name, SKIP, 'ControlPlaneIsStable');
    expect(await r.names(Machine)).toEqual([]);
    await annotate(r, kind, name, SKIP, checks);
    expect(await r.names(Machine)).toHaveLength(1);
  });

  it('never hold up scaling down', async () => {
    const r = await rig();
    await r.set(2);
    await planeAt(r, 'v1.34.0', {});
    await r.set(1);
    expect(await r.names(Machine)).toHaveLength(1);
  });
});

describe('A MachineSet that cannot make a Machine', () => {
  it.each([
    [HostTemplate, 'host'],
    [BootTemplate, 'boot'],
    [Plane, 'demo'],
  ])('names an object that is missing, and goes on when it is back (%#)', async (kind, name) => {
    const r = await rig();
    await r.delete(kind, name);
    await r.set(1);
    expect(await listBlocker(r)).toContain(`${kind.kind} ${name} does not exist`);
    expect([await r.names(Machine), await r.names(Boot), await r.names(Host)]).toEqual([[], [], []]);
    await r.apply(kind, { ...named(name), ...EMPTY });
    expect(await r.names(Machine)).toHaveLength(1);
  });

  it('names each missing CRD, and uses the clone that it had made before another was refused', async () => {
    const r = await rig();
    await r.set(1, {}, { infrastructureRef: ref({ kind: 'RackTemplate' }, 'rack') });
    expect(await listBlocker(r)).toContain('no CRD for RackTemplate');
    expect((await r.get(MachineSet, 'web')).status.observedGeneration).toBeUndefined();
    const RackTemplate = await installKind(r, 'RackTemplate');
    await r.apply(RackTemplate, { ...named('rack'), ...EMPTY });
    expect(await listBlocker(r)).toMatch(/held up: .*Rack/);
    await despiteFailure(installKind(r, 'Rack', NEEDS_ROW));
    const spares = await r.list(Boot);
    expect(spares.map(ownersOf)).toEqual([['MachineSet/web']]);
    await r.patch(RackTemplate, 'rack', { spec: { template: { spec: { row: 'a' } } } });
    for (const kind of [Machine, Boot, providerKind('Rack')]) expect(await r.names(kind)).toEqual(spares.map(nameOf));
  });

  it.each([
    ['none is wanted', { replicas: 0 }, 0],
    ['its template is another', { template: { spec: { bootstrap: { configRef: ref(BootTemplate, 'next') } } } }, 1],
  ])('tells why a clone was refused, and deletes the other clone once %s', async (_, spec, left) => {
    const r = await rig();
    await installKind(r, 'Rack', NEEDS_ROW);
    await r.apply(await installKind(r, 'RackTemplate'), { ...named('rack'), ...EMPTY });
    await r.apply(BootTemplate, { ...named('next'), ...EMPTY });
    await despiteFailure(r.set(1, {}, { infrastructureRef: ref({ kind: 'RackTemplate' }, 'rack') }));
    const spares = await r.names(Boot);
    expect([spares.length, await listBlocker(r)]).toEqual([1, expect.stringContaining('spec.row')]);
    await despiteFailure(r.patch(MachineSet, 'web', { spec }));
    expect(await r.names(Boot)).toEqual(Array(left).fill(expect.not.stringMatching(spares[0])));
  });

  it('misses no template of an old revision', async () => {
    const r = await rig();
    await r.deployment(1);
    const [old] = await r.names(MachineSet);
    await r.apply(HostTemplate, { ...named('stuck'), spec: { template: { spec: { manual: true } } } });
    await r.deployment(1, {}, { infrastructureRef: ref(HostTemplate, 'stuck') });
    await r.delete(HostTemplate, 'host');
    await r.deployment(1, {}, { infrastructureRef: ref(HostTemplate, 'stuck'), minReadySeconds: 1 });
    const { metadata, status } = await r.get(MachineSet, old);
    expect([status.observedGeneration, ownersOf({ metadata })]).toEqual([
      metadata.generation,
      ['controller MachineDeployment/web'],
    ]);
  });
});
