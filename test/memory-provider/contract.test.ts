import type { Kind } from 'evenkeel';
import { Cluster, Machine, MachinePool } from 'evenkeel/cluster-api';
import { Node, Secret } from 'evenkeel/kinds';
import memoryProvider, * as kinds from 'evenkeel/memory-provider';
import { startTestCluster } from 'evenkeel/testing';
import { describe, expect, it, onTestFinished, vi } from 'vitest';
import { conditionOf } from './looking.ts';

vi.mock('evenkeel/embedded', () => {
  throw new Error('no server may be started in a simulation');
});

const { MemoryCluster, MemoryConfig, MemoryControlPlane, MemoryMachine, MemoryMachinePool } = kinds;
const ENDPOINT = { host: 'east.invalid', port: 443 };
const HOST = {
  clusterName: 'east',
  version: 'v1.33.2',
  bootstrap: { dataSecretName: 'data' },
  infrastructureRef: { apiGroup: 'infrastructure.cluster.x-k8s.io', kind: 'MemoryMachine', name: 'a' },
};
const CASES = [
  { kind: MemoryCluster, owner: Cluster, spec: {} },
  { kind: MemoryControlPlane, owner: Cluster, spec: { version: 'v1.34.0', controlPlaneEndpoint: ENDPOINT } },
  { kind: MemoryMachine, owner: Machine, spec: {} },
  { kind: MemoryMachinePool, owner: MachinePool, spec: {} },
  { kind: MemoryConfig, owner: Machine, spec: {} },
  { kind: MemoryConfig, owner: MachinePool, spec: {} },
].map((each) => ({ ...each, title: `A ${each.kind.kind} of a ${each.owner.kind}` }));

/** The provider alone, on virtual time. The test plays core, whose Cluster, Machine and MachinePool are all named east. */
async function setUp() {
  const home = await startTestCluster({
    operator: memoryProvider,
    objects: [Cluster.crd, Machine.crd, MachinePool.crd],
    clusters: { east: {} },
  });
  onTestFinished(() => home.stop());
  const metadata = { name: 'east' };
  await home.apply(Secret, { metadata: { name: 'data' } });
  await home.apply(Cluster, { metadata, spec: {} });
  await home.apply(Machine, { metadata, spec: HOST });
  await home.apply(MachinePool, { metadata, spec: { clusterName: 'east', replicas: 2, template: { spec: HOST } } });

  async function change(kind: Kind<unknown>, patch: object) {
    const name = kind.kind.startsWith('Memory') ? 'a' : 'east';
    await home.patch(kind, name, patch, { subresource: 'status' in patch ? 'status' : undefined });
    await home.settle();
  }
  async function make(kind: Kind<unknown>, owner: Kind<unknown> | undefined, spec = {}, annotations = {}) {
    const uid = owner && (await home.get(owner, 'east')).metadata.uid;
    const ownerReferences = owner && [{ apiVersion: owner.apiVersion, kind: owner.kind, name: 'east', uid }];
    const labels = { 'cluster.x-k8s.io/cluster-name': 'east' };
    await home.apply(kind, { metadata: { name: 'a', labels, annotations, ownerReferences }, spec });
    await home.settle();
  }
  const provision = (infrastructureProvisioned: boolean) =>
    change(Cluster, { status: { initialization: { infrastructureProvisioned } } });
  await provision(true);
  const east = home.cluster('east');
  return {
    home,
    east,
    change,
    make,
    provision,
    condition: async (kind: Kind<unknown>, type = 'Ready') => conditionOf(await home.get(kind, 'a'), type),
    isMade: async (kind: Kind<unknown>) => (await home.get(kind, 'a')).status?.initialization !== undefined,
    nodes: async () => (await east.list(Node)).map((node) => node.metadata.name),
    /** As core does. */
    copyList: async () => {
      const { providerIDList } = (await home.get(MemoryMachinePool, 'a')).spec;
      await change(MachinePool, { spec: { providerIDList } });
    },
  };
}

it('labels each of its CRDs with the contract, and for clusterctl', () => {
  const labels = Object.values(kinds).flatMap((kind) => kind.crd?.metadata.labels ?? []);
  expect(labels).toEqual(Array(10).fill({ 'cluster.x-k8s.io/v1beta2': 'v1alpha1', 'clusterctl.cluster.x-k8s.io': '' }));
});

