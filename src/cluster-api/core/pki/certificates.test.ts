import { createPrivateKey, createPublicKey, X509Certificate } from 'node:crypto';
import { describe, expect, it } from 'vitest';
import { realCryptography } from './certificates.ts';

const VALIDITY = { from: Date.UTC(2030, 0), until: Date.UTC(2060, 0) };

describe('The real cryptography', () => {
  it.each([
    ['RSA-2048', { modulusLength: 2048 }],
    ['ECDSA-P256', { namedCurve: 'prime256v1' }],
    ['ECDSA-P384', { namedCurve: 'secp384r1' }],
  ])('makes an authority with %s that signs clients, and keys for service accounts', async (algorithm, details) => {
    const pair = await realCryptography.authority(algorithm, VALIDITY);
    const authority = new X509Certificate(pair.cert);
    expect([authority.subject, authority.ca, authority.verify(authority.publicKey)]).toEqual([
      'CN=kubernetes',
      true,
      true,
    ]);
    expect({ from: Date.parse(authority.validFrom), until: Date.parse(authority.validTo) }).toEqual(VALIDITY);
    expect(authority.publicKey.asymmetricKeyDetails).toMatchObject(details);
    const client = new X509Certificate(
      (await realCryptography.client(pair, { user: 'u', group: 'g', algorithm, ...VALIDITY })).cert,
    );
    expect(client.publicKey.asymmetricKeyDetails).toMatchObject(details);
    expect([client.checkIssued(authority), client.verify(authority.publicKey)]).toEqual([true, true]);

    const { cert, key } = await realCryptography.signingKeys(algorithm);
    expect(createPublicKey(createPrivateKey(key)).export({ type: 'spki', format: 'pem' })).toBe(cert);
  });

  it('makes secrets of all the lower-case letters and digits', () => {
    const secret = realCryptography.secret(2000);
    expect([secret, new Set(secret).size]).toEqual([expect.stringMatching(/^[a-z\d]{2000}$/), 36]);
  });
});
