import { join } from 'node:path';
import { readText } from '../../client/node/read-text.ts';
import { keyPair } from '../../client/node/secrets.ts';
import type { Cancel, Clock } from '../../model/clock.ts';
import { messageOf, UsageError } from '../../model/errors.ts';
import type { Logger } from '../../model/log.ts';

export interface KeyPair {
  readonly cert: string;
  readonly key: string;
}

const REREAD_INTERVAL = 5000;

/** The `tls.crt` and `tls.key` in a folder. Fails with a `UsageError`. */
export async function readKeyPair(flag: string, folder: string): Promise<KeyPair> {
  const read = async (name: string): Promise<{ text: string; origin: string }> => ({
    text: await readText(join(folder, name)),
    origin: join(folder, name),
  });
  try {
    const [cert, key] = [await read('tls.crt'), await read('tls.key')];
    keyPair(cert, key);
    return { cert: cert.text, key: key.text };
  } catch (cause) {
    throw new UsageError(`${flag} must hold tls.crt and tls.key: ${messageOf(cause)}`, { cause });
  }
}

/** Calls back with each new pair. It polls, for the kubelet swaps a mounted Secret by a link, which a watch would miss. */
export function followKeyPair(
  read: () => Promise<KeyPair>,
  first: KeyPair,
  { clock, log }: { readonly clock: Clock; readonly log: Logger },
  onChange: (pair: KeyPair) => void,
): Cancel {
  let current: KeyPair | undefined = first;
  const reread = async (): Promise<void> => {
    try {
      const pair = await read();
      if (current && pair.cert !== current.cert) onChange((current = pair));
    } catch (error) {
      log.warn('the certificate that was read before stays in use', { cause: messageOf(error) });
    }
    if (current) cancel = clock.after(REREAD_INTERVAL, () => void reread());
  };
  let cancel = clock.after(REREAD_INTERVAL, () => void reread());
  return () => {
    current = undefined;
    cancel();
  };
}