describe.each(CASES)('$title', ({ kind, owner, spec }) => {
  it('is idle until it has its owner', async () => {
    const { home, make, condition, isMade } = await setUp();
    await make(kind, undefined, spec);
    expect((await home.get(kind, 'a')).status).toBeUndefined();
    await make(kind, owner, spec);
    expect([await condition(kind), await isMade(kind)]).toEqual(['True/Ready', true]);
  });

  it('is neither made nor let go while it or its Cluster is paused', async () => {
    const { home, make, change, condition, isMade } = await setUp();
    await make(kind, owner, spec, { 'cluster.x-k8s.io/paused': '' });
    expect([await condition(kind, 'Paused'), await isMade(kind)]).toEqual(['True/Paused', false]);
    await make(kind, owner, spec);
    expect([await condition(kind, 'Paused'), await isMade(kind)]).toEqual(['False/NotPaused', true]);

    await change(Cluster, { spec: { paused: true } });
    await home.delete(kind, 'a');
    await home.settle();
    expect(await condition(kind, 'Paused')).toBe('True/Paused');
    await change(Cluster, { spec: { paused: false } });
    expect(await home.get(kind, 'a')).toBeUndefined();
  });

  it('takes as long to come and to go as it is told', async () => {
    const { home, make, condition, isMade } = await setUp();
    await make(kind, owner, { ...spec, provisionSeconds: 100, deleteSeconds: 200 });
    await home.advance('95s');
    expect([await condition(kind), await isMade(kind)]).toEqual(['False/Provisioning', false]);
    await home.advance('6s');
    expect(await condition(kind)).toBe('True/Ready');

    await home.delete(kind, 'a');
    await home.advance('195s');
    expect(await condition(kind)).toBe('False/Deleting');
    await home.advance('6s');
    expect(await home.get(kind, 'a')).toBeUndefined();
  });

  it('fails for as long as it is told, and stays made once it is', async () => {
    const { home, make, change, condition, isMade } = await setUp();
    await make(kind, owner, { ...spec, failure: 'out of memory' });
    expect((await home.get(kind, 'a')).status.conditions).toContainEqual(
      expect.objectContaining({ type: 'Ready', status: 'False', reason: 'Failed', message: 'out of memory' }),
    );
    expect(await isMade(kind)).toBe(false);
    await change(kind, { spec: { failure: null } });
    expect(await condition(kind)).toBe('True/Ready');
    await change(kind, { spec: { failure: 'again' } });
    expect([await condition(kind), await isMade(kind)]).toEqual(['False/Failed', true]);
  });
});

describe('A MemoryCluster', () => {
  it('reports its failure domains, and no empty list', async () => {
    const { home, make, change } = await setUp();
    const failureDomains = [{ name: 'one', controlPlane: true }];
    await make(MemoryCluster, Cluster, { failureDomains });
    expect((await home.get(MemoryCluster, 'a')).status.failureDomains).toEqual(failureDomains);
    await change(MemoryCluster, { spec: { failureDomains: [] } });
    expect((await home.get(MemoryCluster, 'a')).status).not.toHaveProperty('failureDomains');
  });

  it('is left alone if something else manages it', async () => {
    const { home, make } = await setUp();
    await make(MemoryCluster, Cluster, { deleteSeconds: 100 }, { 'cluster.x-k8s.io/managed-by': 'terraform' });
    expect((await home.get(MemoryCluster, 'a')).status).toBeUndefined();
    await home.delete(MemoryCluster, 'a');
    await home.settle();
    expect(await home.get(MemoryCluster, 'a')).toBeUndefined();
  });
});

