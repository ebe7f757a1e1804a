import * as kinds from 'evenkeel/cluster-api';
import { describe, expect, it } from 'vitest';
import { rig } from './rig.ts';

const { IPAddress, IPAddressClaim } = kinds;
const poolRef = { apiGroup: 'ipam.cluster.x-k8s.io', kind: 'InClusterIPPool', name: 'nodes' };
const ADDRESS = { claimRef: { name: 'web' }, poolRef, address: '10.0.0.5', prefix: 24, gateway: '10.0.0.1' };

async function withClaim() {
  const { aside } = await rig({ webhooks: true, bare: true });
  await aside.apply(IPAddressClaim, { metadata: { name: 'web' }, spec: { poolRef } });
  const store = (spec) => aside.apply(IPAddress, { metadata: { name: 'web' }, spec: { ...ADDRESS, ...spec } });
  return { aside, store };
}

describe('The IPAM kinds', () => {
  it.for([
    {},
    { address: 'fd00::5', prefix: 64, gateway: undefined },
    { claimRef: { name: 'not-restored-yet' }, poolRef: { ...poolRef, name: 'other' } },
  ])('accept an address with %j', async (spec) => {
    const { store } = await withClaim();
    expect((await store(spec)).spec).toEqual({ ...ADDRESS, ...spec });
  });

  it.for([
    [{ address: '10.0.0.5/24' }, 'spec.address must be an IPv4 or IPv6 address'],
    [{ gateway: 'router' }, 'spec.gateway must be an IPv4 or IPv6 address'],
    [{ prefix: 33 }, 'spec.prefix must be at most 32'],
    [{ poolRef: { ...poolRef, name: 'other' } }, 'spec.poolRef must be the pool that the IPAddressClaim web names'],
  ])('refuse an address with %j', async ([spec, message]) => {
    const { store } = await withClaim();
    await expect(store(spec)).rejects.toThrow(message);
  });

  it('refuse every change of a spec, and allow one of the metadata', async () => {
    const { aside, store } = await withClaim();
    await store({});
    await expect(aside.patch(IPAddress, 'web', { spec: { gateway: null } })).rejects.toThrow('spec.gateway cannot be');
    await expect(aside.patch(IPAddressClaim, 'web', { spec: { clusterName: 'a' } })).rejects.toThrow('cannot be');
    const { metadata } = await aside.patch(IPAddress, 'web', { metadata: { labels: { a: 'b' } } });
    expect(metadata.labels).toEqual({ a: 'b' });
  });
});

describe('The CRDs', () => {
  it.for(Object.values(kinds).filter((kind) => kind.crd))('have the labels that clusterctl needs: $kind', (kind) => {
    const contracts = { 'cluster.x-k8s.io/v1beta1': 'v1beta1', 'cluster.x-k8s.io/v1beta2': 'v1beta2' };
    expect(kind.crd.metadata.labels).toEqual({
      'clusterctl.cluster.x-k8s.io': '',
      ...(kind.kind.startsWith('Kubeadm') && contracts),
    });
  });
});
