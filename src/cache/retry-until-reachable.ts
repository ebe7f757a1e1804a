import { ApiError, retryAfterOf } from '../client/api-error.ts';
import { ConnectionError } from '../client/transport.ts';
import { doubling, sleep } from '../model/clock.ts';
import type { Kind, ServedKind } from '../model/kind.ts';
import { Waiting } from '../model/waiting.ts';
import type { Cluster } from './cluster.ts';
import type { Dependency } from './tracking.ts';

const ATTEMPTS = 5;

/**
 * Makes idempotent requests outside any run. It waits while the cluster is unreachable, and retries transient errors.
 * An error that needs a person, such as a missing kind or permission, is thrown with its remedy.
 */
export async function retryUntilReachable<T>(
  cluster: Cluster,
  kind: Kind<unknown>,
  signal: AbortSignal,
  requests: (kind: ServedKind) => Promise<T>,
): Promise<T> {
  const reader = { listener: { wake() {} }, track: (dependency: Dependency) => dependency.cancel() };
  for (let failures = 0; ;) {
    signal.throwIfAborted();
    try {
      const served = (await cluster.open(kind, reader)).kind;
      return await cluster.request(reader, () => requests(served), served);
    } catch (error) {
      if (error instanceof Waiting && error.diagnosis)
        throw new Error(`${error.message}; ${error.diagnosis.remedy}`, { cause: error });
      const passing =
        error instanceof ConnectionError ||
        ApiError.isStale(error) ||
        (error instanceof ApiError && [429, 502, 503, 504].includes(error.code));
      if (!(error instanceof Waiting) && (!passing || ++failures === ATTEMPTS)) throw error;
      await sleep(cluster.deps.clock, Math.max(doubling(failures + 1, 100, 2000), retryAfterOf(error)), signal);
    }
  }
}
