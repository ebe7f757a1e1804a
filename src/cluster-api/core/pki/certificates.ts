import { KeyObject, randomInt } from 'node:crypto';
import {
  generateKeys,
  issueCertificate,
  type KeyAlgorithm,
  type KeyPair,
  loadX509,
  privatePem,
  type Validity,
} from '../../api/x509.ts';

export type { KeyAlgorithm, KeyPair, Validity };

/** The subject and the validity period of a client certificate. */
export interface ClientIdentity extends Validity {
  readonly user: string;
  readonly group: string;
  /** That of its key. The default is ECDSA-P256. */
  readonly algorithm?: KeyAlgorithm;
}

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

/** The implementation on Node's crypto module. */
export const realCryptography: Cryptography = {
  authority: issueAuthority,
  async signingKeys(algorithm) {
    const keys = await generateKeys(algorithm);
    const cert = KeyObject.from(keys.publicKey).export({ type: 'spki', format: 'pem' }).toString();
    return { cert, key: privatePem(keys) };
  },
  client: (authority, { user, group, algorithm, ...validity }) =>
    issueCertificate(authority, { subject: [{ O: [group] }, { CN: [user] }], validity, algorithm }),
  secret: (length) => Array.from({ length }, () => randomInt(36).toString(36)).join(''),
};
