import type { Random } from 'evenkeel';
import type { Cryptography } from '../pki/certificates.ts';

/** What every controller is made from. */
export interface Settings {
  /** The objects to handle. The default is all. */
  readonly labels: Readonly<Record<string, string>> | undefined;
  readonly random: Random;
  /** For all that must be secret, which `random` is not good enough for. */
  readonly cryptography: Cryptography;
}
