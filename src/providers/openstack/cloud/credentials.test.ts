import fc from 'fast-check';
import { describe, expect, it, onTestFinished, vi } from 'vitest';
import { stringify } from 'yaml';
import { parseCredentials } from './credentials.ts';

/** As a dashboard offers it for download, with the password added. */
const DOWNLOADED = `# A comment
clouds:
  openstack:
    auth:
      auth_url: https://keystone.test:5000
      username: "alice"
      password: hunter2
      project_id: 0123456789
      project_name: "shop"
      user_domain_name: "Default"
    region_name: "RegionOne"
    interface: "public"
    identity_api_version: 3
`;
const PEM = '-----BEGIN CERTIFICATE-----\nMIIB\n-----END CERTIFICATE-----\n';
const AUTH = { auth_url: 'https://k.test/v3', username: 'u', password: 'hunter2', project_name: 'p', domain_name: 'd' };

const read = (cloudsYaml, more = {}) => parseCredentials({ cloudsYaml, cloudName: 'openstack', ...more });
const file = (entry = {}, auth = {}) => stringify({ clouds: { openstack: { auth: { ...AUTH, ...auth }, ...entry } } });
const withPassword = (text) => DOWNLOADED.replace('hunter2', () => text);

describe('A clouds.yaml', () => {
  it('gives the request for a token, the region and the interface', () => {
    expect(read(DOWNLOADED)).toEqual({
      authUrl: 'https://keystone.test:5000/v3',
      auth: {
        identity: {
          methods: ['password'],
          password: { user: { name: 'alice', domain: { name: 'Default' }, password: 'hunter2' } },
        },
        scope: { project: { id: '0123456789' } },
      },
      secret: 'hunter2',
      region: 'RegionOne',
      interface: 'public',
      tls: {},
      ignored: [],
    });
  });

  it.each([
    ['with CRLF', DOWNLOADED.replaceAll('\n', '\r\n')],
    ['with CR', DOWNLOADED.replaceAll('\n', '\r')],
    ['with a byte order mark', `\uFEFF${DOWNLOADED}`],
    ['between document marks', `---\n${DOWNLOADED}...\n`],
    ['with an empty document after it', `---\n${DOWNLOADED}---\n`],
    ['with dashes in its keys', DOWNLOADED.replace('auth_url', 'auth-url')],
    ['with keys left empty', `${DOWNLOADED}    cacert:\n    auth_type: ~\n`],
    [
      'with a merged anchor',
      `common: &common\n  region_name: RegionOne\n${DOWNLOADED.replace(/region_name.*/, '<<: *common')}`,
    ],
    ['with a list of regions', DOWNLOADED.replace(/region_name.*/, 'regions: [RegionOne, {name: Two}]')],
    [
      'with the older names',
      DOWNLOADED.replace('project_id', 'tenant_id').replace(/interface.*/, 'endpoint_type: publicURL'),
    ],
  ])('reads the same %s', (_, text) => {
    expect(read(text)).toEqual(read(DOWNLOADED));
  });

  it.each(['0123', '1e3', 'no', '12:30', '2020-01-01', '$HOME', '${OS_PASSWORD}', 'pä#ss'])(
    'keeps the password %s as written',
    (text) => {
      expect(read(withPassword(text)).secret).toBe(text);
    },
  );

  it.each([
    ['https://k.test/identity', 'https://k.test/identity/v3'],
    ['https://k.test/v3/', 'https://k.test/v3'],
    ['http://k.test:5000/v2.0', 'http://k.test:5000/v3'],
  ])('finds v3 from %s', (auth_url, root) => {
    expect(read(file({}, { auth_url })).authUrl).toBe(root);
  });

  it("prefers a user's and a project's own domains", () => {
    expect(read(file({}, { user_domain_id: 'mine' })).auth).toMatchObject({
      identity: { password: { user: { domain: { id: 'mine' } } } },
      scope: { project: { name: 'p', domain: { name: 'd' } } },
    });
  });

  it('gives an application credential no scope, and a user only if it goes by name', () => {
    const secret = { application_credential_secret: 's', password: undefined };
    const methods = ['application_credential'];
    expect(read(file({}, { ...secret, application_credential_id: 'i' })).ignored).toEqual(['auth.project_name']);
    expect(read(file({}, { ...secret, application_credential_id: 'i' })).auth).toEqual({
      identity: { methods, application_credential: { id: 'i', secret: 's' } },
    });
    expect(
      read(file({ auth_type: 'v3applicationcredential' }, { ...secret, application_credential_name: 'n' })).auth,
    ).toEqual({
      identity: {
        methods,
        application_credential: { name: 'n', secret: 's', user: { name: 'u', domain: { name: 'd' } } },
      },
    });
  });

  it('yields to the region of the identity, and takes its CA unless nothing is to be verified', () => {
    expect(read(DOWNLOADED, { region: 'Two', cacert: PEM })).toMatchObject({ region: 'Two', tls: { ca: PEM } });
    expect(read(DOWNLOADED, { region: '', cacert: '' })).toEqual(read(DOWNLOADED));
    for (const entry of [{ verify: false }, { verify: 'False' }, { insecure: true }])
      expect(read(file(entry), { cacert: PEM }).tls).toEqual({ insecure: true });
    expect(read(file({ verify: true, insecure: true })).tls).toEqual({});
    expect(() => read(DOWNLOADED, { cacert: btoa(PEM) })).toThrow('cacert holds no certificate');
  });

  it('has its files and other keys without effect reported by name', () => {
    const entry = {
      cacert: '/etc/ca',
      cert: '/etc/c',
      key: '/etc/k',
      profile: 'x',
      regions: [{ name: 'a', values: {} }],
    };
    expect(read(file(entry, { trust_id: 't', 'Hunter 2': 'x' }))).toMatchObject({
      tls: {},
      ignored: ['auth.(a malformed key)', 'auth.trust_id', 'cacert', 'cert', 'key', 'profile', 'regions'],
    });
    expect(read(file(entry)).tls).toEqual({});
  });

  it('is not completed from the environment', () => {
    vi.stubEnv('OS_PASSWORD', 'of the operator');
    onTestFinished(() => void vi.unstubAllEnvs());
    expect(() => read(file({}, { password: undefined }))).toThrow('lacks auth.password');
  });

  it.each(
    [
      ['', 'has no map "clouds"'],
      [btoa(DOWNLOADED), 'has no map "clouds"'],
      [DOWNLOADED.replace('openstack', 'other'), 'has no cloud "openstack"; set cloudName to one that it has: other'],
      [DOWNLOADED.replace('      password', '\tpassword'), 'at line 7; indent with spaces'],
      [`${DOWNLOADED}---\n${DOWNLOADED}`, 'a second document'],
      [withPassword('hunter2\n      password: hunter2'), 'at line 8; a key is repeated'],
      [`\`\`\`yaml\n${DOWNLOADED}\`\`\`\n`, 'remove the lines of backticks'],
      [DOWNLOADED.replace('password: ', 'password:\u00A0'), 'at line 7; replace its no-break spaces'],
      [withPassword('hunter2: x'), 'at line 7'],
      [withPassword('@hunter2'), 'at line 7'],
      [withPassword('!hunter2'), 'at line 7'],
      [withPassword('"hunter2\\q"'), 'at line 7'],
      [withPassword('*hunter2'), 'a *alias'],
      [withPassword('{hunter2}'), 'has a list or a map for auth.password'],
      [file({ auth: 'hunter2' }), 'has no map auth'],
      [file({}, { auth_url: 'https://u:hunter2@k.test' }), 'unfit auth.auth_url'],
      [file({}, { auth_url: 'file:///etc/hunter2' }), 'unfit auth.auth_url'],
      [file({}, { auth_url: 'k.test:5000' }), 'unfit auth.auth_url'],
      [file({}, { domain_name: undefined }), 'lacks auth.user_domain_name'],
      [file({}, { username: undefined }), 'lacks auth.username'],
      [file({ auth_type: 'v3applicationcredential' }), 'lacks auth.application_credential_secret'],
      [file({ auth_type: 'v3oidcpassword' }), 'auth_type that is not supported'],
      [file({ interface: 'hunter2' }), 'unknown interface'],
      [file({ identity_api_version: 2 }), 'identity_api_version'],
      [file({ verify: '/etc/hunter2.pem' }), 'neither true nor false'],
      [DOWNLOADED + '#'.repeat(70_000), 'longer than 64 KiB'],
      [['- &a0 x', ...Array.from({ length: 30 }, (_, i) => `- &a${i + 1} [*a${i}, *a${i}]`)].join('\n'), 'a *alias'],
    ].map(([text, message]) => ({ text, message })),
  )('is refused with: $message', ({ text, message }) => {
    expect(() => read(text)).toThrow(message);
    expect(() => read(text)).toThrow(
      expect.objectContaining({ fault: 'credentials', message: expect.not.stringMatching(/hunter2/) }),
    );
  });

  it('never has a password quoted in an error, a report or a warning, however it is mistyped', () => {
    const warn = vi.spyOn(process, 'emitWarning');
    onTestFinished(() => warn.mockRestore());
    const signs = fc.string({
      unit: fc.constantFrom(...'[]{}"\',:-?|>#&*!%@\\ \t\n'.split(''), ': ', '\n      ', '\n    '),
      maxLength: 4,
    });
    fc.assert(
      fc.property(signs, signs, (before, after) => {
        let said;
        try {
          said = read(withPassword(`${before}hunter2${after}`)).ignored.join();
        } catch (error) {
          expect(error).toMatchObject({ fault: 'credentials' });
          expect(error.cause).toBeUndefined();
          said = error.stack;
        }
        expect(said).not.toContain('hunter2');
      }),
      { seed: 1, numRuns: 500 },
    );
    expect(warn).not.toHaveBeenCalled();
  });
});
