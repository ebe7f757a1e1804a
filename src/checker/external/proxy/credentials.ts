import { randomBytes } from 'node:crypto';
import { selfSigned } from '../../../manager/serving/self-signed.ts';

/** The certificate that the proxies and the program's webhooks serve with, and the program's token. */
export interface Credentials {
  readonly cert: string;
  readonly key: string;
  readonly ca: string;
  readonly token: string;
  kubeconfig(cluster: string, port: number): string;
}

/** They last for one check. */
export async function createCredentials(): Promise<Credentials> {
  const { cert, key } = await selfSigned('evenkeel-check');
  const token = randomBytes(32).toString('hex');
  const kubeconfig = (name: string, port: number): string =>
    JSON.stringify({
      apiVersion: 'v1',
      kind: 'Config',
      'current-context': name,
      contexts: [{ name, context: { cluster: name, user: name, namespace: 'default' } }],
      clusters: [{ name, cluster: { server: `https://127.0.0.1:${port}`, 'certificate-authority-data': btoa(cert) } }],
      users: [{ name, user: { token } }],
    });
  return { cert, key, ca: cert, token, kubeconfig };
}
