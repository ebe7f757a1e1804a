import { describe, expect, it } from 'vitest';
import { parse } from 'yaml';
import { retagged } from './add-ons.ts';
import { updatedConfiguration } from './join.ts';

describe('An image', () => {
  it.for([
    ['registry.k8s.io/kube-proxy:v1', undefined, 'v2+a', 'registry.k8s.io/kube-proxy:v2_a'],
    ['host:5000/a/b/coredns:v1', 'other:1/c', undefined, 'other:1/c/coredns:v1'],
    ['host:5000/proxy', undefined, 'v2', 'host:5000/proxy:v2'],
    ['proxy:v1@sha256:ab', undefined, 'v2', 'proxy:v2'],
    ['a/proxy:v1@sha256:ab', 'a', 'v1', 'a/proxy:v1@sha256:ab'],
  ])('%s with %s and %s becomes %s', ([image, repository, tag, wanted]) => {
    expect(retagged(image, { repository, tag })).toBe(wanted);
  });
});

describe("The cluster's own ClusterConfiguration", () => {
  const KEPT = { clusterName: 'demo', controlPlaneEndpoint: 'a:1', networking: { dnsDomain: 'local' } };
  const stored = JSON.stringify({
    ...KEPT,
    apiVersion: 'kubeadm.k8s.io/v1beta3',
    imageRepository: 'old',
    scheduler: { extraArgs: { a: 'b' } },
  });
  const spec = { apiServer: { extraArgs: [{ name: 'profiling', value: 'no' }] }, certificateValidityPeriodDays: 2 };

  it("follows the spec, in the shape of the version's kubeadm, and keeps what is the cluster's", () => {
    const read = (version: string) => parse(updatedConfiguration(stored, spec, version), { version: '1.1' });
    const at = (api: string, kubernetesVersion: string) => ({
      ...KEPT,
      apiVersion: `kubeadm.k8s.io/${api}`,
      kind: 'ClusterConfiguration',
      kubernetesVersion,
    });
    expect(read('v1.31.0')).toEqual({
      ...at('v1beta4', 'v1.31.0'),
      apiServer: spec.apiServer,
      certificateValidityPeriod: '48h',
    });
    expect(read('v1.30.0')).toEqual({ ...at('v1beta3', 'v1.30.0'), apiServer: { extraArgs: { profiling: 'no' } } });
  });

  it("keeps kubeadm's note that CoreDNS is disabled", () => {
    const updated = updatedConfiguration('dns: { disabled: true, imageTag: v1 }', {}, 'v1.31.0');
    expect(parse(updated).dns).toEqual({ disabled: true });
  });

  it('keeps its text if nothing changes, and is not guessed if it is broken', () => {
    const once = `# a comment\n${updatedConfiguration(stored, spec, 'v1.31.0')}`;
    expect(updatedConfiguration(once, spec, 'v1.31.0')).toBe(once);
    for (const broken of ['', '{', '- a'])
      expect(() => updatedConfiguration(broken, spec, 'v1.31.0')).toThrow(/kubeadm-config.*restore/);
  });
});
