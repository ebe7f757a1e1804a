import { isIPv6 } from 'node:net';
import { BACKDATED, type Cryptography, type KeyPair, realCryptography } from './certificates.ts';

const YEAR = 365 * 86_400_000;

function base64(text: string): string {
  return Buffer.from(text).toString('base64');
}

/** The kubeconfig of a cluster's administrator, with a new certificate that lasts a year from `now`. */
export async function adminKubeconfig(
  { name, host, port }: { readonly name: string; readonly host: string; readonly port: number },
  authority: KeyPair,
  now: number,
  cryptography: Cryptography = realCryptography,
): Promise<string> {
  const identity = { user: 'kubernetes-admin', group: 'system:masters', from: now - BACKDATED, until: now + YEAR };
  const { cert, key } = await cryptography.client(authority, identity);
  const [user, server] = [`${name}-admin`, `https://${isIPv6(host) ? `[${host}]` : host}:${port}`];
  const config = {
    apiVersion: 'v1',
    kind: 'Config',
    clusters: [{ name, cluster: { server, 'certificate-authority-data': base64(authority.cert) } }],
    users: [{ name: user, user: { 'client-certificate-data': base64(cert), 'client-key-data': base64(key) } }],
    contexts: [{ name: `${user}@${name}`, context: { cluster: name, user } }],
    'current-context': `${user}@${name}`,
  };
  return `${JSON.stringify(config, undefined, 2)}\n`;
}
