import { Cluster, KubeadmConfig, Machine } from 'evenkeel/cluster-api';
import { ConfigMap, Secret } from 'evenkeel/kinds';
import { describe, expect, it } from 'vitest';
import { conditionsOf, ownersOf } from '../rules/by-hand.ts';
import { CLUSTER_LABEL, named, Plane, ref } from '../rules/rig.ts';
import { SAMPLE, standInCryptography } from '../rules/stand-in-cryptography.ts';
import { bench, textsOf } from './bench.ts';
import { EXTERNAL_ETCD } from './specs.ts';

const PAIR = { 'tls.crt': SAMPLE.cert, 'tls.key': SAMPLE.key };
const PKI = '/etc/kubernetes/pki';

describe('KubeadmConfigs of a new cluster', () => {
  it('have one Machine init, and the others join once that is up', async () => {
    const pods = { cidrBlocks: ['10.0.0.0/16', 'fd00::/56'] };
    const b = await bench({
      clusterNetwork: { pods, services: { cidrBlocks: ['10.1.0.0/16'] }, serviceDomain: 'k8s' },
    });
    await b.apply(KubeadmConfig, { ...named('unowned'), spec: {} });
    await b.secret('demo-proxy', PAIR);
    await b.member('a');
    expect(await b.why('a')).toContain('infrastructure');
    await b.provision();
    await b.member('b');
    await b.worker('w');

    const config = await b.get(KubeadmConfig, 'a');
    expect(config.status).toMatchObject({ dataSecretName: 'a', observedGeneration: config.metadata.generation });
    expect(conditionsOf(config)).toEqual({
      Paused: 'False/NotPaused',
      CertificatesAvailable: 'True/Available',
      DataSecretAvailable: 'True/Available',
      Ready: 'True/Ready',
    });
    const [secret, authority, lock] = [
      await b.get(Secret, 'a'),
      await b.get(Secret, 'demo-ca'),
      await b.get(ConfigMap, 'demo-lock'),
    ];
    expect([secret, authority, lock].map((it) => [it.type, it.metadata.labels, ownersOf(it)])).toEqual([
      ['cluster.x-k8s.io/secret', CLUSTER_LABEL, ['KubeadmConfig/a!']],
      ['cluster.x-k8s.io/secret', CLUSTER_LABEL, ['Cluster/demo']],
      [undefined, CLUSTER_LABEL, ['Cluster/demo']],
    ]);
    expect(textsOf(secret)).toEqual({
      format: 'cloud-config',
      value: expect.stringMatching(/^## template: jinja\n#cloud-config\n/),
    });
    expect(await b.holder()).toBe('{"machineName":"a"}');
    const first = await b.data('a');
    expect(first.kubeadm).toEqual([
      {
        apiVersion: 'kubeadm.k8s.io/v1beta4',
        kind: 'ClusterConfiguration',
        clusterName: 'demo',
        kubernetesVersion: 'v1.34.0',
        controlPlaneEndpoint: 'demo.example.com:443',
        networking: { dnsDomain: 'k8s', podSubnet: '10.0.0.0/16,fd00::/56', serviceSubnet: '10.1.0.0/16' },
      },
      { apiVersion: 'kubeadm.k8s.io/v1beta4', kind: 'InitConfiguration' },
    ]);
    expect(first.write_files.map(({ path, owner, permissions }) => `${path} ${owner} ${permissions}`)).toEqual([
      ...[
        'ca.crt',
        'ca.key',
        'etcd/ca.crt',
        'etcd/ca.key',
        'front-proxy-ca.crt',
        'front-proxy-ca.key',
        'sa.pub',
        'sa.key',
      ].map((name) => `${PKI}/${name} root:root ${name.endsWith('key') ? '0600' : '0640'}`),
      '/run/kubeadm/kubeadm.yaml root:root 0640',
      '/run/cluster-api/placeholder root:root 0640',
    ]);
    for (const [purpose, file] of Object.entries({ ca: 'ca', etcd: 'etcd/ca', proxy: 'front-proxy-ca', sa: 'sa' }))
      expect(first.files[`${PKI}/${file}.key`].content).toBe(
        textsOf(await b.get(Secret, `demo-${purpose}`))['tls.key'],
      );
    expect(first.files[`${PKI}/front-proxy-ca.key`].content).toBe(SAMPLE.key);
    expect(await b.why('b')).toContain('Machine a to initialize');
    expect(await b.why('w')).toContain('control plane to be initialized');
    expect(await b.says(KubeadmConfig, 'w', 'Ready')).toBe('False/NotReady');

    // Neither a lost lock nor a lost authority lets a second cluster begin.
    await b.delete(Secret, 'demo-sa');
    await b.delete(ConfigMap, 'demo-lock');
    await b.restart();
    await b.settle();
    expect([await b.dataNameOf('b'), await b.get(Secret, 'demo-sa')]).toEqual([undefined, undefined]);
    await b.apply(ConfigMap, { ...named('demo-lock'), data: lock.data });

    await b.boot('a');
    expect(await b.says(KubeadmConfig, 'b', 'CertificatesAvailable')).toBe('Unknown/InternalError');
    expect(await b.why('b')).toBe('Secret demo-sa does not exist; restore it');
    await b.secret('demo-sa', PAIR);
    const [second, worker] = [await b.data('b'), await b.data('w')];
    expect([first.verb, second.verb, worker.verb, await b.holder()]).toEqual(['init', 'join', 'join', undefined]);
    expect([second.kubeadm[0].controlPlane, second.kubeadm[0].nodeRegistration]).toEqual([{}, undefined]);
    expect(second.files[`${PKI}/ca.key`]).toEqual(first.files[`${PKI}/ca.key`]);
    expect(Object.keys(worker.files)).toEqual([
      '/run/kubeadm/kubeadm-join-config.yaml',
      '/run/cluster-api/placeholder',
    ]);
    expect(await b.get(Secret, 'a')).toEqual(secret);
    expect((await b.get(KubeadmConfig, 'unowned')).status).toBeUndefined();
  });

  it('pass the lock on only when its Machine is gone, and take none while their data cannot be made', async () => {
    const b = await bench();
    await b.provision();
    await b.member('broken', { files: [{ path: '/f', contentFrom: { secret: { name: 'absent', key: 'k' } } }] });
    expect(await b.holder()).toBeUndefined();
    const authority = await b.get(Secret, 'demo-ca');

    await b.apply(ConfigMap, { ...named('demo-lock'), data: { 'lock-information': 'nonsense' } });
    await b.member('a');
    expect(await b.why('a')).toContain('demo-lock names no Machine');
    await b.patch(ConfigMap, 'demo-lock', { data: { 'lock-information': '{"machineName":"broken"}' } });
    expect(await b.why('a')).toContain('Machine broken to initialize');
    await b.delete(Machine, 'broken');
    expect([await b.holder(), (await b.data('a')).verb]).toEqual(['{"machineName":"a"}', 'init']);

    await b.member('b');
    await b.member('c');
    await b.delete(Machine, 'a');
    const { machineName } = JSON.parse(await b.holder());
    expect([await b.dataNameOf('b'), await b.dataNameOf('c')].filter(Boolean)).toEqual([machineName]);
    expect(await b.get(Secret, 'demo-ca')).toEqual(authority);
  });

  it("make no key beside a control plane object, use an external etcd's, re-enter the lock, and pause", async () => {
    const b = await bench({ controlPlaneRef: ref(Plane, 'demo') });
    await b.provision();
    await b.apply(ConfigMap, { ...named('demo-lock'), data: { 'lock-information': '{"machineName":"a"}' } });
    await b.member('a', {
      clusterConfiguration: { etcd: EXTERNAL_ETCD, certificatesDir: '/pki/', controlPlaneEndpoint: 'own:1' },
    });
    expect(await b.why('a')).toMatch(/demo-ca does not exist.*demo-apiserver-etcd-client .*supply it/);
    for (const purpose of ['sa', 'proxy', 'apiserver-etcd-client']) await b.secret(`demo-${purpose}`, PAIR);
    for (const purpose of ['ca', 'etcd']) await b.secret(`demo-${purpose}`, { 'tls.crt': SAMPLE.cert });
    expect(await b.why('a')).toBe('Secret demo-ca needs tls.key, in PEM');

    await b.patch(Cluster, 'demo', { spec: { paused: true } });
    await b.secret('demo-ca', PAIR);
    expect([await b.says(KubeadmConfig, 'a', 'Paused'), await b.get(Secret, 'a')]).toEqual(['True/Paused', undefined]);
    await b.patch(Cluster, 'demo', { spec: { paused: false } });
    const { files, kubeadm } = await b.data('a');
    expect(Object.keys(files).slice(0, -2).join(' ')).toBe(
      '/pki/ca.crt /pki/ca.key /e/ca.crt /pki/front-proxy-ca.crt /pki/front-proxy-ca.key /pki/sa.pub /pki/sa.key /e/c.crt /e/c.key',
    );
    expect(kubeadm[0].controlPlaneEndpoint).toBe('own:1');
  });

  it("never make an external etcd's keys, nor replace an authority that came while theirs was being made", async () => {
    const others = standInCryptography();
    const authority = async () => {
      if (!(await b.aside.get(Secret, 'demo-ca')))
        await b.aside.apply(Secret, {
          ...named('demo-ca', { labels: CLUSTER_LABEL }),
          type: 'cluster.x-k8s.io/secret',
          stringData: PAIR,
        });
      return others.authority();
    };
    const b = await bench({}, { ...others, authority });
    await b.provision();
    await b.member('a', { clusterConfiguration: { etcd: EXTERNAL_ETCD } });
    expect(await b.names(Secret, { labels: CLUSTER_LABEL })).toEqual(['demo-ca', 'demo-proxy', 'demo-sa']);
    expect(textsOf(await b.get(Secret, 'demo-ca'))).toEqual(PAIR);
  });
});
