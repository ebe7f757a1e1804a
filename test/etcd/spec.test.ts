// On the real API server, which judges the objects that the operator makes.

import { EtcdCluster } from 'evenkeel/etcd';
import { Event, PersistentVolumeClaim, Pod, Secret, Service } from 'evenkeel/kinds';
import { describe, expect, it } from 'vitest';
import { lacksControlPlane } from '../support/assets.ts';
import { issueCertificate } from '../support/certificates.ts';
import { sampled } from '../support/sampled.ts';
import { CLAIM, etcdCluster, flagsOf } from './model.ts';
import { modelled } from './modelled.ts';
import { dataOf, issueSecrets, TLS } from './secrets.ts';

const real = () => modelled({ isReal: true });
const notReady = (reason: string, message: RegExp) => ({
  status: 'False',
  reason,
  message: expect.stringMatching(message),
});

describe.skipIf(lacksControlPlane())('The spec of an EtcdCluster', () => {
  it('needs only a size', async () => {
    const { cluster, namespace, create } = await real();
    await create({ size: 1 });
    const labels = { app: 'etcd', etcd_cluster: 'demo' };
    const metadata = { labels, ownerReferences: [{ kind: 'EtcdCluster', name: 'demo', controller: true }] };
    const service = { selector: labels, publishNotReadyAddresses: true };
    const client = { name: 'client', port: 2379 };
    expect(await cluster.list(Service)).toMatchObject([
      {
        metadata: { ...metadata, name: 'demo' },
        spec: { ...service, clusterIP: 'None', ports: [client, { name: 'peer', port: 2380 }] },
      },
      { metadata: { ...metadata, name: 'demo-client' }, spec: { ...service, ports: [client] } },
    ]);
    const [pod] = await cluster.list(Pod);
    const { name } = pod.metadata;
    expect(name).toMatch(/^demo-\w{10}$/);
    expect(pod).toMatchObject({
      metadata: { ...metadata, labels: { ...labels, etcd_node: name }, annotations: { 'etcd.version': '3.6.16' } },
      spec: {
        hostname: name,
        subdomain: 'demo',
        containers: [{ image: 'gcr.io/etcd-development/etcd:v3.6.16' }],
        volumes: [{ emptyDir: {} }],
      },
    });
    expect(flagsOf(pod)).toMatchObject({
      'data-dir': '/var/etcd/data',
      'advertise-client-urls': `http://${name}.demo.${namespace}.svc:2379`,
    });
  });

  it('reaches the Pod and the claim with every field', async () => {
    const { cluster, create } = await real();
    const elsewhere = { topologyKey: 'zone', labelSelector: { matchLabels: { app: 'noisy' } } };
    const apart = (...terms) => ({ podAntiAffinity: { requiredDuringSchedulingIgnoredDuringExecution: terms } });
    const [labels, annotations, resources] = [{ tier: 'gold' }, { owner: 'us' }, { limits: { memory: '1Gi' } }];
    const same = { nodeSelector: { disk: 'ssd' }, securityContext: { runAsUser: 1000 } };
    const [variable, toleration] = [
      { name: 'ETCD_SNAPSHOT_COUNT', value: '500' },
      { key: 'etcd', operator: 'Exists' },
    ];
    await create({
      size: 1,
      version: 'v3.5.30',
      repository: 'mirror.test/etcd',
      pod: {
        ...same,
        labels,
        annotations,
        resources,
        tolerations: [toleration],
        affinity: apart(elsewhere),
        antiAffinity: true,
        etcdEnv: [variable],
        busyboxImage: 'mirror.test/busybox',
        DNSTimeoutInSecond: 30,
        persistentVolumeClaimSpec: CLAIM,
      },
    });
    const [pod] = await cluster.list(Pod);
    const { name } = pod.metadata;
    expect(pod).toMatchObject({
      metadata: { labels, annotations },
      spec: {
        ...same,
        tolerations: expect.arrayContaining([toleration]),
        affinity: apart(elsewhere, {
          topologyKey: 'kubernetes.io/hostname',
          labelSelector: { matchLabels: { etcd_cluster: 'demo' } },
        }),
        initContainers: [
          { name: 'check-dns', image: 'mirror.test/busybox', resources, command: expect.arrayContaining(['30']) },
        ],
        containers: [{ image: 'mirror.test/etcd:v3.5.30', resources, env: expect.arrayContaining([variable]) }],
        volumes: [{ persistentVolumeClaim: { claimName: name } }],
      },
    });
    expect(await cluster.list(PersistentVolumeClaim)).toMatchObject([
      { metadata: { name, labels: { app: 'etcd' } }, spec: CLAIM },
    ]);
  });

  sampled(['simulated'], ['real'])(
    'gives a condition for each mistake, changes nothing, and recovers when mended, on a %s server',
    async (server) => {
      const { cluster, create, change, condition, names, status } = await modelled({ isReal: server === 'real' });
      await create({ size: 0, version: '3.5.20' });
      expect(await condition()).toMatchObject(notReady('InvalidSize', /is 0; set it to between 1 and 7/));
      expect([await names(), await names(Service)]).toEqual([[], []]);
      await change({ size: 1 });
      const before = await cluster.list(Pod);
      const mended = { size: 1, version: '3.5.20', pod: null, TLS: null };
      for (const [mistake, reason, message] of [
        [{ size: 8 }, 'InvalidSize', /is 8/],
        [{ version: 'latest' }, 'InvalidVersion', /3.4.0 or later/],
        [{ version: '3.2.13' }, 'InvalidVersion', /3.4.0 or later/],
        [{ version: '3.7.0' }, 'VersionSkew', /from 3.5.20 to 3.7.0; upgrade to 3.6 first/],
        [{ version: '3.6.5' }, 'VersionSkew', /3.5.26 or a later patch first/],
        [{ version: '3.4.16' }, 'VersionSkew', /set spec.version to 3.5/],
        [{ pod: { labels: { app: 'x', etcd_node: 'x' } } }, 'ReservedField', /app in spec.pod.labels, etcd_node in/],
        [{ pod: { annotations: { 'etcd.version': 'x' } } }, 'ReservedField', /etcd.version in spec.pod.annotations/],
        [{ pod: { etcdEnv: [{ name: 'ETCD_DATA_DIR' }] } }, 'ReservedField', /ETCD_DATA_DIR in spec.pod.etcdEnv/],
        [
          {
            pod: {
              etcdEnv: ['CONFIG_FILE', 'ENABLE_GRPC_GATEWAY', 'FORCE_NEW_CLUSTER'].map((name) => ({
                name: `ETCD_${name}`,
              })),
            },
          },
          'ReservedField',
          /ETCD_CONFIG_FILE in spec.pod.etcdEnv, ETCD_FORCE_NEW_CLUSTER in/,
        ],
        [{ TLS: {} }, 'InvalidTLS', /names no Secret/],
        [{ TLS: { static: { operatorSecret: 'x' } } }, 'InvalidTLS', /both member.serverSecret and operatorSecret/],
        [{ TLS }, 'TLSChanged', /cannot be turned on for the peer port/],
      ]) {
        await change(Object.assign({ size: 3 }, mistake), '0s');
        expect(await condition()).toMatchObject(notReady(reason, message));
        expect(await condition('Available')).toMatchObject({ status: 'True' });
        await change(mended, '0s');
        expect(await condition()).toMatchObject({ status: 'True' });
      }
      expect([await cluster.list(Pod), cluster.findings()]).toEqual([before, []]);
      await change({ size: 3 });
      expect(await status()).toMatchObject({ size: 3 });
    },
  );

  it('is refused under a name that makes no host name', async () => {
    const { cluster, create, condition, names } = await real();
    for (const name of ['a.b', '1st', 'x'.repeat(53)]) {
      await cluster.apply(EtcdCluster, etcdCluster({ size: 1 }, name));
      await cluster.settle();
      expect(await condition('Ready', name)).toMatchObject(notReady('InvalidName', /52 characters/));
    }
    await create({ size: 1 }, 'x'.repeat(52));
    expect((await names()).map(({ length }) => length)).toEqual([63]);
  });

  it('tells why the server refuses a Pod, and recovers when mended', async () => {
    const { cluster, create, change, condition, history } = await real();
    await create({ size: 1 });
    await cluster.patch(EtcdCluster, 'demo', {
      spec: { size: 2, pod: { tolerations: [{ operator: 'Sometimes' }] } },
    });
    await cluster.advance('10s');
    expect(await condition()).toMatchObject(notReady('RequestFailed', /spec.tolerations\[0\].operator/));
    await change({ pod: null });
    expect([(await condition()).status, history().length]).toEqual(['True', 2]);
  });

  it('waits for its TLS Secrets, and says what is wrong with each', async () => {
    const { cluster, namespace, create, condition, names } = await real();
    const { secrets, authority, member } = await issueSecrets(namespace);
    const put = async (name: string, data) => {
      await cluster.apply(Secret, { metadata: { name }, data });
      await cluster.settle();
    };
    await create({ size: 1, TLS });
    expect(await condition()).toMatchObject(
      notReady('TLSSecretMissing', /etcd-client does not exist; create it with etcd-client.crt/),
    );
    await put('etcd-client', secrets['etcd-client']);
    await put('peer', secrets.peer);

    const issued = async (options) =>
      dataOf('server', await issueCertificate('server', authority, { ...member, ...options }), authority);
    for (const [data, message] of [
      [{ 'tls.crt': '' }, /^Secret server: add server.crt, server.key, server-ca.crt$/],
      [{ ...secrets.server, 'server.crt': btoa('x') }, /server.crt must be a certificate/],
      [{ ...secrets.server, 'server-ca.crt': btoa('x') }, /server-ca.crt must be a certificate/],
      [{ ...secrets.server, 'server.key': secrets.peer['peer.key'] }, /server.key must be the key of server.crt/],
      [await issued({ until: Date.now() - 60_000 }), /server.crt has expired/],
      [await issued({ usages: ['serverAuth'] }), /both server and client authentication/],
      [await issued({ hosts: ['demo-client'] }), new RegExp(`must have the DNS name \\*.demo.${namespace}.svc`)],
    ]) {
      await put('server', data);
      expect(await condition()).toMatchObject(notReady('TLSSecretInvalid', message));
    }
    expect(await names()).toEqual([]);
    await put('server', secrets.server);
    await cluster.advance('5s');
    expect(await condition()).toMatchObject({ status: 'True' });
  });
});

describe.skipIf(lacksControlPlane())('A lost quorum', () => {
  it('is told in an Event', async () => {
    const { cluster, create, crash, names } = await real();
    await create({ size: 1 });
    await crash((await names())[0]);
    await cluster.settle();
    const warnings = async () => (await cluster.list(Event)).filter(({ type }) => type === 'Warning');
    await expect.poll(warnings, { timeout: 10_000 }).toMatchObject([{ reason: 'QuorumLost' }]);
  });
});
