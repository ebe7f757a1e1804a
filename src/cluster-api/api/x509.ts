// Keys and signed certificates, which both core and the providers make.

import { createPrivateKey, KeyObject, webcrypto, X509Certificate } from 'node:crypto';

/** A certificate and its private key, in PEM. */
export interface KeyPair {
  readonly cert: string;
  readonly key: string;
}

/** A certificate's validity period, in milliseconds since the epoch. */
export interface Validity {
  readonly from: number;
  readonly until: number;
}

/** The sorts of key that kubeadm knows. */
export type KeyAlgorithm = 'ECDSA-P256' | 'ECDSA-P384' | 'RSA-2048' | 'RSA-3072' | 'RSA-4096';

const RSA = { name: 'RSASSA-PKCS1-v1_5', hash: 'SHA-256' };
const CURVES: Readonly<Record<string, string>> = { prime256v1: 'P-256', secp384r1: 'P-384', secp521r1: 'P-521' };

/** Imports an authority's private key for signing. The errors never include key material. */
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

export async function loadX509() {
  await import('reflect-metadata');
  return import('@peculiar/x509');
}

export function generateKeys(algorithm: KeyAlgorithm): Promise<webcrypto.CryptoKeyPair> {
  const size = Number(algorithm.replaceAll(/\D/g, ''));
  const parameters = algorithm.startsWith('RSA')
    ? { ...RSA, modulusLength: size, publicExponent: new Uint8Array([1, 0, 1]) }
    : { name: 'ECDSA', namedCurve: `P-${size}` };
  return webcrypto.subtle.generateKey(parameters, true, ['sign', 'verify']);
}

export function privatePem({ privateKey }: webcrypto.CryptoKeyPair): string {
  const type = privateKey.algorithm.name === 'ECDSA' ? 'sec1' : 'pkcs1';
  return KeyObject.from(privateKey).export({ type, format: 'pem' }).toString();
}

interface CertificateRequest {
  readonly subject: Record<string, string[]>[];
  /** The default is the authority's. */
  readonly validity?: Validity;
  /** Makes it the certificate of a server at this IP address. The default is that of a client. */
  readonly address?: string;
  /** That of the new key. The default is ECDSA-P256. */
  readonly algorithm?: KeyAlgorithm;
}

/** A new certificate that an authority has signed, and its key. */
export async function issueCertificate(
  authority: KeyPair,
  { subject, validity, address, algorithm = 'ECDSA-P256' }: CertificateRequest,
): Promise<KeyPair> {
  const signingKey = await signerOf(authority);
  const [x509, keys] = await Promise.all([loadX509(), generateKeys(algorithm)]);
  const issuer = new x509.X509Certificate(authority.cert);
  const certificate = await x509.X509CertificateGenerator.create({
    subject,
    issuer: issuer.subjectName,
    notBefore: new Date(validity?.from ?? issuer.notBefore),
    notAfter: new Date(validity?.until ?? issuer.notAfter),
    publicKey: keys.publicKey,
    signingKey,
    signingAlgorithm: { name: signingKey.algorithm.name, hash: 'SHA-256' },
    extensions: [
      new x509.KeyUsagesExtension(x509.KeyUsageFlags.digitalSignature, true),
      new x509.ExtendedKeyUsageExtension([x509.ExtendedKeyUsage[address ? 'serverAuth' : 'clientAuth']]),
      ...(address ? [new x509.SubjectAlternativeNameExtension([{ type: 'ip', value: address }])] : []),
    ],
  });
  return { cert: `${certificate.toString('pem')}\n`, key: privatePem(keys) };
}
