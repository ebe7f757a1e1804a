import { createPrivateKey, KeyObject, randomInt, webcrypto, X509Certificate } from 'node:crypto';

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

/** The subject and the validity period of a client certificate. */
export interface ClientIdentity extends Validity {
  readonly user: string;
  readonly group: string;
}

/** The sorts of key that kubeadm knows. */
export type KeyAlgorithm = 'ECDSA-P256' | 'ECDSA-P384' | 'RSA-2048' | 'RSA-3072' | 'RSA-4096';

/**
 * Generates keys, certificates and tokens. It is an interface because the real one uses Node's thread pool, which a
 * simulation forbids.
 */
export interface Cryptography {
  /** A new self-signed authority, called `kubernetes`, that can sign no other authority. */
  authority(algorithm: KeyAlgorithm, validity: Validity): Promise<KeyPair>;
  /** A new key, with its public key in place of a certificate. */
  signingKeys(algorithm: KeyAlgorithm): Promise<KeyPair>;
  /** A new client certificate that an authority has signed, and its key. */
  client(authority: KeyPair, identity: ClientIdentity): Promise<KeyPair>;
  /** Returns a secure random string of lower-case letters and digits. */
  secret(length: number): string;
}

/** Certificates are valid from this long ago, in case a server's clock is behind. */
export const BACKDATED = 300_000;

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

async function loadX509() {
  await import('reflect-metadata');
  return import('@peculiar/x509');
}

function generateKeys(algorithm: KeyAlgorithm): Promise<webcrypto.CryptoKeyPair> {
  const size = Number(algorithm.replaceAll(/\D/g, ''));
  const parameters = algorithm.startsWith('RSA')
    ? { ...RSA, modulusLength: size, publicExponent: new Uint8Array([1, 0, 1]) }
    : { name: 'ECDSA', namedCurve: `P-${size}` };
  return webcrypto.subtle.generateKey(parameters, true, ['sign', 'verify']);
}

function privatePem({ privateKey }: webcrypto.CryptoKeyPair): string {
  const type = privateKey.algorithm.name === 'ECDSA' ? 'sec1' : 'pkcs1';
  return KeyObject.from(privateKey).export({ type, format: 'pem' }).toString();
}

async function issueAuthority(algorithm: KeyAlgorithm, { from, until }: Validity): Promise<KeyPair> {
  const [x509, keys] = await Promise.all([loadX509(), generateKeys(algorithm)]);
  const { digitalSignature, keyEncipherment, keyCertSign } = x509.KeyUsageFlags;
  const certificate = await x509.X509CertificateGenerator.createSelfSigned({
    name: [{ CN: ['kubernetes'] }],
    notBefore: new Date(from),
    notAfter: new Date(until),
    keys,
    signingAlgorithm: { name: keys.privateKey.algorithm.name, hash: 'SHA-256' },
    extensions: [
      new x509.BasicConstraintsExtension(true, 0, true),
      new x509.KeyUsagesExtension(digitalSignature | keyEncipherment | keyCertSign, true),
      await x509.SubjectKeyIdentifierExtension.create(keys.publicKey),
    ],
  });
  return { cert: `${certificate.toString('pem')}\n`, key: privatePem(keys) };
}

async function issueClient(authority: KeyPair, { user, group, from, until }: ClientIdentity): Promise<KeyPair> {
  const signingKey = await signerOf(authority);
  const [x509, keys] = await Promise.all([loadX509(), generateKeys('ECDSA-P256')]);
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
  return { cert: `${certificate.toString('pem')}\n`, key: privatePem(keys) };
}

/** The implementation on Node's crypto module. */
export const realCryptography: Cryptography = {
  authority: issueAuthority,
  async signingKeys(algorithm) {
    const keys = await generateKeys(algorithm);
    const cert = KeyObject.from(keys.publicKey).export({ type: 'spki', format: 'pem' }).toString();
    return { cert, key: privatePem(keys) };
  },
  client: issueClient,
  secret: (length) => Array.from({ length }, () => randomInt(36).toString(36)).join(''),
};
