import type { Cancel } from '../model/clock.ts';
import { type Reachability, VERDICT_AFTER } from './reachability.ts';
import { GRACE, type ClusterDeps } from './cluster-deps.ts';
import type { Reader } from './tracking.ts';
import { Semaphore } from './semaphore.ts';

const LEEWAY = 1000;

/** How readers' requests reach a cluster that is not our own: in turn, and under suspicion. */
export class RemoteRequests {
  readonly #deps: ClusterDeps;
  readonly #reach: Reachability;
  /** One for each controller, so that one whose requests hang does not hold up the others. */
  readonly #turnstiles = new Map<Reader['party'], Semaphore>();
  #sweep: Cancel | undefined;
  #closed = false;

  constructor(deps: ClusterDeps, reach: Reachability) {
    this.#deps = deps;
    this.#reach = reach;
  }

  /** Makes the requests. If they fail, the cluster's reachability is known by then. */
  make<T>(reader: Reader, requests: () => Promise<T>): Promise<T> {
    const semaphore = this.#turnstiles.get(reader.party) ?? new Semaphore(this.#deps.clock);
    this.#turnstiles.set(reader.party, semaphore);
    return semaphore.pass(reader, () => this.#deps.http.throttle.pass(() => this.#supervise(requests)));
  }

  close(): void {
    this.#closed = true;
    this.#sweep?.();
  }

  async #supervise<T>(requests: () => Promise<T>): Promise<T> {
    const { clock, http } = this.#deps;
    // A silence raises the suspicion early, so that the verdict is in, and acted on, before the request's time is up.
    const cancel = clock.after(http.caution.timeout - VERDICT_AFTER - LEEWAY, () => void this.#reach.check());
    try {
      return await requests();
    } catch (error) {
      // The place is kept until then, or the next in line would be sent to a cluster that is about to be found down.
      await this.#reach.examine(error);
      throw error;
    } finally {
      cancel();
      // A burst leaves many sockets, which add up over a fleet.
      this.#sweep?.();
      if (!this.#closed) this.#sweep = clock.after(GRACE, () => http.dropIdle());
    }
  }
}
