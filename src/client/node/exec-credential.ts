import { member } from '../../model/json.ts';
import { parseDocument } from '../../model/yaml/parse.ts';
import type { Cluster, Plugin } from '../kubeconfig/profile.ts';
import { bearer, type Identity, keyPair, type Secret } from './secrets.ts';

/** The credential that an exec plugin printed. */
export interface Issued {
  readonly identity: Identity;
  /** Milliseconds since the epoch; infinite if it is good until refused. */
  readonly expires: number;
}

/** The ExecCredential that a plugin finds in `KUBERNETES_EXEC_INFO`. */
export function execInfo({ apiVersion, provideClusterInfo }: Plugin, cluster: Cluster, ca: string | undefined): string {
  const bare = (url: URL): string => url.href.replace(/\/$/, '');
  const info = {
    server: bare(cluster.server),
    'tls-server-name': cluster.serverName,
    'insecure-skip-tls-verify': cluster.insecure || undefined,
    'certificate-authority-data': ca && Buffer.from(ca).toString('base64'),
    'proxy-url': cluster.proxy && bare(cluster.proxy),
    config: cluster.pluginConfig ?? null,
  };
  const spec = { cluster: provideClusterInfo ? info : undefined, interactive: false };
  return JSON.stringify({ kind: 'ExecCredential', apiVersion, spec });
}

/** Reads what a plugin printed. Its errors quote none of it. */
export function parseExecCredential(output: string, apiVersion: string): Issued {
  const reply = parseDocument(output, 'its output')?.value;
  if (member(reply, 'kind') !== 'ExecCredential') throw new Error('it printed no ExecCredential; run it by hand');
  if (member(reply, 'apiVersion') !== apiVersion) {
    throw new Error(`its ExecCredential is not of ${apiVersion}; make the kubeconfig's apiVersion match`);
  }
  const field = (name: string): Secret | undefined => {
    const text = member(member(reply, 'status'), name) ?? '';
    if (typeof text !== 'string') throw new Error(`its status.${name} is not a string`);
    return text === '' ? undefined : { text, origin: `its status.${name}` };
  };
  const [token, cert, key] = [field('token'), field('clientCertificateData'), field('clientKeyData')];
  if (!cert !== !key) throw new Error('it gave only one of clientCertificateData and clientKeyData');
  if (!token && !cert) throw new Error('it gave neither a token nor a client certificate');
  const expiry = field('expirationTimestamp');
  const expires = expiry ? Date.parse(expiry.text) : Infinity;
  if (Number.isNaN(expires)) throw new Error('its status.expirationTimestamp is not an RFC 3339 time');
  return { identity: { ...(token && bearer(token)), ...(cert && key && keyPair(cert, key)) }, expires };
}
