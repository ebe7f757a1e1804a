import { createHash, X509Certificate } from 'node:crypto';
import { Cluster, KubeadmConfig, MachinePool } from 'evenkeel/cluster-api';
import { Secret } from 'evenkeel/kinds';
import { describe, expect, it, vi } from 'vitest';
import { parse } from 'yaml';
import { Events } from '../../../src/engine/report/events.ts';
import { ownedBy, ownersOf } from '../rules/by-hand.ts';
import { named, Site } from '../rules/rig.ts';
import { SAMPLE } from '../rules/stand-in-cryptography.ts';
import { configRef, runningBench, SYSTEM, textsOf } from './bench.ts';

const sent = vi.spyOn(Events.prototype, 'record');
const reasons = () => sent.mock.calls.map(([, { reason }]) => reason);
const from = (name, key) => ({ secret: { name, key } });

describe('A KubeadmConfig that joins', () => {
  it('gets a token, which is kept alive until there is a Node, also after a move', async () => {
    const b = await runningBench();
    await b.worker('w');
    const key = new X509Certificate(SAMPLE.cert).publicKey.export({ type: 'spki', format: 'der' });
    const discovery = {
      bootstrapToken: {
        apiServerEndpoint: 'demo.example.com:443',
        caCertHashes: [`sha256:${createHash('sha256').update(key).digest('hex')}`],
        token: expect.stringMatching(/^[a-z\d]{6}\.[a-z\d]{16}$/),
      },
    };
    const { spec, metadata, status } = await b.get(KubeadmConfig, 'w');
    expect([spec, status.observedGeneration]).toEqual([{ joinConfiguration: { discovery } }, metadata.generation]);
    expect((await b.data('w')).kubeadm[0]).toMatchObject({
      discovery: spec.joinConfiguration.discovery,
      nodeRegistration: { taints: [{ key: 'node.cluster.x-k8s.io/uninitialized', effect: 'NoSchedule' }] },
    });
    const [token, ...others] = await b.workload.list(Secret, SYSTEM);
    const [id, secret] = (await b.token('w')).split('.');
    expect([token.metadata.name, token.type, others]).toEqual([
      `bootstrap-token-${id}`,
      'bootstrap.kubernetes.io/token',
      [],
    ]);
    expect(textsOf(token)).toMatchObject({
      'token-id': id,
      'token-secret': secret,
      'usage-bootstrap-signing': 'true',
      'usage-bootstrap-authentication': 'true',
      'auth-extra-groups': 'system:bootstrappers:kubeadm:default-node-token',
      description: 'Made for KubeadmConfig w',
    });
    expect(await b.minutesLeft('w')).toBe(15);

    const data = await b.get(Secret, 'w');
    await b.patch(KubeadmConfig, 'w', { spec: { preKubeadmCommands: ['too late'] } });
    await b.status(KubeadmConfig, 'w', { dataSecretName: null, initialization: null, conditions: null });
    expect((await b.get(KubeadmConfig, 'w')).status).toMatchObject({
      dataSecretName: 'w',
      initialization: { dataSecretCreated: true },
    });
    await b.advance('4m');
    expect(await b.minutesLeft('w')).toBe(11);
    await b.advance('2m');
    expect(await b.minutesLeft('w')).toBe(14);
    await b.advance('10m');
    expect(await b.minutesLeft('w')).toBe(14);
    await b.boot('w');
    await b.advance('15m');
    expect([await b.minutesLeft('w'), await b.get(Secret, 'w')]).toEqual([-1, data]);
    await b.workload.delete(Secret, token.metadata.name, SYSTEM);
    expect(b.findings()).toEqual([]);

    await b.worker('late');
    await b.aside.cluster('workload').delete(Secret, await b.tokenName('late'), SYSTEM);
    await b.advance('1s');
    expect(b.findings().map(({ message }) => message)).toEqual([expect.stringContaining('Machine late cannot join')]);
    expect(reasons()).toContain('TokenGone');
  });

  it('for a pool gets a new token and new data when the token is gone, or runs down beside Nodes', async () => {
    const b = await runningBench();
    await b.pool('p');
    const tokens = [await b.token('p')];
    const expectNewToken = async () => {
      const token = await b.token('p');
      expect(tokens).not.toContain(token);
      expect((await b.data('p')).kubeadm[0].discovery.bootstrapToken.token).toBe(token);
      tokens.push(token);
    };
    await b.advance('11m');
    expect([await b.token('p'), await b.minutesLeft('p')]).toEqual([tokens[0], 14]);
    await b.workload.delete(Secret, await b.tokenName('p'), SYSTEM);
    await expectNewToken();

    await b.growPool('p');
    await b.advance('7m');
    expect([await b.token('p'), await b.minutesLeft('p')]).toEqual([tokens[1], 8]);
    await b.advance('1m');
    await expectNewToken();

    await b.disconnect();
    expect(await b.says(KubeadmConfig, 'p', 'Ready')).toBe('True/Ready');
    await b.connect();
    await b.apply(KubeadmConfig, { ...named('next'), spec: { postKubeadmCommands: ['next'] } });
    await b.patch(MachinePool, 'p', { spec: { template: { spec: { bootstrap: { configRef: configRef('next') } } } } });
    expect((await b.get(MachinePool, 'p')).spec.template.spec.bootstrap.dataSecretName).toBe('next');
    expect((await b.data('next')).runcmd.at(-1)).toBe('next');
  });

  it('makes no token beside a discovery file, or one that is given', async () => {
    const b = await runningBench();
    const kubeConfig = { user: { exec: { command: 'login' } } };
    await b.worker('file', { joinConfiguration: { discovery: { file: { kubeConfigPath: '/d.conf', kubeConfig } } } });
    const { files, kubeadm } = await b.data('file');
    expect(kubeadm[0].discovery).toEqual({ file: { kubeConfigPath: '/d.conf' } });
    expect(parse(files['/d.conf'].content)).toMatchObject({
      clusters: [
        { cluster: { server: 'https://demo.example.com:443', 'certificate-authority-data': btoa(SAMPLE.cert) } },
      ],
      users: [{ user: kubeConfig.user }],
    });
    const bootstrapToken = { token: '{{ ds.token }}', apiServerEndpoint: 'own:1', caCertHashes: ['sha256:00'] };
    await b.worker('given', { joinConfiguration: { discovery: { bootstrapToken } } });
    expect((await b.data('given')).kubeadm[0].discovery).toEqual({ bootstrapToken });
    expect([await b.workload.list(Secret, SYSTEM), b.findings()]).toEqual([[], []]);
  });

  it('owns its Secret again after a restore has dropped that, unless another controls it', async () => {
    const b = await runningBench();
    await b.worker('w');
    const before = await b.get(Secret, 'w');
    await b.patch(Secret, 'w', { metadata: { ownerReferences: null } });
    const { metadata, data } = await b.get(Secret, 'w');
    expect([metadata.ownerReferences, data]).toEqual([before.metadata.ownerReferences, before.data]);
    const { ownerReferences } = ownedBy(await b.get(Site, 'demo'));
    await b.patch(Secret, 'w', { metadata: { ownerReferences } });
    expect((await b.get(Secret, 'w')).metadata.ownerReferences).toEqual(ownerReferences);
  });

  it('waits for each thing that it lacks, names it, and goes on when it is there', async () => {
    const b = await runningBench();
    await b.patch(Site, 'demo', { spec: { controlPlaneEndpoint: null } });
    await b.patch(Cluster, 'demo', { spec: { controlPlaneEndpoint: null } });
    await b.apply(Secret, { ...named('w', ownedBy(await b.get(Site, 'demo'))), type: 'cluster.x-k8s.io/secret' });
    await b.secret('demo-ca', { 'tls.crt': '-----BEGIN CERTIFICATE-----\nAAAA\n-----END CERTIFICATE-----' });
    await b.disconnect();
    const files = [
      { path: '/text', contentFrom: from('s', 'text'), contentFormat: 'Template' },
      { path: '/bytes', contentFrom: from('s', 'bytes'), encoding: 'gzip' },
    ];
    await b.worker('w', { files, users: [{ name: 'u', passwdFrom: from('s', 'hash'), inactive: true }] });
    const put = (data) => () => b.patch(Secret, 's', { data });
    for (const [why, mend] of [
      ['Secret w is controlled by Site demo', () => b.patch(Secret, 'w', { metadata: { ownerReferences: null } })],
      ['demo-ca must exist, with a certificate', () => b.secret('demo-ca', { 'tls.crt': SAMPLE.cert })],
      ['spec.files[0].contentFrom: Secret s does not exist', () => b.secret('s', { text: '{{ ds.other }}' })],
      [
        'spec.files[0]: a Template must be a Go template, but fails at line 1;',
        put({ text: btoa('is {{ with .controlPlane }}{{ .version }}{{ end }}') }),
      ],
      ['Secret s has no key bytes', put({ bytes: 'H4v/' })],
      ['spec.users[0].passwdFrom: Secret s has no key hash', put({ hash: btoa('$6$x\n') })],
      [
        'controlPlaneEndpoint',
        () => b.patch(Cluster, 'demo', { spec: { controlPlaneEndpoint: { host: 'fd00::1', port: 1 } } }),
      ],
      ['demo-kubeconfig', b.connect],
    ]) {
      expect(await b.why('w')).toContain(why);
      await mend();
    }
    const data = await b.data('w');
    expect(data.write_files.slice(0, 2)).toEqual([
      { path: '/text', content: 'is v1.35.2' },
      { path: '/bytes', content: 'H4v/', encoding: 'gzip+base64' },
    ]);
    expect(data.users).toEqual([{ name: 'u', passwd: '$6$x' }]);
    expect(data.kubeadm[0].discovery.bootstrapToken.apiServerEndpoint).toBe('[fd00::1]:1');
    expect(ownersOf(await b.get(Secret, 'w'))).toEqual(['KubeadmConfig/w!']);
    expect(await b.why('w')).toMatch(/^left out.*: spec.users\[0\].inactive$/);
    expect(reasons()).toContain('FieldsLeftOut');
  });

  it("gets Ignition's format with its Secrets in it, and is told of a key that has no effect", async () => {
    const b = await runningBench();
    await b.secret('files', { motd: 'hello' });
    const ignition = { containerLinuxConfig: { additionalConfig: 'storage: { flies: [] }' } };
    await b.worker('w', {
      format: 'ignition',
      ignition,
      files: [{ path: '/etc/motd', contentFrom: from('files', 'motd') }],
    });
    const { format, value } = textsOf(await b.get(Secret, 'w'));
    const [motd, , kubeadm] = JSON.parse(value).storage.files.map(({ contents }) => contents.source);
    expect([format, motd, kubeadm]).toEqual(['ignition', 'data:,hello', expect.stringContaining(await b.token('w'))]);
    expect(await b.why('w')).toMatch(
      /or Ignition has no such setting: spec.ignition.*additionalConfig: storage.flies$/,
    );
  });

  it('says why it can have no data', async () => {
    const b = await runningBench();
    await b.secret('opaque', { a: 'b' });
    const encoded = { path: '/f', content: 'aGk=', encoding: 'base64', contentFormat: 'Template' };
    for (const [name, why, spec, machine] of [
      ['ignition', 'bootCommands is not supported', { format: 'ignition', bootCommands: ['true'] }],
      [
        'damaged',
        'value must be base64',
        { format: 'ignition', files: [{ path: '/f', contentFrom: from('opaque', 'a'), encoding: 'base64' }] },
      ],
      ['worker', 'Machine worker is a worker', { joinConfiguration: { controlPlane: {} } }],
      ['encoded', 'a Template must be plain text', { files: [encoded] }],
      ['unversioned', 'needs a version', {}, { version: undefined }],
      ['ancient', 'v1.22.0 or later', {}, { version: 'v1.21.9' }],
      ['demo-ca', "is the Cluster's own"],
      ['opaque', 'has another type'],
    ]) {
      await b.worker(name, spec, machine);
      expect([await b.why(name), await b.dataNameOf(name)]).toEqual([expect.stringContaining(why), undefined]);
    }
    expect(await b.workload.list(Secret, SYSTEM)).toEqual([]);
  });
});
