import { Machine, MachinePool } from 'evenkeel/cluster-api';
import { Node } from 'evenkeel/kinds';
import { describe, expect, it } from 'vitest';
import { installKind } from './late-kinds.ts';
import { annotate, despiteFailure, HOOK, ownersOf } from './marks.ts';
import { Boot, CLUSTER_LABEL, Farm, Host, machineSpec, named, nameOf, ref, rig } from './rig.ts';

const POOL_LABELS = { ...CLUSTER_LABEL, 'cluster.x-k8s.io/pool-name': 'pool' };
const idOf = (name) => `test://${name}`;
const statusOf = async (r) => (await r.get(MachinePool, 'pool')).status;
const nodesOf = async (r) => (await r.workload.list(Node)).map(nameOf);

function applyPool(r, replicas, machine = {}, name = 'pool') {
  const spec = machineSpec({
    bootstrap: { configRef: ref(Boot, 'seed') },
    infrastructureRef: ref(Farm, 'farm'),
    ...machine,
  });
  return r.apply(MachinePool, { ...named(name), spec: { clusterName: 'demo', replicas, template: { spec } } });
}

async function join(r, name) {
  await r.workload.apply(Node, { ...named(name), spec: { providerID: idOf(name) } });
  await r.workload.status(Node, name, {
    conditions: [{ type: 'Ready', status: 'True', lastTransitionTime: r.inSeconds(0) }],
  });
}

/** Has the provider report these hosts. */
async function list(r, names, status = {}) {
  await r.aside.patch(Farm, 'farm', { spec: { providerIDList: names.map(idOf) } });
  await r.status(Farm, 'farm', { ready: true, replicas: names.length, ...status });
}

/** A pool whose hosts have all joined. */
async function running(names, machine = {}) {
  const r = await rig();
  await r.aside.apply(Boot, { ...named('seed'), spec: {} });
  await r.aside.apply(Farm, { ...named('farm'), spec: {} });
  await applyPool(r, names.length, machine);
  for (const name of names) await join(r, name);
  await list(r, names);
  return r;
}

describe('A MachinePool', () => {
  it('deletes the Node of a host that leaves the list, and none that was never in it', async () => {
    const r = await running(['a', 'b']);
    await join(r, 'stranger');
    await list(r, ['b']);
    expect([await nodesOf(r), (await statusOf(r)).nodeRefs]).toMatchObject([['b', 'stranger'], [{ name: 'b' }]]);
    await applyPool(r, 0);
    await list(r, []);
    const status = await statusOf(r);
    expect([await nodesOf(r), status.nodeRefs]).toEqual([['stranger'], undefined]);
    expect(status).toMatchObject({ phase: 'Running', replicas: 0, readyReplicas: 0 });
  });

  it.each([
    ['counts hosts and lists none', { replicas: 1 }],
    ['is not ready', { ready: false }],
  ])('keeps its list and its Nodes while its provider %s', async (_, status) => {
    const r = await running(['a']);
    await r.status(Farm, 'farm', status);
    await r.patch(Farm, 'farm', { spec: { providerIDList: [] } });
    expect([(await r.get(MachinePool, 'pool')).spec.providerIDList, await nodesOf(r)]).toEqual([[idOf('a')], ['a']]);
  });

  it('keeps following its Nodes while its provider is not ready', async () => {
    const r = await running(['a']);
    await list(r, ['a', 'b']);
    await r.status(Farm, 'farm', { ready: false });
    await join(r, 'b');
    expect((await statusOf(r)).readyReplicas).toBe(2);
    expect((await r.workload.get(Node, 'b')).metadata.annotations).toMatchObject({
      'cluster.x-k8s.io/owner-name': 'pool',
    });
  });

  it('tells its phase by its Ready Nodes, and by who scales it', async () => {
    const r = await running(['a', 'b']);
    const phases = [];
    for (const step of [
      () => applyPool(r, 1),
      () => applyPool(r, 2),
      () => r.nodeSays('a', 'Ready', 'False'),
      () => annotate(r, MachinePool, 'pool', 'cluster.x-k8s.io/replicas-managed-by'),
      () => r.nodeSays('a', 'Ready', 'True'),
    ]) {
      await step();
      phases.push((await statusOf(r)).phase);
    }
    expect(phases).toEqual(['ScalingDown', 'Running', 'ScalingUp', 'Scaling', 'Running']);
  });

  it('counts a Node as available after minReadySeconds', async () => {
    const r = await running(['a'], { minReadySeconds: 30 });
    expect(await statusOf(r)).toMatchObject({ readyReplicas: 1, availableReplicas: 0 });
    await r.advance('31s');
    expect((await statusOf(r)).availableReplicas).toBe(1);
  });

  it('keeps what it knew while the cluster cannot be reached, and then catches up', async () => {
    const r = await running(['a', 'b']);
    await r.disconnect();
    await list(r, ['b']);
    await r.advance('10m');
    expect([await nodesOf(r), await statusOf(r)]).toMatchObject([['a', 'b'], { replicas: 1, readyReplicas: 2 }]);
    await r.connect();
    expect([await nodesOf(r), (await statusOf(r)).readyReplicas]).toEqual([['b'], 1]);
  });

  it("names its provider's objects while they are missing, and follows the name of its data", async () => {
    const r = await rig();
    await applyPool(r, undefined);
    expect(await r.message(MachinePool, 'pool', 'InfrastructureReady')).toBe('Farm farm does not exist');
    expect(await r.message(MachinePool, 'pool', 'BootstrapConfigReady')).toBe('Boot seed does not exist');
    await r.apply(Boot, { ...named('seed'), spec: { manual: true } });
    for (const dataSecretName of ['first', 'second']) {
      await r.status(Boot, 'seed', { initialization: { dataSecretCreated: true }, dataSecretName });
      expect(await r.get(MachinePool, 'pool')).toMatchObject({
        spec: { replicas: 1, template: { spec: { bootstrap: { dataSecretName } } } },
        status: { phase: 'Provisioning' },
      });
    }
  });

  it('names a missing CRD, and goes on when it is installed', async () => {
    const r = await rig();
    await applyPool(r, 0, {
      bootstrap: { dataSecretName: 'data' },
      infrastructureRef: ref({ kind: 'Field' }, 'field'),
    });
    expect(await r.message(MachinePool, 'pool', 'InfrastructureReady')).toContain('no CRD for Field');
    expect(await r.says(MachinePool, 'pool', 'BootstrapConfigReady')).toBe('True/DataSecretProvided');
    await r.apply(await installKind(r, 'Field'), { ...named('field'), status: { ready: true } });
    expect([(await statusOf(r)).phase, r.findings()]).toEqual(['Running', []]);
  });

  it('names a fault in its template', async () => {
    const r = await rig();
    await despiteFailure(applyPool(r, 1, { bootstrap: {} }));
    expect(await r.message(MachinePool, 'pool', 'InfrastructureReady')).toContain('spec.template.spec.bootstrap');
  });

  it("neither uses nor deletes another pool's objects", async () => {
    const r = await running(['a']);
    await applyPool(r, 1, {}, 'copy');
    expect(await r.message(MachinePool, 'copy', 'InfrastructureReady')).toContain('controlled by MachinePool pool');
    expect((await r.get(MachinePool, 'copy')).spec.providerIDList).toBeUndefined();
    await r.delete(MachinePool, 'copy');
    const left = [await r.names(MachinePool), await r.names(Farm), await r.names(Boot), await nodesOf(r)];
    expect(left).toEqual([['pool'], ['farm'], ['seed'], ['a']]);
  });

  it.each([
    ['gives up on its Nodes after the limit', 60, []],
    ['waits for its Nodes without a limit', 0, ['pool']],
  ])('%s, when it is deleted and the cluster cannot be reached', async (_, nodeDeletionTimeoutSeconds, left) => {
    const r = await running(['a'], { deletion: { nodeDeletionTimeoutSeconds } });
    await r.disconnect();
    await r.delete(MachinePool, 'pool');
    await r.advance('50s');
    expect([await r.names(MachinePool), await r.names(Farm), await r.names(Boot)]).toEqual([['pool'], [], []]);
    await r.advance('11s');
    expect(await r.names(MachinePool)).toEqual(left);
    await r.connect();
    expect([await r.names(MachinePool), await nodesOf(r)]).toEqual([[], left.length > 0 ? [] : ['a']]);
  });
});

