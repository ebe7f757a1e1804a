import { describe, expect, it } from 'vitest';
import { issueCertificate } from '../../../test/support/certificates.ts';
import { connectForTest, connectWith, kubeconfigOf } from '../../../test/support/connection.ts';
import { scratchFolder } from '../../../test/support/scratch-folder.ts';
import { UsageError } from '../../model/errors.ts';

const server = 'https://127.0.0.1:1';
const [pair, other] = [await issueCertificate('one'), await issueCertificate('other')];
const exec = { apiVersion: 'client.authentication.k8s.io/v1', command: 'plugin', interactiveMode: 'Never' };

describe('a broken kubeconfig', () => {
  it.each([
    ['server', 'server is not valid', { server: 'ftp://me:hunter2@host' }],
    ['proxy-url', 'proxy-url is not valid', { 'proxy-url': 'ftp://me:hunter2@host' }],
    ['certificate-authority', 'no such file', { 'certificate-authority': 'absent' }],
    ['certificate-authority-data', 'not base64', { 'certificate-authority-data': 'hunter2!' }],
    ['certificate-authority-data', 'holds no certificate', { 'certificate-authority-data': btoa('hunter2') }],
    ['insecure-skip-tls-verify', 'true or false', { 'insecure-skip-tls-verify': 'false' }],
    ['insecure-skip-tls-verify', 'both set', { 'insecure-skip-tls-verify': true, 'certificate-authority': 'cert' }],
    ['token', 'not a string', {}, { token: ['hunter2'] }],
    ['token', 'not one line', {}, { token: 'hunter2\r\nx: y' }],
    ['tokenFile', 'cannot be read', {}, { tokenFile: 'hunter2'.repeat(20) }],
    ['username', 'both set', {}, { token: 'hunter2', username: 'me' }],
    ['auth-provider', 'not supported', {}, { 'auth-provider': { config: { 'id-token': 'hunter2' } } }],
    ['user": {', 'has no key', {}, { 'client-certificate': 'cert' }],
    ['client-key', 'takes a path', {}, { 'client-certificate': 'cert', 'client-key': '-----BEGIN hunter2' }],
    ['client-key', 'holds no private key', {}, { 'client-certificate': 'cert', 'client-key': 'cert' }],
    ['client-key-data', 'does not belong', {}, { 'client-certificate': 'cert', 'client-key-data': btoa(other.key) }],
    ['as-groups', 'needs a user', {}, { 'as-groups': ['a'] }],
    ['apiVersion', 'must be', {}, { exec: { ...exec, apiVersion: 'client.authentication.k8s.io/v1alpha1' } }],
    ['interactiveMode', 'no terminal', {}, { exec: { ...exec, interactiveMode: 'Always' } }],
    ['user"', 'no user named "nobody"; use one of "u"', {}, {}, { user: 'nobody' }],
    ['namespace', 'namespace is not valid', {}, {}, { namespace: '../x' }],
  ])('is refused at the line of %s, saying "%s"', async (field, cause, cluster, user = {}, context = {}) => {
    const config = kubeconfigOf({ server, ...cluster }, user, context);
    const kubeconfig = scratchFolder({ config, ...pair })('config');
    const error = await connectForTest({ kubeconfig }).catch((thrown) => thrown);
    const line = config.split('\n').findIndex((text) => text.includes(`"${field}`)) + 1;
    expect(error).toBeInstanceOf(UsageError);
    expect(error.message).toContain(`${kubeconfig}:${line}: `);
    expect(error.message).toContain(cause);
    expect(error.message).not.toContain('hunter2');
  });

  it.each([
    ['users:\n- user:\n    token: "hunter2\n', ':3: a quote is not closed; close it'],
    ['hunter2', ':1: this is not a kubeconfig; check the path'],
    ['apiVersion: v1\nkind: Secret', ':2: this is not a kubeconfig, whose kind is Config; check the path'],
    ['users:\n- name: a\n- name: a', ':3: an earlier user has the same name; rename one'],
    ['contexts: [{name: b}, {name: a}]', ': no context is chosen by current-context; use one of "a", "b"'],
    ['\ncurrent-context: gone', ':2: there is no context named "gone"; define one'],
  ])('such as %j gets one message', async (config, message) => {
    const kubeconfig = scratchFolder({ config })('config');
    await expect(connectForTest({ kubeconfig })).rejects.toThrow(new UsageError(kubeconfig + message));
  });

  it('is not repeated when it is given in place of its path', async () => {
    const content = kubeconfigOf({ server }, { token: 'hunter2' });
    for (const text of [content, content.replaceAll('\n', ''), btoa(content)]) {
      await expect(connectForTest({ kubeconfig: text })).rejects.toThrow(/^--kubeconfig takes a path[a-z ,;]*$/);
      await expect(connectForTest({ env: { KUBECONFIG: text } })).rejects.toThrow(/^KUBECONFIG takes a path[a-z ,;]*$/);
    }
  });

  it('is told apart from an absent one', async () => {
    const absent = scratchFolder()('absent');
    await expect(connectForTest({ kubeconfig: absent })).rejects.toThrow(`${absent}: there is no such file`);
    await expect(connectForTest({ env: { KUBECONFIG: absent } })).rejects.toThrow(`no kubeconfig at ${absent}`);
  });
});

describe('what is not acted on', () => {
  it.each([
    ['tokenfile is unknown', {}, { tokenfile: 'a' }],
    ['a field is unknown', {}, { 'token:hunter2': null }],
    ['token is ignored', {}, { token: 'hunter2', tokenFile: 'token' }],
    ['exec is ignored', {}, { token: 'hunter2', exec }],
    ['client-key is ignored', {}, { 'client-key': 'key' }],
    ['only to an https:// server', { server: 'http://127.0.0.1:1' }, { token: 'hunter2' }],
    ["in the server's URL is ignored", { server: 'https://me:hunter2@127.0.0.1:1/a?b' }, {}],
  ])('gets a warning: %s', async (warning, cluster, user) => {
    const connection = await connectWith({ server, ...cluster }, user, { token: 'a' });
    expect(connection.warnings).toEqual([expect.stringMatching(new RegExp(`config:\\d+: .*${warning}`))]);
    expect(connection.warnings[0] + connection.server).not.toContain('hunter2');
  });
});

describe('inside a Pod', () => {
  const env = { KUBERNETES_SERVICE_HOST: '::1', KUBERNETES_SERVICE_PORT: '6443' };
  const account = () => scratchFolder({ token: 'a', 'ca.crt': pair.cert, namespace: 'team\n' })();

  it('the account gives the server and the namespace, unless POD_NAMESPACE does', async () => {
    const accountFolder = account();
    expect(await connectForTest({ env, accountFolder })).toMatchObject({
      server: 'https://[::1]:6443',
      namespace: 'team',
    });
    expect((await connectForTest({ env: { ...env, POD_NAMESPACE: 'own' }, accountFolder })).namespace).toBe('own');
  });

  it('a kubeconfig goes before the account, and a context that is asked for is never replaced by it', async () => {
    const HOME = scratchFolder({ '.kube/config': kubeconfigOf({ server }) })();
    const accountFolder = account();
    expect(await connectForTest({ env: { ...env, HOME }, accountFolder })).toMatchObject({
      server,
      namespace: 'default',
    });
    await expect(connectForTest({ env, accountFolder, context: 'a' })).rejects.toThrow('there is no kubeconfig');
  });

  it('a token that is not mounted is named', async () => {
    await expect(connectForTest({ env, accountFolder: scratchFolder()() })).rejects.toThrow(
      'automountServiceAccountToken',
    );
  });
});
