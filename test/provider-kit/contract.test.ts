import { gzipSync } from 'node:zlib';
import { kind } from 'evenkeel';
import {
  activeCluster,
  activeMachine,
  Cluster,
  CLUSTER_NAME_LABEL,
  clusterNameOf,
  clusterSecret,
  compareVersions,
  contractSchemas,
  CONTROL_PLANE_LABEL,
  isDeletedForMove,
  isExternallyManaged,
  isPaused,
  kubeconfigSecretName,
  Machine,
  missingPrerequisite,
  needBootstrapData,
  notReady,
  ownerName,
  updateSpec,
  waitWhilePaused,
} from 'evenkeel/cluster-api/provider';
import { Secret } from 'evenkeel/kinds';
import { describe, expect, it } from 'vitest';
import { z } from 'zod';
import { Host, startWith } from './fixtures.ts';

describe("An object's metadata", () => {
  const owner = (apiVersion, name) => ({ apiVersion, kind: 'Cluster', name });
  const labels = { [CLUSTER_NAME_LABEL]: 'labelled' };

  it("names an owner only if that owner is in Cluster API's group", () => {
    const ownerReferences = [owner('postgresql.cnpg.io/v1', 'database'), owner('cluster.x-k8s.io/v1beta1', 'prod')];
    expect(ownerName({ metadata: { ownerReferences } }, 'Cluster')).toBe('prod');
    expect(ownerName({ metadata: { ownerReferences } }, 'Machine')).toBeUndefined();
    expect(clusterNameOf({ metadata: { ownerReferences, labels } })).toBe('prod');
    expect(clusterNameOf({ metadata: { labels } })).toBe('labelled');
    expect(clusterNameOf({ metadata: {} })).toBeUndefined();
  });

  it.for([
    [isDeletedForMove, 'clusterctl.cluster.x-k8s.io/delete-for-move'],
    [isExternallyManaged, 'cluster.x-k8s.io/managed-by'],
  ])('has an annotation also when its value is empty (%#)', ([test, annotation]) => {
    expect([test({ metadata: { annotations: { [annotation]: '' } } }), test({ metadata: {} })]).toEqual([true, false]);
  });
});

describe('activeCluster and activeMachine', () => {
  it('return nothing until the object has an owner of that kind, and nothing during a pause', async () => {
    let seen;
    const { addHost, patch, condition, owned } = await startWith(() => ({
      async reconcile(host, ctx) {
        seen = { machine: await activeMachine(host, ctx), ofPool: await activeCluster(host, ctx, 'MachinePool') };
      },
    }));
    await addHost({ labels: owned.labels });
    expect([seen, await condition('Paused')]).toEqual([{}, undefined]);

    await addHost();
    const cluster = { name: 'prod', infrastructureProvisioned: false };
    const spec = expect.objectContaining({ clusterName: 'prod' });
    expect(seen).toEqual({ machine: { name: 'm', isControlPlane: false, spec, cluster } });
    expect(await condition('Paused')).toMatchObject({ status: 'False', reason: 'NotPaused' });

    await patch(Machine, 'm', { metadata: { labels: { [CONTROL_PLANE_LABEL]: '' } } });
    await patch(
      Cluster,
      'prod',
      { status: { initialization: { infrastructureProvisioned: true } } },
      { subresource: 'status' },
    );
    expect(seen.machine).toMatchObject({ isControlPlane: true, cluster: { infrastructureProvisioned: true } });

    await patch(Cluster, 'prod', { spec: { paused: true } });
    expect([seen, await condition('Paused')]).toEqual([{}, expect.objectContaining({ status: 'True' })]);
  });
});

describe('A pause', () => {
  it('comes from an annotation too, and isPaused sets no condition', async () => {
    let paused;
    const { addHost, patch, condition } = await startWith(() => ({
      reconcile: async (host, ctx) => (paused = await isPaused(host, ctx)),
    }));
    await addHost();
    expect(paused).toBe(false);
    await patch(Host, 'h', { metadata: { annotations: { 'cluster.x-k8s.io/paused': '' } } });
    expect([paused, await condition('Paused')]).toEqual([true, undefined]);
  });

  it('holds a deletion in waitWhilePaused until it ends', async () => {
    const { k, addHost, patch, condition } = await startWith(() => ({
      reconcile() {},
      finalize: (host, ctx) => waitWhilePaused(host, ctx).then(() => 'done'),
    }));
    await addHost();
    await patch(Cluster, 'prod', { spec: { paused: true } });
    await k.delete(Host, 'h');
    await k.advance('5m');
    expect(await condition('Paused')).toMatchObject({ status: 'True' });
    await patch(Cluster, 'prod', { spec: { paused: false } });
    expect(await k.get(Host, 'h')).toBeUndefined();
  });
});

