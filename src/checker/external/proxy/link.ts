import type { Cancel } from '../../../model/clock.ts';
import type { TrackedCluster } from '../../clusters/tracked-cluster.ts';
import type { ApiRequest } from './api-request.ts';
import type { ProxiedWatch } from './proxied-watch.ts';

interface Condition {
  /** `held` keeps back the events of watches: of all, or of those of `plural`. */
  readonly is: 'down' | 'frozen' | 'held';
  readonly plural?: string | undefined;
}

/** The way from the program to one cluster, and the faults that are in effect on it. They outlast a crash. */
export class Link {
  readonly cluster: TrackedCluster;
  readonly watches = new Set<ProxiedWatch>();
  /** The requests that a frozen cluster has not answered and the program still waits for. Calling its function lets one go on. */
  readonly unanswered = new Map<ApiRequest, () => void>();
  /** Set while the server is behind: the revision that it has reached, and whether it has served a list of that. */
  behind: { readonly revision: number; hasServed: boolean } | undefined;
  /** Called for every request, even if the cluster is down. */
  readonly onRequest = new Set<(request: ApiRequest) => void>();
  readonly #conditions = new Set<Condition>();

  constructor(cluster: TrackedCluster) {
    this.cluster = cluster;
  }

  is(state: 'down' | 'frozen'): boolean {
    return [...this.#conditions].some(({ is }) => is === state);
  }

  holds({ request }: ProxiedWatch): boolean {
    return [...this.#conditions].some(({ plural = request.plural }) => plural === request.plural);
  }

  /** Delivers the events that have been held so far. */
  release(options?: { readonly skips: boolean }): void {
    for (const watch of this.watches) watch.release(options);
  }

  /** Begins a condition, and returns the function that ends it. */
  begin(condition: Condition): Cancel {
    this.#conditions.add(condition);
    if (condition.is === 'down') for (const watch of this.watches) watch.drop();
    return () => {
      this.#conditions.delete(condition);
      for (const watch of this.watches) if (!this.holds(watch)) watch.release();
      if (!this.is('frozen')) for (const resume of this.unanswered.values()) resume();
    };
  }
}
