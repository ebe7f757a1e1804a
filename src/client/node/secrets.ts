import { createPrivateKey, type KeyObject, X509Certificate } from 'node:crypto';
import { dirname, resolve } from 'node:path';
import { messageOf, UsageError } from '../../model/errors.ts';
import type { InlineOrFile, Profile } from '../kubeconfig/profile.ts';
import { readText } from './read-text.ts';

/** A token or PEM text that has been read, and where from, for messages. */
export interface Secret {
  readonly text: string;
  readonly origin: string;
}

/** Validated client credentials: an authorization header, or a certificate with its key. */
export interface Identity {
  readonly authorization?: string;
  readonly cert?: string;
  readonly key?: string;
}

/** The authorities to trust, as PEM. Fails with a `UsageError`. */
export async function readAuthority({ ca }: Profile['cluster']): Promise<string | undefined> {
  if (!ca) return undefined;
  const secret = await read(ca);
  certificateOf(secret);
  return secret.text;
}

/** The credentials that a user has inline and in files. Fails with a `UsageError`. */
export async function readIdentity({ token, basic, certificate }: Profile['user']): Promise<Identity> {
  return {
    ...(basic && { authorization: `Basic ${Buffer.from(`${basic.username}:${basic.password}`).toString('base64')}` }),
    ...(token && bearer(await read(token))),
    ...(certificate && keyPair(await read(certificate.cert), await read(certificate.key))),
  };
}

/** The identity of a token. Fails with a `UsageError`. */
export function bearer({ text, origin }: Secret): Identity {
  const token = text.trim();
  if (token === '') throw new UsageError(`${origin} is empty; put a token there`);
  if (/[^ -~]/.test(token)) throw new UsageError(`${origin} is not one line of ASCII; put only the token there`);
  return { authorization: `Bearer ${token}` };
}

/** The identity of a client certificate and its key. Fails with a `UsageError`. */
export function keyPair(cert: Secret, key: Secret): Identity {
  let privateKey: KeyObject;
  try {
    // With no passphrase at all, OpenSSL might ask the terminal for one.
    privateKey = createPrivateKey({ key: key.text, passphrase: '' });
  } catch {
    throw new UsageError(`${key.origin} holds no private key; give one in PEM, without a passphrase`);
  }
  if (!certificateOf(cert).checkPrivateKey(privateKey)) {
    throw new UsageError(`${key.origin} does not belong to the client certificate; give a matching pair`);
  }
  return { cert: cert.text, key: key.text };
}

function certificateOf({ text, origin }: Secret): X509Certificate {
  try {
    return new X509Certificate(text);
  } catch {
    throw new UsageError(`${origin} holds no certificate; give one in PEM`);
  }
}

async function read(material: InlineOrFile): Promise<Secret> {
  if (material.type === 'inline') return material;
  const { origin, kubeconfig, path } = material;
  try {
    return { origin, text: await readText(resolve(dirname(kubeconfig), path)) };
  } catch (error) {
    // A credential that was pasted in place of its path must not be repeated.
    const looksLikePath = path.split(/[\\/]/).every((part) => part.length <= 64) && !path.includes('\n');
    throw new UsageError(`${origin}: ${looksLikePath ? messageOf(error) : 'the file cannot be read; check the path'}`);
  }
}