describe('A MachinePool whose provider has an object for each host', () => {
  async function withHosts(names) {
    const r = await running([]);
    for (const name of names) await r.aside.apply(Host, { ...named(name, { labels: POOL_LABELS }), spec: {} });
    await list(r, names, { infrastructureMachineKind: 'Host' });
    return r;
  }

  it('makes a Machine for each that has both of its labels, and passes its template on', async () => {
    const r = await withHosts(['a']);
    for (const [name, key] of Object.keys(POOL_LABELS).entries())
      await r.apply(Host, { ...named(`other-${name}`, { labels: { ...POOL_LABELS, [key]: 'other' } }), spec: {} });
    const template = { metadata: { labels: { tier: 'a' } }, spec: { deletion: { nodeDrainTimeoutSeconds: 9 } } };
    await r.patch(MachinePool, 'pool', { spec: { template } });
    const machines = await r.list(Machine);
    expect([machines, machines.map(ownersOf)]).toMatchObject([[template], [['controller MachinePool/pool']]]);
  });

  it('deletes the Machine of one that has gone', async () => {
    const r = await withHosts(['a', 'b']);
    await r.delete(Host, 'a');
    expect([await r.names(Machine), await nodesOf(r)]).toEqual([['b'], ['b']]);
  });

  it('spares a new one that has the name of one whose Machine is still being deleted', async () => {
    const r = await withHosts(['a']);
    await annotate(r, Machine, 'a', HOOK);
    await r.delete(Host, 'a');
    const { metadata } = await r.apply(Host, { ...named('a', { labels: POOL_LABELS }), spec: {} });
    await annotate(r, Machine, 'a', HOOK, null);
    expect((await r.get(Host, 'a'))?.metadata.uid).toBe(metadata.uid);
    expect(ownersOf(await r.get(Host, 'a'))).toEqual(['controller Machine/a']);
  });

  it('leaves a Node that is off the list to its Machine', async () => {
    const r = await withHosts(['a', 'b']);
    await annotate(r, Machine, 'a', HOOK);
    await r.delete(Machine, 'a');
    await list(r, ['b']);
    expect(await nodesOf(r)).toEqual(['a', 'b']);
    await annotate(r, Machine, 'a', HOOK, null);
    expect([await r.names(Machine), await r.names(Host), await nodesOf(r)]).toEqual([['b'], ['b'], ['b']]);
  });

  it('names their CRD while it is missing', async () => {
    const r = await running(['a']);
    await list(r, ['a'], { infrastructureMachineKind: 'Cow' });
    expect(await r.message(MachinePool, 'pool', 'InfrastructureReady')).toContain('no CRD for Cow');
    await installKind(r, 'Cow');
    expect(await r.says(MachinePool, 'pool', 'InfrastructureReady')).toBe('True/Ready');
  });
});
