// The Secrets of spec.TLS. A member with a bad one would only crash or be refused, so they are checked first.

import { createPrivateKey, X509Certificate } from 'node:crypto';
import { type Context, secretText } from 'evenkeel';
import { Secret } from 'evenkeel/kinds';
import type { EtcdTls } from '../etcd-client/index.ts';
import type { EtcdCluster } from './kind.ts';
import { firstMemberName, hostOf } from './names.ts';
import type { ReadyState } from './validation.ts';

const SERVER_AUTH = '1.3.6.1.5.5.7.3.1';
const CLIENT_AUTH = '1.3.6.1.5.5.7.3.2';

export interface Credentials {
  /** What the operator calls members with. */
  readonly tls?: EtcdTls | undefined;
  readonly problem?: ReadyState | undefined;
}

function parsed<T>(parse: () => T): T | undefined {
  try {
    return parse();
  } catch {
    return undefined;
  }
}

function certificateProblem(cluster: EtcdCluster, stem: string, tls: EtcdTls, ctx: Context): string | undefined {
  const certificate = parsed(() => new X509Certificate(tls.cert));
  const key = parsed(() => createPrivateKey(tls.key));
  if (!certificate) return `${stem}.crt must be a certificate in PEM`;
  if (!parsed(() => new X509Certificate(tls.ca))) return `${stem}-ca.crt must be a certificate in PEM`;
  if (!key || !certificate.checkPrivateKey(key))
    return `${stem}.key must be the key of ${stem}.crt, in PEM and unencrypted`;
  if (ctx.passed(new Date(certificate.validTo))) return `${stem}.crt has expired; renew it`;
  const allows = (usage: string) => (certificate.keyUsage as string[] | undefined)?.includes(usage) ?? true;
  if (stem === 'etcd-client') return allows(CLIENT_AUTH) ? undefined : `${stem}.crt must allow client authentication`;
  // A member is a client too: of its peers, and of itself behind its JSON gateway.
  if (!allows(SERVER_AUTH) || !allows(CLIENT_AUTH))
    return `${stem}.crt must allow both server and client authentication`;
  const isNamed = certificate.checkHost(hostOf(cluster, firstMemberName(cluster)), { subject: 'never' });
  return isNamed ? undefined : `${stem}.crt must have the DNS name ${hostOf(cluster, '*')}`;
}

async function read(cluster: EtcdCluster, stem: string, name: string | undefined, ctx: Context): Promise<Credentials> {
  if (name === undefined) return {};
  const files = [`${stem}.crt`, `${stem}.key`, `${stem}-ca.crt`];
  const data = await ctx.get(Secret, name, { select: (secret) => files.map((file) => secretText(secret, file) ?? '') });
  if (!data) {
    const message = `Secret ${name} does not exist; create it with ${files.join(', ')}`;
    return { problem: { reason: 'TLSSecretMissing', message } };
  }
  const invalid = (why: string) => ({ problem: { reason: 'TLSSecretInvalid', message: `Secret ${name}: ${why}` } });
  const absent = files.filter((_, index) => !data[index]);
  if (absent.length > 0) return invalid(`add ${absent.join(', ')}`);
  const [cert = '', key = '', ca = ''] = data;
  const certificateError = certificateProblem(cluster, stem, { cert, key, ca }, ctx);
  return certificateError ? invalid(certificateError) : { tls: { cert, key, ca } };
}

export async function readCredentials(cluster: EtcdCluster, ctx: Context<EtcdCluster>): Promise<Credentials> {
  const { member, operatorSecret } = cluster.spec.TLS?.static ?? {};
  const [own, ...others] = await Promise.all([
    read(cluster, 'etcd-client', operatorSecret, ctx),
    read(cluster, 'server', member?.serverSecret, ctx),
    read(cluster, 'peer', member?.peerSecret, ctx),
  ]);
  return { tls: own.tls, problem: [own, ...others].find(({ problem }) => problem)?.problem };
}
