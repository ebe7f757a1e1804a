import 'reflect-metadata';
import { createPrivateKey, KeyObject, webcrypto } from 'node:crypto';
import * as x509 from '@peculiar/x509';

/** A certificate and its key, as PEM. */
export interface KeyPair {
  readonly cert: string;
  readonly key: string;
}

const ALGORITHM = { name: 'ECDSA', namedCurve: 'P-256', hash: 'SHA-256' };
const DAY = 86_400_000;

/** A new certificate for `name`, valid for loopback, `api.test` and `hosts`. Without an issuer it signs itself. Each may sign others. */
export async function issueCertificate(
  name: string,
  issuer?: KeyPair,
  { hosts = [], usages = [], until = Date.now() + DAY } = {},
): Promise<KeyPair> {
  const keys = await webcrypto.subtle.generateKey(ALGORITHM, true, ['sign', 'verify']);
  const issuersKey = issuer && createPrivateKey(issuer.key).export({ type: 'pkcs8', format: 'der' });
  const certificate = await x509.X509CertificateGenerator.create({
    subject: `CN=${name}`,
    issuer: issuer ? new x509.X509Certificate(issuer.cert).subject : `CN=${name}`,
    notBefore: new Date(Date.now() - DAY),
    notAfter: new Date(until),
    publicKey: keys.publicKey,
    signingKey: issuersKey
      ? await webcrypto.subtle.importKey('pkcs8', issuersKey, ALGORITHM, false, ['sign'])
      : keys.privateKey,
    signingAlgorithm: ALGORITHM,
    extensions: [
      new x509.BasicConstraintsExtension(true),
      new x509.SubjectAlternativeNameExtension([
        { type: 'ip', value: '127.0.0.1' },
        { type: 'dns', value: 'api.test' },
        { type: 'dns', value: 'localhost' },
        ...hosts.map((value) => ({ type: 'dns', value })),
      ]),
      ...(usages.length > 0
        ? [new x509.ExtendedKeyUsageExtension(usages.map((usage) => x509.ExtendedKeyUsage[usage]))]
        : []),
    ],
  });
  const key = KeyObject.from(keys.privateKey).export({ type: 'pkcs8', format: 'pem' }).toString();
  return { cert: `${certificate.toString('pem')}\n`, key };
}
