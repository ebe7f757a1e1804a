import { createPrivateKey, KeyObject, webcrypto, X509Certificate } from 'node:crypto';

/** A certificate and its private key, in PEM. */
export interface KeyPair {
  readonly cert: string;
  readonly key: string;
}

/** Who a client is, and from when to when, in milliseconds since the epoch. */
export interface ClientIdentity {
  readonly user: string;
  readonly group: string;
  readonly from: number;
  readonly until: number;
}

const RSA = { name: 'RSASSA-PKCS1-v1_5', hash: 'SHA-256' };
const CURVES: Readonly<Record<string, string>> = { prime256v1: 'P-256', secp384r1: 'P-384', secp521r1: 'P-521' };

/** The key of an authority, ready to sign. Its errors quote nothing. */
async function signerOf(authority: KeyPair): Promise<webcrypto.CryptoKey> {
  let key: KeyObject;
  let isPair: boolean;
  try {
    key = createPrivateKey(authority.key);
    isPair = new X509Certificate(authority.cert).checkPrivateKey(key);
  } catch {
    throw new Error('it needs a certificate and an unencrypted key, both in PEM');
  }
  if (!isPair) throw new Error('the key is not that of the certificate');
  const namedCurve = CURVES[key.asymmetricKeyDetails?.namedCurve ?? ''];
  if (!namedCurve && key.asymmetricKeyType !== 'rsa') throw new Error('the key must be RSA or ECDSA');
  const algorithm = namedCurve ? { name: 'ECDSA', namedCurve } : RSA;
  return webcrypto.subtle.importKey('pkcs8', key.export({ type: 'pkcs8', format: 'der' }), algorithm, false, ['sign']);
}

/** A new client certificate that an authority has signed, and its key. */
export async function issueClient(authority: KeyPair, { user, group, from, until }: ClientIdentity): Promise<KeyPair> {
  const signingKey = await signerOf(authority);
  await import('reflect-metadata');
  const x509 = await import('@peculiar/x509');
  const keys = await webcrypto.subtle.generateKey({ name: 'ECDSA', namedCurve: 'P-256' }, true, ['sign', 'verify']);
  const certificate = await x509.X509CertificateGenerator.create({
    subject: [{ O: [group] }, { CN: [user] }],
    issuer: new x509.X509Certificate(authority.cert).subjectName,
    notBefore: new Date(from),
    notAfter: new Date(until),
    publicKey: keys.publicKey,
    signingKey,
    signingAlgorithm: { name: signingKey.algorithm.name, hash: 'SHA-256' },
    extensions: [
      new x509.KeyUsagesExtension(x509.KeyUsageFlags.digitalSignature, true),
      new x509.ExtendedKeyUsageExtension([x509.ExtendedKeyUsage.clientAuth]),
    ],
  });
  return {
    cert: `${certificate.toString('pem')}\n`,
    key: KeyObject.from(keys.privateKey).export({ type: 'sec1', format: 'pem' }).toString(),
  };
}
