import { once } from 'node:events';
import { createServer } from 'node:net';
import { Cluster, Machine, MachineDeployment, MachinePool } from 'evenkeel/cluster-api';
import { Node, Secret } from 'evenkeel/kinds';
import * as kinds from 'evenkeel/memory-provider';
import { describe, expect, it, onTestFinished } from 'vitest';
import { memoryCluster, memoryPool } from '../support/memory-cluster.ts';
import { conditionOf, workloadOf } from './looking.ts';
import { setUp } from './with-core.ts';

const { MemoryCluster, MemoryConfig, MemoryControlPlane, MemoryMachine, MemoryMachinePool } = kinds;

/** The cluster east, with two Machines and a pool of two. */
async function running() {
  const world = await setUp();
  const { home } = world;
  await world.create([...memoryCluster('east', 2), ...memoryPool('east', 'pool', 2)]);
  await expect.poll(async () => (await home.get(MachineDeployment, 'east')).status?.availableReplicas).toBe(2);
  await expect.poll(async () => (await home.get(MachinePool, 'pool')).status?.nodeRefs?.length).toBe(2);
  // The health check would replace the Machines whose Nodes these tests take away.
  await home.delete({ apiVersion: Cluster.apiVersion, kind: 'MachineHealthCheck' }, 'east');
  const nodes = async () => (await workloadOf(home, 'east')).list(Node);
  return { ...world, nodes, names: async () => (await nodes()).map(({ metadata }) => metadata.name) };
}

describe('The memory provider, with core', () => {
  it('makes a cluster with the kubeconfig that tools expect, and leaves nothing when that is deleted', async () => {
    const { home, settled, names } = await running();
    await expect.poll(async () => conditionOf(await home.get(Cluster, 'east'), 'Available')).toBe('True/Available');
    const { host, port } = (await home.get(Cluster, 'east')).spec.controlPlaneEndpoint;
    const { type, metadata, data } = await home.get(Secret, 'east-kubeconfig');
    expect([host, type, metadata.labels]).toEqual([
      '127.0.0.1',
      'cluster.x-k8s.io/secret',
      { 'cluster.x-k8s.io/cluster-name': 'east' },
    ]);
    expect(JSON.parse(atob(data.value))).toMatchObject({
      'current-context': 'east-admin@east',
      contexts: [{ name: 'east-admin@east', context: { cluster: 'east', user: 'east-admin' } }],
      clusters: [{ name: 'east', cluster: { server: `https://${host}:${port}` } }],
      users: [{ name: 'east-admin' }],
    });
    expect(await names()).toEqual([...(await home.names(Machine)), 'pool-v1-33-0-0', 'pool-v1-33-0-1']);
    expect(await settled()).toEqual([]);

    const workload = await workloadOf(home, 'east');
    await home.delete(Cluster, 'east');
    for (const kind of [Cluster, Secret, MemoryCluster, MemoryControlPlane, MemoryMachine, MemoryMachinePool])
      await expect.poll(() => home.names(kind)).toEqual([]);
    await expect(workload.list(Node)).rejects.toThrow(/ECONNREFUSED|ECONNRESET|hang up/);
  });

  it("replaces a pool's Nodes for a new version, and scales it", async () => {
    const { home, names } = await running();
    const ofPool = async () => (await names()).filter((name) => name.startsWith('pool-'));
    await home.patch(MachinePool, 'pool', { spec: { template: { spec: { version: 'v1.34.0' } } } });
    await expect.poll(ofPool).toEqual(['pool-v1-34-0-0', 'pool-v1-34-0-1']);
    await home.patch(MachinePool, 'pool', { spec: { replicas: 1 } });
    await expect.poll(ofPool).toEqual(['pool-v1-34-0-0']);
  });

  it('closes the port while it is down, and has the same Nodes on the same port afterwards', async () => {
    const { home, nodes } = await running();
    const uids = async () => (await nodes()).map(({ metadata }) => metadata.uid);
    const [before, { server }] = [await uids(), await workloadOf(home, 'east')];
    const available = async () => conditionOf(await home.get(Cluster, 'east'), 'ControlPlaneAvailable');
    await home.patch(MemoryControlPlane, 'east', { spec: { down: true } });
    await expect.poll(available).toBe('False/Down');
    await expect.poll(() => nodes().catch(({ code }) => code)).toBe('ECONNREFUSED');
    await home.patch(MemoryControlPlane, 'east', { spec: { down: null } });
    await expect.poll(available).toBe('True/Available');
    expect([await uids(), (await workloadOf(home, 'east')).server.url]).toEqual([before, server.url]);
  });

  it('starts an empty server on the same port after a restart, where every Node registers again', async () => {
    const { home, restart, settled, names } = await running();
    const [before, workload] = [await names(), await workloadOf(home, 'east')];
    await settled();
    await workload.create(Secret, 'lost');
    await workload.delete(Node, before[0]);
    await restart();
    await expect.poll(names).toEqual(before);
    const after = await workloadOf(home, 'east');
    expect([after.server.url, await after.names(Secret)]).toEqual([workload.server.url, []]);
  });

  it('says so while its port is taken, and listens once that is free', async () => {
    const { home, create } = await setUp();
    const squatter = createServer().listen(0, '127.0.0.1');
    onTestFinished(() => void squatter.close());
    await once(squatter, 'listening');
    const controlPlaneEndpoint = { host: '127.0.0.1', port: squatter.address().port };
    const objects = memoryCluster('east', 0);
    Object.assign(objects.find(({ kind }) => kind === MemoryControlPlane.kind).spec, { controlPlaneEndpoint });
    await create(objects);
    const ready = async () => conditionOf(await home.get(MemoryControlPlane, 'east'), 'Ready');
    await expect.poll(ready).toBe('False/CannotListen');
    squatter.close();
    await expect.poll(ready).toBe('True/Ready');
    expect((await workloadOf(home, 'east')).server.url).toBe(`https://127.0.0.1:${controlPlaneEndpoint.port}`);
  });

  it('rebuilds wiped status, and makes nothing again', async () => {
    const { home, settled, nodes } = await running();
    const provided = [MemoryCluster, MemoryControlPlane, MemoryMachine, MemoryMachinePool, MemoryConfig];
    const listAll = async (some) => (await Promise.all(some.map((kind) => home.list(kind)))).flat();
    const standing = async () => ({
      made: [...(await nodes()), ...(await home.list(Machine))].map(({ metadata }) => metadata.uid),
      secrets: await home.list(Secret),
      provided: (await listAll(provided)).map(({ spec, status = {} }) => ({
        spec,
        status: { ...status, conditions: status.conditions?.map(({ type, reason }) => `${type} ${reason}`).sort() },
      })),
    });
    await settled();
    const before = await standing();
    await home.patch(Cluster, 'east', { spec: { paused: true } });
    await expect
      .poll(async () => [...new Set((await listAll(provided)).map((object) => conditionOf(object, 'Paused')))])
      .toEqual(['True/Paused']);
    for (const object of await listAll([...provided, Cluster, Machine, MachinePool]))
      await home.patch(object, `${object.metadata.name}/status`, { status: null });
    await home.patch(Cluster, 'east', { spec: { paused: null } });
    await expect.poll(standing).toEqual(before);
    expect([await settled(), await standing()]).toEqual([[], before]);
  });
});
