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
