import type { Cancel } from '../model/clock.ts';
import { type Reachability, CHECK_TIMEOUT } from './reachability.ts';
import { GRACE, type ClusterDeps } from './cluster-deps.ts';
import type { Reader } from './tracking.ts';
import { Semaphore } from './semaphore.ts';

const LEEWAY = 1000;

/** Limits the concurrent requests to another cluster, and probes that cluster when a request fails or is slow. */
export class RemoteRequests {
  readonly #deps: ClusterDeps;
  readonly #reach: Reachability;
  /** One limit for each controller, so that a controller whose requests hang does not block the others. */
  readonly #semaphores = new Map<Reader['controllerName'], Semaphore>();
  #sweep: Cancel | undefined;
  #closed = false;

  constructor(deps: ClusterDeps, reach: Reachability) {
    this.#deps = deps;
    this.#reach = reach;
  }

  /** Makes the requests. If they fail, it returns only once it is known whether the cluster is down. */
  make<T>(reader: Reader, requests: () => Promise<T>): Promise<T> {
    const semaphore = this.#semaphores.get(reader.controllerName) ?? new Semaphore(this.#deps.clock);
    this.#semaphores.set(reader.controllerName, semaphore);
    return semaphore.pass(reader, () => this.#deps.http.throttle.pass(() => this.#supervise(requests)));
  }

  close(): void {
    this.#closed = true;
    this.#sweep?.();
  }

  async #supervise<T>(requests: () => Promise<T>): Promise<T> {
    const { clock, http } = this.#deps;
    // Probe early if the request is slow, so that an outage is detected before the request times out.
    const cancel = clock.after(http.limits.timeout - CHECK_TIMEOUT - LEEWAY, () => void this.#reach.check());
    try {
      return await requests();
    } catch (error) {
      // The slot is held during the probe. Otherwise the next queued request would go to a cluster that is probably
      // down.
      await this.#reach.examine(error);
      throw error;
    } finally {
      cancel();
      // Close idle sockets soon after a burst of requests, because they add up over many clusters.
      this.#sweep?.();
      if (!this.#closed) this.#sweep = clock.after(GRACE, () => http.dropIdle());
    }
  }
}