describe('needBootstrapData', () => {
  it('waits for a name and for the Secret, and returns the exact bytes', async () => {
    let data;
    const { k, addHost, patch, condition } = await startWith(() => ({
      async reconcile(host, ctx) {
        const { spec } = await activeMachine(host, ctx);
        data = await ctx.step('Ready', () => needBootstrapData(spec.bootstrap.dataSecretName, ctx));
      },
    }));
    const waiting = (message) => ({ status: 'False', reason: 'WaitingForBootstrapData', message });
    await addHost();
    expect(await condition('Ready')).toMatchObject(waiting('the Machine has no bootstrap data yet'));

    await k.apply(Secret, { metadata: { name: 'data' }, stringData: { format: 'ignition' } });
    await patch(Machine, 'm', { spec: { bootstrap: { dataSecretName: 'data' } } });
    expect(await condition('Ready')).toMatchObject(waiting('there is no Secret data with the key value'));

    const value = gzipSync('{}');
    await patch(Secret, 'data', { data: { value: value.toString('base64') } });
    expect(data).toEqual({ value, format: 'ignition' });

    await patch(Machine, 'm', { spec: { bootstrap: { dataSecretName: '' } } });
    expect(data).toEqual({ value: Buffer.alloc(0), format: 'cloud-config' });
  });
});

describe('What a provider writes', () => {
  it('names the first prerequisite that is missing', () => {
    const reason = (infrastructureProvisioned, bootstrap?) =>
      missingPrerequisite({ name: 'prod', infrastructureProvisioned }, bootstrap && { bootstrap })?.reason;
    expect(reason(false, {})).toBe('WaitingForClusterInfrastructure');
    expect(reason(true, {})).toBe('WaitingForBootstrapData');
    expect([reason(true), reason(true, { dataSecretName: '' })]).toEqual([undefined, undefined]);
  });

  it("has conditions of the new generation after updateSpec, also after the run's own write", async () => {
    const generations = [];
    const { k, addHost, condition } = await startWith(() => ({
      async reconcile(host, ctx) {
        generations.push(host.metadata.generation);
        if (host.spec.providerID) return;
        await ctx.status({ failureDomain: 'a' });
        await updateSpec(host, ctx, { providerID: 'test://1' });
        ctx.condition(notReady('Booting', 'soon'));
      },
    }));
    await addHost();
    expect((await k.get(Host, 'h')).spec).toEqual({ providerID: 'test://1' });
    const expected = { status: 'False', reason: 'Booting', message: 'soon', observedGeneration: 2 };
    expect(await condition('Ready')).toMatchObject(expected);
    expect(generations.filter((generation) => generation === 1)).toHaveLength(1);
  });

  it('includes Secrets that Cluster API recognizes', () => {
    expect(clusterSecret('prod', kubeconfigSecretName('prod'), { value: 'x' })).toEqual({
      metadata: { name: 'prod-kubeconfig', labels: { 'cluster.x-k8s.io/cluster-name': 'prod' } },
      type: 'cluster.x-k8s.io/secret',
      stringData: { value: 'x' },
    });
  });
});

describe("A provider's CRD", () => {
  it('tells Cluster API its version, and shows Ready', async () => {
    const { k } = await startWith(() => ({ reconcile() {} }));
    const Crd = kind('apiextensions.k8s.io/v1', 'CustomResourceDefinition');
    const { metadata, spec } = await k.get(Crd, 'hosts.infrastructure.example.com');
    expect(metadata.labels).toMatchObject({ 'cluster.x-k8s.io/v1beta2': 'v1beta3' });
    expect(spec.names.categories).toEqual(['cluster-api']);
    expect(spec.versions[0].additionalPrinterColumns.slice(0, 2)).toMatchObject([
      { name: 'Ready' },
      { name: 'Reason' },
    ]);
  });

  it('checks the spec in a template, and the port of an endpoint', () => {
    const template = contractSchemas.template(z.object({ endpoint: contractSchemas.endpoint }));
    const accepts = (port) => template.safeParse({ template: { spec: { endpoint: { host: 'a', port } } } }).success;
    expect([0, 6443, 65_536].map(accepts)).toEqual([false, true, false]);
  });
});

it('compareVersions orders by number', () => {
  expect(['v1.10.0', 'v1.9.0'].toSorted(compareVersions)).toEqual(['v1.9.0', 'v1.10.0']);
});
