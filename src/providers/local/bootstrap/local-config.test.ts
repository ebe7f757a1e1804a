import { describe, expect, it } from 'vitest';
import { parseAllDocuments } from 'yaml';
import { kubeadmConfigs } from './local-config.ts';

const SITE = { folder: '/data', address: '127.16.0.1', release: { version: 'v1.34.3', etcdVersion: '3.4.16' } };
const configsOf = (given) =>
  kubeadmConfigs({ node: { name: 'one' } }, { controlPlaneEndpoint: '127.16.0.2:6443', ...given }, SITE);
const clusterIn = (text) => parseAllDocuments(text)[1].toJS();

describe("A member's kubeadm config", () => {
  it('has local paths, where the one that the cluster keeps has those that were given', () => {
    const given = { certificatesDir: '/../pki', etcd: { local: { dataDir: '../../etcd' } } };
    const { local, shared } = configsOf(given);
    expect(clusterIn(local)).toMatchObject({
      certificatesDir: '/data/root/pki',
      etcd: { local: { dataDir: '/data/root/etcd', imageTag: '3.4.16' } },
    });
    expect(clusterIn(shared)).toMatchObject(given);
    expect(shared).not.toMatch(/\/data|127\.16\.0\.1/);
  });

  it('gives kubeadm no reason to look anything up, or to make users', () => {
    const { local, shared, skipped } = configsOf({
      kubernetesVersion: 'stable',
      featureGates: { RootlessControlPlane: true, Other: true },
    });
    expect([local, shared].map((text) => clusterIn(text).kubernetesVersion)).toEqual(['v1.34.3', 'v1.34.3']);
    expect([clusterIn(local).featureGates, skipped]).toEqual([
      { Other: true },
      ['the feature gate RootlessControlPlane'],
    ]);
  });

  it("says that etcd's version is not the data's to choose", () => {
    expect(configsOf({ etcd: { local: { imageTag: '3.6.0' } } }).skipped).toEqual(['etcd.local.imageTag']);
  });

  it.each([
    [{ controlPlaneEndpoint: '127.example.invalid:6443' }, 'not in 127.0.0.0/8'],
    [{ controlPlaneEndpoint: undefined }, 'not in 127.0.0.0/8'],
    [{ etcd: { external: {} } }, 'etcd.external is not supported'],
  ])('is refused with %j', (given, message) => {
    expect(() => configsOf(given)).toThrow(message);
  });
});
