import { mkdirSync, rmSync } from 'node:fs';
import { join } from 'node:path';
import { HOME } from '../../problem.ts';
import type { Credentials } from '../proxy/credentials.ts';
import type { Sandbox } from './sandbox.ts';

const ACCOUNT = '/run/secrets/kubernetes.io/serviceaccount';

/**
 * Gives the program an empty home, a kubeconfig for each cluster, and a certificate where controller-runtime looks for
 * that of its webhooks. Returns the variables that lead there. `ports` has each cluster's port.
 */
export async function prepareFiles(
  sandbox: Sandbox,
  credentials: Credentials,
  ports: ReadonlyMap<string, number>,
): Promise<Record<string, string>> {
  const [home = '', temporary = ''] = ['home', 'tmp'].map((name) => join(sandbox.folder, name));
  for (const folder of [home, temporary]) {
    rmSync(folder, { recursive: true, force: true });
    mkdirSync(folder);
  }
  const env: Record<string, string> = { PATH: process.env.PATH ?? '', HOME: home, TMPDIR: temporary };
  const files = {
    [`${temporary}/k8s-webhook-server/serving-certs/tls.crt`]: credentials.cert,
    [`${temporary}/k8s-webhook-server/serving-certs/tls.key`]: credentials.key,
  };
  for (const [name, port] of ports) {
    const file = join(sandbox.folder, `${name}.kubeconfig`);
    files[file] = credentials.kubeconfig(name, port);
    env[name === HOME ? 'KUBECONFIG' : `${name.toUpperCase().replaceAll('-', '_')}_KUBECONFIG`] = file;
  }
  // The sandbox has a `/run` of its own, so it can look like a Pod too.
  if (sandbox.isIsolated) {
    const account = { [`${ACCOUNT}/token`]: credentials.token, [`${ACCOUNT}/ca.crt`]: credentials.ca };
    const serving = { '/run/serving-certs/tls.crt': credentials.cert, '/run/serving-certs/tls.key': credentials.key };
    Object.assign(files, account, serving, { [`${ACCOUNT}/namespace`]: 'default' });
    Object.assign(env, { KUBERNETES_SERVICE_HOST: '127.0.0.1', KUBERNETES_SERVICE_PORT: String(ports.get(HOME)) });
  }
  await sandbox.write(files);
  return env;
}
