/** How long things take in a trial on real time, in milliseconds. */
export const TIMING = {
  /** How often the program is looked at. */
  tick: 100,
  /** It is idle once it has done nothing for so long. */
  idle: 300,
  /** How long it must be idle when a failure is repeated, even if the state is as expected. */
  patientIdle: 3000,
  /** Where no state is expected, a trial goes on once nothing has changed for so long. It covers a poll of 5 s. */
  unknownState: 6000,
  /** How long a trial first waits for the expected state. It covers controller-runtime's 10 s between tries of a watch. */
  expectedState: 12_000,
  /** The default for how long a repeated trial waits. It covers kopf's 60 s after an error. */
  patience: 65_000,
  /** How long nothing may change after a restart at rest. */
  afterRestart: 2000,
  /** How long a trial stays after a request has failed, for the retry. */
  retry: 1200,
  /** How long the program may be idle before its first request, and how long it may take altogether. */
  connect: 15_000,
  connectAtMost: 180_000,
} as const;
