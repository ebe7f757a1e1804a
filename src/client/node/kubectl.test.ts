import { execFile } from 'node:child_process';
import { mkdtempSync, readFileSync, rmSync, writeFileSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { promisify } from 'node:util';
import { beforeAll, describe, expect, it } from 'vitest';
import { asset, lacksControlPlane } from '../../../test/support/assets.ts';
import { issueCertificate } from '../../../test/support/certificates.ts';
import { connectForTest, kubeconfigOf } from '../../../test/support/connection.ts';
import { startControlPlane } from '../../../test/support/control-plane.ts';
import { scratchFolder } from '../../../test/support/scratch-folder.ts';

const authority = await issueCertificate('authority');
const alice = await issueCertificate('alice', authority);
const review = {
  method: 'POST',
  path: '/apis/authentication.k8s.io/v1/selfsubjectreviews',
  headers: { 'content-type': 'application/json' },
  body: '{"apiVersion":"authentication.k8s.io/v1","kind":"SelfSubjectReview"}',
};
let plane;
let cluster;

async function ours(options) {
  const { ask } = await connectForTest(options);
  return JSON.parse((await ask(review)).text).status.userInfo;
}

async function kubectls({ kubeconfig, context, env }) {
  const path = scratchFolder({ review: review.body });
  const args = ['create', '--raw', review.path, '-f', path('review')];
  if (kubeconfig) args.push('--kubeconfig', kubeconfig);
  if (context) args.push('--context', context);
  const options = { env: { HOME: path(), PATH: process.env.PATH, ...env } };
  return JSON.parse((await promisify(execFile)(asset('kubectl'), args, options)).stdout).status.userInfo;
}

/** The name that the server knows us by, once it is certain that it sees kubectl in just the same way. */
async function agreedUser(options) {
  const user = await ours(options);
  expect(user).toEqual(await kubectls(options));
  return user.username;
}

function plugin(version, status) {
  const apiVersion = `client.authentication.k8s.io/${version}`;
  const output = JSON.stringify({ apiVersion, kind: 'ExecCredential', status });
  return {
    exec: { apiVersion, command: 'bin/plugin', interactiveMode: 'IfAvailable' },
    script: `#!/bin/sh\nprintf '["%s", "%s", %s];' "$1" "$EXTRA" "$KUBERNETES_EXEC_INFO" >> "$0.log"\ncat <<END\n${output}\nEND\n`,
  };
}

describe.skipIf(lacksControlPlane())('on the same files, a real server takes us and kubectl for the same user', () => {
  beforeAll(async () => {
    const folder = mkdtempSync(join(tmpdir(), 'evenkeel-client-ca-'));
    writeFileSync(join(folder, 'ca'), authority.cert);
    plane = await startControlPlane({ flags: [`--client-ca-file=${join(folder, 'ca')}`] });
    cluster = { server: plane.url, 'certificate-authority-data': btoa(plane.ca) };
    return async () => {
      await plane.stop();
      rmSync(folder, { recursive: true });
    };
  });

  const inline = { 'client-certificate-data': btoa(alice.cert), 'client-key-data': btoa(alice.key) };
  const certificatePlugin = plugin('v1', { clientCertificateData: alice.cert, clientKeyData: alice.key });
  const fromFile = { tokenFile: '../token' };
  const written = (changes, user) =>
    scratchFolder({
      ...alice,
      token: `${plane.token}\n`,
      ca: plane.ca,
      'kube/bin/plugin': certificatePlugin.script,
      'kube/config': kubeconfigOf({ ...cluster, ...changes }, user),
    })('kube/config');
  const noData = { 'certificate-authority-data': '' };

  it.each([
    [
      'relative paths',
      'alice',
      { ...noData, 'certificate-authority': '../ca' },
      { 'client-certificate': '../cert', 'client-key': '../key' },
    ],
    ['an inline certificate', 'alice', {}, inline],
    ['a token file', 'admin', {}, fromFile],
    ['a token file beside a token', 'admin', {}, { ...fromFile, token: 'stale' }],
    ['a certificate from a plugin', 'alice', {}, { exec: certificatePlugin.exec }],
    ['a token beside a plugin', 'admin', {}, { ...fromFile, exec: certificatePlugin.exec }],
    ['tls-server-name', 'admin', { 'tls-server-name': 'kubernetes.default' }, fromFile],
    ['insecure-skip-tls-verify', 'admin', { ...noData, 'insecure-skip-tls-verify': true }, fromFile],
    [
      'impersonation',
      'zoë',
      {},
      {
        ...fromFile,
        as: 'zoë',
        'as-uid': '7',
        'as-groups': ['a, b', 'c'],
        'as-user-extra': { 'Example.com/é%': ['x', 'y'] },
      },
    ],
  ])('with %s', async (_, name, changes, user) => {
    expect(await agreedUser({ kubeconfig: written(changes, user) })).toBe(name);
  });

  it.each([
    ['a wrong tls-server-name', { 'tls-server-name': 'other.test' }, fromFile],
    ['an authority as a file and as data', { 'certificate-authority': '../ca' }, fromFile],
    ['an authority that is not to be checked', { 'insecure-skip-tls-verify': true }, fromFile],
    ['a token and a password', {}, { token: 'a', username: 'b', password: 'c' }],
    ['a v1 plugin with no interactiveMode', {}, { exec: { ...certificatePlugin.exec, interactiveMode: undefined } }],
  ])('or both refuse %s', async (_, changes, user) => {
    const kubeconfig = written(changes, user);
    await expect(ours({ kubeconfig })).rejects.toThrow(/config:\d+: |TLS handshake/);
    await expect(kubectls({ kubeconfig })).rejects.toThrow('Command failed');
  });

  it.each(['v1', 'v1beta1'])('with a %s plugin, which is told the same by both', async (version) => {
    const { exec, script } = plugin(version, { token: plane.token });
    const extensions = [{ name: 'client.authentication.k8s.io/exec', extension: { audience: 'a' } }];
    const user = {
      exec: { ...exec, args: ['a $b'], env: [{ name: 'EXTRA', value: 'own' }], provideClusterInfo: true },
    };
    const config = kubeconfigOf({ ...cluster, 'tls-server-name': 'kubernetes', extensions }, user);
    const path = scratchFolder({ config, 'bin/plugin': script });
    expect(await agreedUser({ kubeconfig: path('config'), env: { EXTRA: 'inherited' } })).toBe('admin');
    const [toldByUs, toldByKubectl] = readFileSync(path('bin/plugin.log'), 'utf8').split(';');
    expect(JSON.parse(toldByUs)).toEqual(JSON.parse(toldByKubectl));
  });

  it('with merged files, of which the first wins, and with the flags that go before them', async () => {
    const as = (name, user) => ({ name, user: { tokenFile: 'token', as: user } });
    const context = (name) => ({ name, context: { cluster: 'c', user: name } });
    const path = scratchFolder({
      empty: '',
      'a/token': plane.token,
      'a/config': JSON.stringify({ users: [as('one', 'first')], contexts: [context('two')] }),
      'b/token': plane.token,
      'b/config': JSON.stringify({
        'current-context': 'one',
        clusters: [{ name: 'c', cluster }],
        contexts: [context('one')],
        users: [{ name: 'one', user: { ...as('one', 'second').user, 'as-uid': '2' } }, as('two', 'other')],
      }),
      '.kube/config': kubeconfigOf(cluster, { token: plane.token, as: 'home' }),
    });
    const KUBECONFIG = ['', ...['absent', 'empty', 'a/config', 'b/config', '.kube/config'].map(path), ''].join(':');
    const env = { HOME: path(), KUBECONFIG };
    expect(await agreedUser({ env })).toBe('first');
    expect(await agreedUser({ env, context: 'two' })).toBe('other');
    expect(await agreedUser({ env, kubeconfig: path('b/config') })).toBe('second');
    expect(await agreedUser({ env: { ...env, KUBECONFIG: '' } })).toBe('home');
  });

  it('and knows us by a mounted service account', async () => {
    const env = { KUBERNETES_SERVICE_HOST: '127.0.0.1', KUBERNETES_SERVICE_PORT: new URL(plane.url).port };
    const accountFolder = scratchFolder({ token: plane.token, 'ca.crt': plane.ca })();
    expect((await ours({ env, accountFolder })).username).toBe('admin');
  });
});
