import { Waiting } from 'evenkeel';

/**
 * A problem on this machine that blocks a host, and that a person may have to fix. It parks the key. The message names
 * the remedy.
 */
export class HostError extends Waiting {
  declare readonly reason: string;

  constructor(reason: string, message: string) {
    // No watch shows when the problem is fixed, so try again soon.
    super(message, { reason, retry: '5s' });
  }
}

export function invalidData(message: string): HostError {
  return new HostError('InvalidBootstrapData', message);
}

/** For `ctx.step`: shows a `HostError` in the Ready condition, and no other error. */
export const SHOW_HOST_ERRORS = {
  condition: 'Ready',
  successReason: false,
  explain: (error: Error) => (error instanceof HostError ? {} : undefined),
} as const;

/** Reasons of a host's Ready condition that waiting does not fix. */
const PERMANENT_REASONS = [
  'ProgramsMissing',
  'InvalidBootstrapData',
  'UnusableDataFolder',
  'NotSupported',
  'CannotListen',
  'CannotStart',
  'KubeadmFailed',
  'NodeNameTaken',
  'Dead',
  'Lost',
];

/** Whether a LocalCluster or LocalMachine with this reason in its Ready condition needs a person's help. */
export function isPermanentFailure(reason: string): boolean {
  return PERMANENT_REASONS.includes(reason);
}
