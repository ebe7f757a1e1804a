import { KeyObject, webcrypto } from 'node:crypto';
import { isIP } from 'node:net';

const DAY = 86_400_000;
/** How long before its issue a certificate is valid, for clocks that are behind. */
export const BACKDATED = DAY;

/**
 * A new certificate for these hosts, valid for a year, and its key, in PEM. It is its own authority, and can sign no
 * other. The default is loopback, from now on.
 */
export async function selfSigned(
  name: string,
  hosts: readonly string[] = ['127.0.0.1', 'localhost'],
  now = Date.now(),
): Promise<{ cert: string; key: string }> {
  await import('reflect-metadata');
  const x509 = await import('@peculiar/x509');
  const algorithm = { name: 'ECDSA', namedCurve: 'P-256', hash: 'SHA-256' };
  const keys = await webcrypto.subtle.generateKey(algorithm, true, ['sign', 'verify']);
  const certificate = await x509.X509CertificateGenerator.createSelfSigned({
    name: `CN=${name}`,
    notBefore: new Date(now - BACKDATED),
    notAfter: new Date(now + 365 * DAY),
    keys,
    signingAlgorithm: algorithm,
    extensions: [
      new x509.SubjectAlternativeNameExtension(hosts.map((value) => ({ type: isIP(value) ? 'ip' : 'dns', value }))),
      new x509.ExtendedKeyUsageExtension([x509.ExtendedKeyUsage.serverAuth]),
    ],
  });
  return {
    cert: `${certificate.toString('pem')}\n`,
    key: KeyObject.from(keys.privateKey).export({ type: 'pkcs8', format: 'pem' }).toString(),
  };
}
