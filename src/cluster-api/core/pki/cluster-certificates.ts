// The Secrets that hold a cluster's certificate authorities, its service-account keys and its kubeconfig.

import { ApiError, type Context, type Frozen, type OwnerReference, secretText } from 'evenkeel';
import { Secret } from 'evenkeel/kinds';
import { hostAndPort } from '../../api/cluster.ts';
import type { ClusterConfiguration } from '../../api/kubeadm-config.ts';
import { LABEL, SECRET_TYPE } from '../../api/names.ts';
import { messageOf } from '../common/error-message.ts';
import { BACKDATED, type Cryptography, type KeyAlgorithm, type KeyPair } from './certificates.ts';

/** What a key pair is for. Its Secret is called `CLUSTER-PURPOSE`. */
export type Purpose = 'ca' | 'sa' | 'proxy' | 'etcd' | 'apiserver-etcd-client';

export interface ClusterCertificates {
  /** Those that can be used. For `sa`, `cert` is a public key; for an external `etcd`, `key` may be empty. */
  readonly pairs: Readonly<Partial<Record<Purpose, KeyPair>>>;
  /** What is missing or unusable, for a condition. It is empty when `pairs` has all that a control plane needs. */
  readonly problems: readonly string[];
}

export const DAY = 86_400_000;
const GENERATED: readonly Purpose[] = ['ca', 'sa', 'proxy', 'etcd'];

/** The key pairs that a control plane needs. */
export function purposesOf(configuration: ClusterConfiguration | undefined): readonly Purpose[] {
  return configuration?.etcd?.external ? [...GENERATED, 'apiserver-etcd-client'] : GENERATED;
}

function isExternal(purpose: Purpose, configuration: ClusterConfiguration | undefined): boolean {
  return configuration?.etcd?.external !== undefined && purpose.includes('etcd');
}

function pairOf(secret: Frozen<Secret>): KeyPair {
  return { cert: secretText(secret, 'tls.crt') ?? '', key: secretText(secret, 'tls.key') ?? '' };
}

/** One key pair as it is stored, whoever has made it. A part that the Secret lacks is empty. */
export function readPair(ctx: Context, cluster: string, purpose: Purpose): Promise<KeyPair | undefined> {
  return ctx.get(Secret, `${cluster}-${purpose}`, { select: pairOf });
}

/** Reads all key pairs of a cluster. */
export function readCertificates(ctx: Context, cluster: string, configuration: ClusterConfiguration | undefined) {
  return gather(cluster, configuration, (purpose) => readPair(ctx, cluster, purpose));
}

/**
 * Reads all key pairs and generates the missing ones, except those of an external etcd. Call it only before the cluster
 * is initialized. It only creates Secrets, so a stale cache cannot make it replace an authority.
 */
export function ensureCertificates(
  ctx: Context,
  cluster: string,
  configuration: ClusterConfiguration | undefined,
  { owner, cryptography }: { readonly owner: OwnerReference; readonly cryptography: Cryptography },
): Promise<ClusterCertificates> {
  const { encryptionAlgorithm = 'RSA-2048', caCertificateValidityPeriodDays: days = 3650 } = configuration ?? {};
  return gather(cluster, configuration, async (purpose) => {
    const found = await readPair(ctx, cluster, purpose);
    if (found || isExternal(purpose, configuration)) return found;
    const validity = { from: ctx.now() - BACKDATED, until: ctx.now() + days * DAY };
    const { cert, key } = await (purpose === 'sa'
      ? cryptography.signingKeys(encryptionAlgorithm)
      : cryptography.authority(encryptionAlgorithm, validity));
    const name = `${cluster}-${purpose}`;
    const metadata = { name, labels: { [LABEL.clusterName]: cluster }, ownerReferences: [owner] };
    const secret = { metadata, type: SECRET_TYPE, stringData: { 'tls.crt': cert, 'tls.key': key } };
    try {
      return await ctx.create(Secret, secret, { owner: false, select: pairOf });
    } catch (error) {
      if (!(error instanceof ApiError && error.reason === 'AlreadyExists')) throw error;
      // Another writer has just created the Secret, so the cache may not have it yet.
      return ctx.get(Secret, name, { live: true, select: pairOf });
    }
  });
}

async function gather(
  cluster: string,
  configuration: ClusterConfiguration | undefined,
  obtain: (purpose: Purpose) => Promise<KeyPair | undefined>,
): Promise<ClusterCertificates> {
  const pairs: Partial<Record<Purpose, KeyPair>> = {};
  const problems: string[] = [];
  for (const purpose of purposesOf(configuration)) {
    const [pair, secret] = [await obtain(purpose), `Secret ${cluster}-${purpose}`];
    const external = isExternal(purpose, configuration);
    if (!pair)
      problems.push(`${secret} does not exist; ${external ? 'supply it for the external etcd' : 'restore it'}`);
    else if (!isPem(pair.cert)) problems.push(`${secret} needs tls.crt, in PEM`);
    else if (!isPem(pair.key) && !(external && purpose === 'etcd')) problems.push(`${secret} needs tls.key, in PEM`);
    else pairs[purpose] = pair;
  }
  return { pairs, problems };
}

function isPem(text: string): boolean {
  return text.includes('-----BEGIN ');
}

function base64(text: string): string {
  return Buffer.from(text).toString('base64');
}

/** The kubeconfig of a cluster's administrator, with a new certificate that lasts a year from `now`; or the problem. */
export async function adminKubeconfig(
  { name, host, port }: { readonly name: string; readonly host: string; readonly port: number },
  authority: KeyPair,
  now: number,
  cryptography: Cryptography,
  algorithm?: KeyAlgorithm,
): Promise<{ value?: string; problem?: string }> {
  const identity = { user: 'kubernetes-admin', group: 'system:masters', from: now - BACKDATED, until: now + 365 * DAY };
  let client: KeyPair;
  try {
    client = await cryptography.client(authority, { ...identity, algorithm });
  } catch (error) {
    return { problem: `Secret ${name}-ca cannot be used: ${messageOf(error)}` };
  }
  const { cert, key } = client;
  const [user, server] = [`${name}-admin`, `https://${hostAndPort({ host, port })}`];
  const config = {
    apiVersion: 'v1',
    kind: 'Config',
    clusters: [{ name, cluster: { server, 'certificate-authority-data': base64(authority.cert) } }],
    users: [{ name: user, user: { 'client-certificate-data': base64(cert), 'client-key-data': base64(key) } }],
    contexts: [{ name: `${user}@${name}`, context: { cluster: name, user } }],
    'current-context': `${user}@${name}`,
  };
  return { value: `${JSON.stringify(config, undefined, 2)}\n` };
}
