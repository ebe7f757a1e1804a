import type { Clock } from '../../model/clock.ts';

/** Environment variables, as in `process.env`. */
export type Environment = Readonly<Record<string, string | undefined>>;

/** The dependencies of the code that loads credentials. */
export interface CredentialDeps {
  readonly clock: Clock;
  readonly env: Environment;
  readonly warn: (message: string) => void;
}