describe("A MemoryControlPlane with somebody else's kubeconfig", () => {
  it('waits for the infrastructure and an endpoint, reports its replicas, and leaves the Secret alone', async () => {
    const { home, make, change, provision, condition } = await setUp();
    const secret = await home.get(Secret, 'east-kubeconfig');
    await provision(false);
    await make(MemoryControlPlane, Cluster, { version: 'v1.34.0', replicas: 3 });
    expect(await condition(MemoryControlPlane, 'Available')).toBe('False/WaitingForClusterInfrastructure');
    await provision(true);
    expect(await condition(MemoryControlPlane, 'Available')).toBe('False/WaitingForEndpoint');
    await change(MemoryControlPlane, { spec: { controlPlaneEndpoint: ENDPOINT } });
    expect(await condition(MemoryControlPlane, 'Available')).toBe('True/Available');
    const { conditions, ...status } = (await home.get(MemoryControlPlane, 'a')).status;
    expect(status).toEqual({
      initialization: { controlPlaneInitialized: true },
      externalManagedControlPlane: true,
      version: 'v1.34.0',
      versions: [{ version: 'v1.34.0', replicas: 3 }],
      replicas: 3,
      readyReplicas: 3,
      availableReplicas: 3,
      upToDateReplicas: 3,
    });
    expect(await home.get(Secret, 'east-kubeconfig')).toEqual(secret);
  });

  it('starts no server when that Secret goes', async () => {
    const { home, make, condition } = await setUp();
    await make(MemoryControlPlane, Cluster, { version: 'v1.34.0', controlPlaneEndpoint: ENDPOINT });
    await home.delete(Secret, 'east-kubeconfig');
    await home.settle();
    expect(await condition(MemoryControlPlane)).toBe('False/WaitingForKubeconfig');
    expect((await home.get(MemoryControlPlane, 'a')).status.availableReplicas).toBe(0);
  });
});

describe.each([
  [MemoryMachine.kind, MemoryMachine, Machine],
  [MemoryMachinePool.kind, MemoryMachinePool, MachinePool],
])('A %s whose bootstrap data Secret is missing', (_, kind, owner) => {
  it('names it, is made when it comes, and stays made when it goes', async () => {
    const { home, make, condition } = await setUp();
    await home.delete(Secret, 'data');
    await make(kind, owner);
    expect(await condition(kind)).toBe('False/WaitingForBootstrapData');
    expect((await home.get(kind, 'a')).status.conditions).toContainEqual(
      expect.objectContaining({ message: 'Secret data does not exist' }),
    );
    await home.apply(Secret, { metadata: { name: 'data' } });
    await home.settle();
    expect(await condition(kind)).toBe('True/Ready');
    await home.delete(Secret, 'data');
    await home.settle();
    expect(await condition(kind)).toBe('True/Ready');
  });
});

describe('A MemoryConfig', () => {
  it('has its data in a Secret that it controls', async () => {
    const { home, make } = await setUp();
    await make(MemoryConfig, Machine);
    expect(await home.get(Secret, (await home.get(MemoryConfig, 'a')).status.dataSecretName)).toMatchObject({
      type: 'cluster.x-k8s.io/secret',
      metadata: {
        labels: { 'cluster.x-k8s.io/cluster-name': 'east' },
        ownerReferences: [{ kind: 'MemoryConfig', controller: true }],
      },
      data: { format: btoa('cloud-config'), value: expect.any(String) },
    });
  });
});

