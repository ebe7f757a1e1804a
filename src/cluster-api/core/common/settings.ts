import type { Random } from 'evenkeel';
import type { Cryptography } from '../pki/certificates.ts';

/** The options and dependencies that all Cluster API controllers share. */
export interface Settings {
  /** The objects to handle. The default is all. */
  readonly labels: Readonly<Record<string, string>> | undefined;
  readonly random: Random;
  /** Generates keys and tokens. `random` is not cryptographically secure. */
  readonly cryptography: Cryptography;
}
