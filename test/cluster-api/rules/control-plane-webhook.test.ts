import clusterApi, { KubeadmConfig, KubeadmConfigTemplate, KubeadmControlPlane } from 'evenkeel/cluster-api';
import { startTestCluster } from 'evenkeel/testing';
import { afterAll, describe, expect, it } from 'vitest';
import { applyMergePatch } from '../../../src/model/merge-patch.ts';
import { controlPlane } from '../kubeadm-model/objects.ts';

const test = await startTestCluster({ operator: clusterApi, standIns: false });
afterAll(() => test.stop());

let made = 0;
const store = (spec) =>
  test.apply(KubeadmControlPlane, {
    metadata: { name: `plane-${++made}` },
    spec: applyMergePatch(controlPlane().spec, spec),
  });
const config = (kubeadmConfigSpec) => ({ kubeadmConfigSpec });
const settings = (clusterConfiguration) => config({ clusterConfiguration });
const surge = (maxSurge) => ({ rollout: { strategy: { rollingUpdate: { maxSurge } } } });
const before = (certificatesExpiryDays) => ({ rollout: { before: { certificatesExpiryDays } } });
const external = { endpoints: ['https://etcd.example.com'], caFile: '/a', certFile: '/b', keyFile: '/c' };
const patience = { timeouts: { controlPlaneComponentHealthCheckSeconds: 1 } };

describe("A KubeadmControlPlane's webhook", () => {
  it('fills in the defaults', async () => {
    expect((await store({ version: '1.33.0' })).spec).toMatchObject({
      replicas: 1,
      version: 'v1.33.0',
      rollout: { strategy: { type: 'RollingUpdate', rollingUpdate: { maxSurge: 1 } } },
    });
  });

  it.for([
    { replicas: 2, ...settings({ etcd: { external } }) },
    { replicas: 3, ...surge('0') },
    { ...before(29), ...settings({ certificateValidityPeriodDays: 30, imageRepository: 'localhost:5000/a/b' }) },
    { machineNaming: { template: '{{ .kubeadmControlPlane.name }}-{{.random}}' } },
    config({ initConfiguration: patience, joinConfiguration: patience }),
  ])('accepts %j', async (spec) => {
    expect((await store(spec)).spec).toMatchObject(spec);
  });

  it.for([
    ['semantic version', { version: 'v1.33' }],
    ['at least 1', { replicas: 0 }],
    ['must be odd', { replicas: 2 }],
    ['must be 0 or 1', surge(2)],
    ['must be 0 or 1', surge('1%')],
    ['at least 3 replicas', surge(0)],
    ['not both', settings({ etcd: { external, local: { dataDir: '/d' } } })],
    ['etcd.local.imageTag', settings({ etcd: { local: { imageTag: 'a b' } } })],
    ['dns.imageTag', settings({ dns: { imageTag: 'v1+a' } })],
    ['imageRepository', settings({ imageRepository: 'https://a' })],
    ['must hold {{ .random }}', { machineNaming: { template: 'a' } }],
    ['.kubeadmControlPlane.name', { machineNaming: { template: '{{ .machineSet.name }}{{ .random }}' } }],
    ['machineTemplate.metadata.labels', { machineTemplate: { metadata: { labels: { a: 'b c' } } } }],
    [
      'is managed by Kubernetes',
      {
        machineTemplate: {
          spec: { taints: [{ key: 'node.kubernetes.io/a', effect: 'NoSchedule', propagation: 'Always' }] },
        },
      },
    ],
    [
      'above caCertificateValidityPeriodDays',
      settings({ certificateValidityPeriodDays: 9, caCertificateValidityPeriodDays: 8 }),
    ],
    ['below the 30 days', { ...before(30), ...settings({ certificateValidityPeriodDays: 30 }) }],
    ['below the 365 days', before(365)],
    [
      'below the 365 days',
      { version: 'v1.30.0', ...before(400), ...settings({ certificateValidityPeriodDays: 1000 }) },
    ],
    ['controlPlaneComponentHealthCheckSeconds', config({ initConfiguration: patience })],
    ['spec.kubeadmConfigSpec.files[1].path', config({ files: [{ path: '/a' }, { path: '/a' }] })],
  ])('refuses with "%s"', async ([message, spec]) => {
    await expect(store(spec)).rejects.toThrow(message);
  });

  it.for([
    ['one minor version', { version: 'v1.35.0' }],
    ['between local and external', settings({ etcd: { external } })],
    ['controlPlaneEndpoint cannot', settings({ controlPlaneEndpoint: 'a:1' })],
    ['certificatesDir cannot', settings({ certificatesDir: '/a' })],
    ['caCertificateValidityPeriodDays cannot', settings({ caCertificateValidityPeriodDays: 400 })],
  ])('refuses a change with "%s"', async ([message, spec]) => {
    const { name } = (await store({})).metadata;
    await expect(test.patch(KubeadmControlPlane, name, { spec })).rejects.toThrow(message);
    await test.patch(KubeadmControlPlane, name, { spec: { version: 'v1.34.9' } });
  });

  it('is backed by the CRD for the scale subresource', async () => {
    const { name } = (await store({})).metadata;
    const scale = (replicas) => test.patch(KubeadmControlPlane, name, { spec: { replicas } }, { subresource: 'scale' });
    await expect(scale(0)).rejects.toThrow('at least 1');
    await expect(scale(4)).rejects.toThrow('must be odd');
    await scale(3);
  });
});

describe.for([
  [KubeadmConfig, (spec) => spec],
  [KubeadmConfigTemplate, (spec) => ({ template: { spec } })],
])('The admission of a $0.kind', ([kind, wrap]) => {
  const secret = { name: 's', key: 'k' };
  it.for([
    ['content or contentFrom, not both', { content: 'a', contentFrom: { secret } }],
    ['secret.name', { contentFrom: { secret: { key: 'k' } } }],
    ['secret.key', { contentFrom: { secret: { name: 's' } } }],
  ])('refuses with "%s"', async ([message, file]) => {
    const spec = wrap({ files: [{ path: '/a', ...file }] });
    await expect(test.apply(kind, { metadata: { name: 'bad' }, spec })).rejects.toThrow(message);
  });
});
