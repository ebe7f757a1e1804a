// kubeadm's discovery settings: how a joining host finds the API server and verifies its certificate, and the
// bootstrap token with which it joins.

import { createHash, X509Certificate } from 'node:crypto';
import { type Context, secretText } from 'evenkeel';
import { Secret } from 'evenkeel/kinds';
import { KubeadmConfig, type KubeadmConfigSpec } from '../../api/kubeadm-config.ts';
import { timestamp } from '../../api/schema.ts';
import { workloadOf } from '../../core/common/cluster-facts.ts';
import { type File, rootFile } from './cloud-init.ts';
import type { ConfigScope } from './scope.ts';
import { yamlText } from './yaml-text.ts';

/** Returns kubeadm's public key hash for each certificate in a bundle, or an empty list if any cannot be parsed. */
export function pinsOf(bundle: string): string[] {
  try {
    return (bundle.match(/-----BEGIN CERTIFICATE-----[^-]+-----END CERTIFICATE-----/g) ?? []).map((pem) => {
      const key = new X509Certificate(pem).publicKey.export({ type: 'spki', format: 'der' });
      return `sha256:${createHash('sha256').update(key).digest('hex')}`;
    });
  } catch {
    return [];
  }
}

function needEndpoint(ctx: Context, { name, endpoint }: ConfigScope['cluster']): string {
  return endpoint ?? ctx.wait(`waiting for Cluster ${name} to have a controlPlaneEndpoint`, { retry: false });
}

/** Fills in what discovery by token lacks, and saves that in the spec, so that a token is made only once. */
export async function withDiscovery(ctx: Context, scope: ConfigScope, authority: string): Promise<KubeadmConfig> {
  const { config, owner, cluster } = scope;
  const { file, bootstrapToken: given } = config.spec?.joinConfiguration?.discovery ?? {};
  if (file) return config;
  const apiServerEndpoint = given?.apiServerEndpoint ?? needEndpoint(ctx, cluster);
  const caCertHashes = given?.caCertHashes?.length ? [...given.caCertHashes] : pinsOf(authority);
  const kept = owner.role === 'pool' && (await refreshToken(ctx, scope)) !== 'valid' ? undefined : given?.token;
  const token = kept ?? (await issueToken(ctx, scope));
  return ctx.update(KubeadmConfig, config, (draft) => {
    const discovery = (((draft.spec ??= {}).joinConfiguration ??= {}).discovery ??= {});
    discovery.bootstrapToken = { ...discovery.bootstrapToken, apiServerEndpoint, caCertHashes, token };
  });
}

/** The file that `discovery.file.kubeConfig` describes, if there is one. */
export function discoveryFiles(ctx: Context, { config, cluster }: ConfigScope, authority: string): File[] {
  const { kubeConfigPath, kubeConfig } = config.spec?.joinConfiguration?.discovery?.file ?? {};
  if (!kubeConfigPath || !kubeConfig) return [];
  const server = kubeConfig.cluster?.server ?? `https://${needEndpoint(ctx, cluster)}`;
  return [rootFile(kubeConfigPath, kubeconfigText(kubeConfig, server, authority))];
}

type Discovery = NonNullable<NonNullable<KubeadmConfigSpec['joinConfiguration']>['discovery']>;
type Described = NonNullable<NonNullable<Discovery['file']>['kubeConfig']>;

function kubeconfigText({ cluster = {}, user: { authProvider, exec } }: Described, server: string, authority: string) {
  const ours = cluster.insecureSkipTLSVerify ? undefined : Buffer.from(authority).toString('base64');
  const reach = {
    server,
    'certificate-authority-data': cluster.certificateAuthorityData ?? ours,
    'insecure-skip-tls-verify': cluster.insecureSkipTLSVerify,
    'proxy-url': cluster.proxyURL,
    'tls-server-name': cluster.tlsServerName,
  };
  const user = {
    'auth-provider': authProvider,
    exec: exec && { apiVersion: 'client.authentication.k8s.io/v1', ...exec, interactiveMode: 'Never' },
  };
  return yamlText({
    apiVersion: 'v1',
    kind: 'Config',
    clusters: [{ name: 'default', cluster: reach }],
    users: [{ name: 'default', user }],
    contexts: [{ name: 'default', context: { cluster: 'default', user: 'default' } }],
    'current-context': 'default',
  });
}

const MINUTE = 60_000;
const LIFETIME = 15 * MINUTE;
const EXTEND_WITHIN = 12.5 * MINUTE;
const REPLACE_WITHIN = 7.5 * MINUTE;
const namespace = 'kube-system';

async function issueToken(ctx: Context, { config, cluster, cryptography }: ConfigScope): Promise<string> {
  const [id, secret] = [cryptography.secret(6), cryptography.secret(16)];
  await workloadOf(ctx, cluster.name).create(Secret, {
    metadata: { name: `bootstrap-token-${id}`, namespace },
    type: 'bootstrap.kubernetes.io/token',
    stringData: {
      'token-id': id,
      'token-secret': secret,
      expiration: timestamp(ctx.now() + LIFETIME),
      'usage-bootstrap-signing': 'true',
      'usage-bootstrap-authentication': 'true',
      'auth-extra-groups': 'system:bootstrappers:kubeadm:default-node-token',
      description: `Made for KubeadmConfig ${config.metadata.name}`,
    },
  });
  ctx.wakeAfter('5m');
  return `${id}.${secret}`;
}

/**
 * Extends a config's token until its owner has a Node. After that, a pool's token is no longer extended. The result is
 * `needs-rotation` when it should be replaced. A token that never expires, or that Jinja fills in on the host, is left alone.
 */
export async function refreshToken(
  ctx: Context,
  { config, owner, cluster }: ConfigScope,
): Promise<'valid' | 'needs-rotation' | 'missing'> {
  const token = config.spec?.joinConfiguration?.discovery?.bootstrapToken?.token;
  const [, id] = /^([a-z\d]{6})\.[a-z\d]{16}$/.exec(token ?? '') ?? [];
  if (!id) return 'valid';
  const [workload, name] = [workloadOf(ctx, cluster.name), `bootstrap-token-${id}`];
  const secret = await workload.get(Secret, name, { namespace });
  if (!secret) {
    await ctx.confirm({ kinds: [Secret] });
    return 'missing';
  }
  const expires = Date.parse(secretText(secret, 'expiration') ?? '');
  if (Number.isNaN(expires)) return 'valid';
  if (owner.hasNode) return ctx.passed(expires - REPLACE_WITHIN) ? 'needs-rotation' : 'valid';

  if (expires - ctx.now() <= EXTEND_WITHIN) {
    const expiration = btoa(timestamp(ctx.now() + LIFETIME));
    await workload.update(Secret, secret, (draft) => void (draft.data = { ...draft.data, expiration }));
  }
  ctx.wakeAfter('5m');
  return 'valid';
}
