import { fileMaterial, pemMaterial } from './material.ts';
import type { InlineOrFile, Plugin, User } from './profile.ts';
import type { Section } from './section.ts';

const CREDENTIAL_FIELDS = [
  'token',
  'tokenFile',
  'username',
  'password',
  'client-certificate',
  'client-certificate-data',
  'client-key',
  'client-key-data',
  'exec',
  'auth-provider',
];
const FIELDS = [...CREDENTIAL_FIELDS, 'as', 'as-uid', 'as-groups', 'as-user-extra', 'extensions'];
const PLUGIN_FIELDS = ['apiVersion', 'command', 'args', 'env', 'installHint', 'provideClusterInfo', 'interactiveMode'];
const V1 = 'client.authentication.k8s.io/v1';

/** Reads the `user` of an entry of `users`. As in kubectl, no credential goes to a server that is not `secure`. */
export function readUser(section: Section, secure: boolean, warn: (message: string) => void): User {
  section.expect(FIELDS, warn);
  const impersonation = readImpersonation(section);
  const ignore = (key: string, reason: string): void => warn(`${section.where(key)}: ${key} is ignored, ${reason}`);
  if (!secure) {
    const unused = CREDENTIAL_FIELDS.find((key) => section.has(key));
    if (unused) ignore(unused, 'since credentials are sent only to an https:// server');
    return { impersonation };
  }
  if (section.has('auth-provider')) {
    throw section.error('auth-provider', "auth-provider is not supported; use your provider's exec plugin");
  }

  const token = readToken(section);
  if (section.has('token') && section.has('tokenFile')) ignore('token', 'since tokenFile is set');
  const [username = '', password = ''] = [section.text('username'), section.text('password')];
  if (token && (username || password)) {
    throw section.error(
      username ? 'username' : 'password',
      'a token and a username or password are both set; remove one',
    );
  }
  if (password && !username) ignore('password', 'since there is no username');
  const basic = username ? { username, password } : undefined;

  const cert = pemMaterial(section, 'client-certificate');
  const key = pemMaterial(section, 'client-key');
  if (cert && !key)
    throw section.error('client-key', 'the client certificate has no key; add client-key or client-key-data');
  if (key && !cert) warn(`${key.origin} is ignored, since there is no client certificate`);
  const certificate = cert && key && { cert, key };

  const plugin = section.has('exec') ? readPlugin(section.section('exec'), warn) : undefined;
  if (!token && !basic && !certificate) return { plugin, impersonation };
  if (plugin) ignore('exec', 'since the user has another credential');
  return { token, basic, certificate, impersonation };
}

function readToken(section: Section): InlineOrFile | undefined {
  const text = section.text('token');
  const origin = `${section.where('token')}: token`;
  return fileMaterial(section, 'tokenFile') ?? (text === undefined ? undefined : { type: 'inline', text, origin });
}

function readImpersonation(section: Section): Record<string, string[]> {
  const headers: Record<string, string[]> = {};
  const add = (field: string, header: string, values: (string | undefined)[]): void => {
    const present = values.filter((value) => value !== undefined);
    if (present.length === 0) return;
    if (!section.has('as')) throw section.error(field, `${field} needs a user to impersonate; add "as"`);
    if (present.some((value) => /\p{Control}/u.test(value))) {
      throw section.error(field, `${field} holds a line break or another control character; remove it`);
    }
    headers[header] = [...(headers[header] ?? []), ...present];
  };
  add('as', 'impersonate-user', [section.text('as')]);
  add('as-uid', 'impersonate-uid', [section.text('as-uid')]);
  add('as-groups', 'impersonate-group', section.texts('as-groups'));
  const extra = section.section('as-user-extra');
  for (const key in extra.fields) add('as-user-extra', `impersonate-extra-${headerName(key)}`, extra.texts(key));
  return headers;
}

/**
 * The server lower-cases the key in an Impersonate-Extra header and then percent-decodes it, so upper-case letters must
 * be encoded.
 */
function headerName(key: string): string {
  return Array.from(new TextEncoder().encode(key), (byte) => {
    const character = String.fromCharCode(byte);
    return /[\w.-]/.test(character) ? character.toLowerCase() : `%${byte.toString(16).padStart(2, '0')}`;
  }).join('');
}

function readPlugin(section: Section, warn: (message: string) => void): Plugin {
  section.expect(PLUGIN_FIELDS, warn);
  const command = section.text('command');
  if (command === undefined) throw section.error('command', 'exec has no command; name the program to run');
  const apiVersion = section.text('apiVersion');
  if (apiVersion !== V1 && apiVersion !== `${V1}beta1`) {
    throw section.error('apiVersion', `the apiVersion of exec must be ${V1} or ${V1}beta1`);
  }
  const mode = section.text('interactiveMode') ?? (apiVersion === V1 ? undefined : 'IfAvailable');
  if (mode !== 'Never' && mode !== 'IfAvailable') {
    throw section.error(
      'interactiveMode',
      'a plugin is given no terminal; set interactiveMode to Never or IfAvailable',
    );
  }
  const env = section.sections('env').map((entry): [string, string] => {
    entry.expect(['name', 'value'], warn);
    const name = entry.text('name');
    if (name === undefined) throw entry.error('name', 'an entry of env has no name; add one');
    return [name, entry.text('value') ?? ''];
  });
  return {
    origin: section.where('command'),
    apiVersion,
    command,
    kubeconfig: section.file,
    args: section.texts('args'),
    env: Object.fromEntries(env),
    installHint: section.text('installHint'),
    provideClusterInfo: section.flag('provideClusterInfo'),
  };
}