describe('A MemoryMachine', () => {
  async function running() {
    const world = await setUp();
    await world.make(MemoryMachine, Machine);
    await world.change(Machine, { spec: { providerID: 'memory://default/a' } });
    return world;
  }

  it("waits for the cluster's infrastructure and its bootstrap data, and has no Node until core knows its ID", async () => {
    const { home, make, change, provision, condition, nodes } = await setUp();
    await provision(false);
    await change(Machine, { spec: { bootstrap: { dataSecretName: null }, failureDomain: 'one' } });
    await make(MemoryMachine, Machine);
    expect(await condition(MemoryMachine)).toBe('False/WaitingForClusterInfrastructure');
    await provision(true);
    expect(await condition(MemoryMachine)).toBe('False/WaitingForBootstrapData');
    await change(Machine, { spec: { bootstrap: { dataSecretName: 'data' } } });
    expect(await home.get(MemoryMachine, 'a')).toMatchObject({
      spec: { providerID: 'memory://default/a' },
      status: { failureDomain: 'one', addresses: [{ type: 'Hostname', address: 'a' }, { type: 'InternalIP' }] },
    });
    expect(await nodes()).toEqual([]);
  });

  it("registers a healthy, uninitialized Node at the Machine's version", async () => {
    const { spec, status } = await (await running()).east.get(Node, 'a');
    expect(spec.providerID).toBe('memory://default/a');
    expect(spec.taints).toContainEqual({ key: 'node.cluster.x-k8s.io/uninitialized', effect: 'NoSchedule' });
    expect(status.nodeInfo.kubeletVersion).toBe('v1.33.2');
    expect(Object.fromEntries(status.conditions.map((each) => [each.type, each.status]))).toEqual({
      Ready: 'True',
      MemoryPressure: 'False',
      DiskPressure: 'False',
      PIDPressure: 'False',
    });
  });

  it("keeps the Node's Ready condition as it is told, with the time of the change", async () => {
    const { home, east, change } = await running();
    const ready = async () => (await east.get(Node, 'a')).status.conditions.find(({ type }) => type === 'Ready');
    await home.advance('10m');
    const before = home.now();
    await change(MemoryMachine, { spec: { nodeReady: 'Unknown' } });
    expect((await ready()).status).toBe('Unknown');
    expect(Date.parse((await ready()).lastTransitionTime)).toBeGreaterThan(before - 1000);
    await change(MemoryMachine, { spec: { nodeReady: null } });
    expect((await ready()).status).toBe('True');
  });

  it('leaves a deleted Node deleted, also after a restart with its status wiped', async () => {
    const { home, east, change, provision, condition, nodes } = await running();
    await east.delete(Node, 'a');
    await provision(false);
    await change(MemoryMachine, { status: null });
    await home.restart();
    await home.settle();
    expect([await nodes(), await condition(MemoryMachine)]).toEqual([[], 'True/Ready']);
  });

  it('is deleted without its cluster', async () => {
    const { home } = await running();
    await home.delete(Secret, 'east-kubeconfig');
    await home.delete(MemoryMachine, 'a');
    await home.settle();
    expect(await home.get(MemoryMachine, 'a')).toBeUndefined();
  });
});

describe('A MemoryMachinePool', () => {
  const OLD = ['a-v1-33-2-0', 'a-v1-33-2-1'];
  const NEW = ['a-v1-34-0-0', 'a-v1-34-0-1'];

  async function running() {
    const world = await setUp();
    await world.make(MemoryMachinePool, MachinePool);
    await world.copyList();
    const listed = async () => {
      const { spec, status } = await world.home.get(MemoryMachinePool, 'a');
      expect(status).toMatchObject({ ready: true, replicas: spec.providerIDList.length });
      return spec.providerIDList.map((id) => id.replace('memory://default/', ''));
    };
    return { ...world, listed };
  }

  it('scales, and brings back no Node that was deleted', async () => {
    const { east, change, copyList, listed, nodes } = await running();
    expect([await listed(), await nodes()]).toEqual([OLD, OLD]);
    await east.delete(Node, OLD[0]);
    await change(MachinePool, { spec: { replicas: 3 } });
    await copyList();
    expect(await listed()).toEqual([...OLD, 'a-v1-33-2-2']);
    expect(await nodes()).toEqual([OLD[1], 'a-v1-33-2-2']);
    await change(MachinePool, { spec: { replicas: 0 } });
    expect(await listed()).toEqual([]);
  });

  it('lists its old hosts until those of a new version have Nodes', async () => {
    const { east, change, copyList, listed, nodes } = await running();
    await change(MachinePool, { spec: { template: { spec: { version: 'v1.34.0' } } } });
    expect([await listed(), await nodes()]).toEqual([[...OLD, ...NEW], OLD]);
    await copyList();
    expect([await listed(), await nodes()]).toEqual([NEW, [...OLD, ...NEW]]);
    expect((await east.get(Node, NEW[0])).status.nodeInfo.kubeletVersion).toBe('v1.34.0');
  });

  it('does not grow while it fails', async () => {
    const { change, listed } = await running();
    await change(MemoryMachinePool, { spec: { failure: 'out of quota' } });
    await change(MachinePool, { spec: { replicas: 3 } });
    expect(await listed()).toEqual(OLD);
  });
});
