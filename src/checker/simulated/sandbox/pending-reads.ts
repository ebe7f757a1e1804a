import { access } from 'node:fs/promises';
import { setTimeout as delay } from 'node:timers/promises';

const MAX_WAITS = 400;
const WAIT = 5;
const ROUND_TRIPS = 32;

/**
 * Resolves when no call to the file system is under way, or after 2 s. An SDK may begin to read its settings as its
 * client is made, and that could not end inside a simulation.
 */
export async function pendingReads(): Promise<void> {
  const isReading = (): boolean => process.getActiveResourcesInfo().some((type) => /^(?:FSReq|CloseReq)/.test(type));
  // The SDK may start its read only after a few promise callbacks.
  await new Promise((resolve) => setImmediate(resolve));
  // Node 26 does not list a readFile among the active resources. Its pool of threads begins jobs in order, so calls of
  // our own give an earlier read time to end.
  for (let trips = 0; trips < ROUND_TRIPS; trips++) await access('.').catch(() => undefined);
  for (let waits = 0; waits < MAX_WAITS && isReading(); waits++) await delay(WAIT);
}
